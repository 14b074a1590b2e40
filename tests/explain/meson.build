explain_support = static_library('explain', 'explain.c', workshop_source,
                                 c_args: test_c_args + ['-DWORKSHOP_FOLDER="explain"'], dependencies: support_dep)

foreach name : ['counts', 'drops', 'survival']
  program = executable(
    'test-' + name, 'test-' + name + '.c',
    c_args: test_c_args,
    dependencies: support_dep,
    link_with: explain_support,
  )
  test(name, run_cases, args: program, env: test_env, protocol: 'tap', timeout: 600,
       suite: name == 'survival' ? ['explain', 'explain-threads'] : 'explain')
endforeach
