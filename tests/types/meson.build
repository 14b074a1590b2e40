types_support = static_library(
  'types-support', 'types.c', '../support/workshop.c',
  c_args: test_c_args + ['-DWORKSHOP_FOLDER="types"'],
  dependencies: support_dep,
)

foreach name : ['classes', 'glib', 'layouts']
  program = executable(
    'test-' + name, 'test-' + name + '.c',
    c_args: test_c_args,
    dependencies: support_dep,
    link_with: types_support,
  )
  test(
    name, run_cases,
    args: program,
    env: test_env,
    depends: [leakscope_cli, preload_library, supervisor],
    protocol: 'tap',
    suite: 'types',
    timeout: 300,
  )
endforeach
