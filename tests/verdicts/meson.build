subdir('programs')

verdicts_dep = declare_dependency(
  link_with: static_library(
    'verdicts', 'verdicts.c',
    c_args: test_c_args + ['-DPROGRAMS_DIR="@0@"'.format(programs_dir)],
    dependencies: support_dep,
  ),
  dependencies: support_dep,
  compile_args: test_c_args,
)
verdicts_settings = {
  'env': test_env,
  'depends': [leakscope_cli, preload_library, preload_time_library, supervisor, verdict_programs],
  'protocol': 'tap',
  'suite': 'verdicts',
  'timeout': 600,
}

verdicts_tests = [
  'allocators',
  'basics',
  'bookkeeping',
  'exports',
  'forks',
  'glibc',
  'header',
  'held',
  'lost',
  'python',
  'running',
  'unwinding',
]
foreach name : verdicts_tests
  test(name, run_cases, args: executable('test-' + name, 'test-' + name + '.c', dependencies: verdicts_dep),
       kwargs: verdicts_settings)
endforeach

if get_option('gui')
  test('gtk', find_program('xvfb-run'),
       args: ['-a', run_cases.full_path(), executable('test-gtk', 'test-gtk.c', dependencies: verdicts_dep)],
       kwargs: verdicts_settings)
endif
