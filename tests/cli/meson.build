scratch = static_library('scratch', 'scratch.c', c_args: test_c_args, dependencies: support_dep)

cli_tests = [
  'check',
  'manual',
  'report',
  'run',
]
foreach name : cli_tests
  program = executable(
    'test-' + name, 'test-' + name + '.c',
    c_args: test_c_args,
    dependencies: support_dep,
    link_with: scratch,
  )
  test(name, program, env: test_env, depends: [leakscope_cli, preload_library, supervisor], protocol: 'tap', suite: 'cli', timeout: 300)
endforeach
