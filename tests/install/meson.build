# Each builds the project afresh, on all cores.
test('install', find_program('test-install.sh'), env: test_env, suite: 'install', timeout: 900, is_parallel: false)
if get_option('gui')
  test('package', find_program('test-package.sh'), env: test_env, suite: 'install', timeout: 900, is_parallel: false)
endif
