workshop = static_library('workshop', workshop_source, c_args: test_c_args + ['-DWORKSHOP_FOLDER="names"'],
                          dependencies: support_dep)

names_tests = [
  'debuginfod',
  'frames',
  'owners',
  'refusals',
  'sanitizer',
  'suppressed',
  'symbolizer',
  'toolchains',
  'variables',
]
foreach name : names_tests
  program = executable(
    'test-' + name, 'test-' + name + '.c',
    c_args: test_c_args,
    dependencies: support_dep,
    link_with: workshop,
  )
  test(name, run_cases, args: program, env: test_env, protocol: 'tap', suite: 'names', timeout: 300)
endforeach
