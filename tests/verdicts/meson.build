subdir('programs')

verdicts = static_library(
  'verdicts', 'verdicts.c',
  c_args: test_c_args + ['-DPROGRAMS_DIR="@0@"'.format(programs_dir)],
  dependencies: support_dep,
)

verdicts_tests = [
  'unwinding',
]
foreach name : verdicts_tests
  program = executable(
    'test-' + name, 'test-' + name + '.c',
    c_args: test_c_args,
    dependencies: support_dep,
    link_with: verdicts,
  )
  test(name, program, env: test_env, depends: [leakscope_cli, preload_library, verdict_programs],
       protocol: 'tap', suite: 'verdicts', timeout: 600)
endforeach
