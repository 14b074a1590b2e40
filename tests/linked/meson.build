linked_test = executable(
  'test-linked', 'test-linked.c', workshop_source,
  c_args: test_c_args + ['-DWORKSHOP_FOLDER="linked"'],
  dependencies: support_dep,
)
test('linked', run_cases, args: linked_test, env: test_env, protocol: 'tap', suite: 'linked', timeout: 600,
     depends: [leakscope_cli, preload_library, preload_time_library, attach_library, supervisor])
