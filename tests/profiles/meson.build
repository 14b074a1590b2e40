subdir('programs')

profiles_tests = [
  'access',
  'running',
  'time',
]
foreach name : profiles_tests
  program = executable(
    'test-' + name, 'test-' + name + '.c',
    c_args: test_c_args + ['-DPROGRAMS="@0@/"'.format(profiled_programs_dir)],
    dependencies: support_dep,
  )
  test(
    name, run_cases,
    args: program,
    env: test_env,
    depends: [profiled_programs, leakscope_cli, preload_library, preload_time_library, preload_access_library, supervisor],
    protocol: 'tap',
    suite: 'profiles',
    timeout: 600,
  )
endforeach
