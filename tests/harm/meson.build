subdir('programs')

harm_args = test_c_args + [
  '-DPROGRAMS_DIR="@0@"'.format(harm_programs_dir),
  '-DBUILD_DIR="@0@"'.format(meson.project_build_root()),
]
harm = static_library('harm', 'harm.c', c_args: harm_args, dependencies: support_dep)

harm_tests = [
  'calls',
  'copies',
  'endings',
  'limits',
  'sandboxes',
  'session',
  'stress',
  'surroundings',
  'tracer',
  'trees',
  'unnoticed',
]
foreach name : harm_tests
  program = executable('test-' + name, 'test-' + name + '.c', c_args: harm_args, dependencies: support_dep,
                       link_with: harm)
  test(name, run_cases, args: program, env: test_env,
       depends: [leakscope_cli, preload_library, preload_time_library, supervisor, harm_programs], protocol: 'tap', suite: 'harm', timeout: 600)
endforeach
