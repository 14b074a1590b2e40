commands = static_library('commands', 'commands.c', c_args: test_c_args, dependencies: support_dep)

cli_tests = [
  'check',
  'explain',
  'locales',
  'manual',
  'old-captures',
  'report',
  'run',
]
cli_depends = [catalogues, leakscope_cli, preload_library, supervisor]
window_define = []
if get_option('gui')
  cli_depends += leakscope
  window_define = ['-DWINDOW_PATH="@0@"'.format(leakscope.full_path())]
endif
foreach name : cli_tests
  program = executable(
    'test-' + name, 'test-' + name + '.c',
    c_args: test_c_args + window_define,
    dependencies: support_dep,
    link_with: commands,
  )
  test(name, run_cases, args: program, env: test_env, depends: cli_depends, protocol: 'tap',
       suite: 'cli', timeout: 300)
endforeach
