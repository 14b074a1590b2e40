test('toolkits', find_program('xvfb-run'),
     args: ['-a', run_cases.full_path(),
            executable('test-toolkits', 'test-toolkits.c', c_args: test_c_args, dependencies: support_dep)],
     env: test_env, depends: cli_depends, protocol: 'tap', suite: 'toolkits', timeout: 900)
