unit_tests = [
  'diagnosis',
  'flame-layout',
  'map-grid',
  'timeline',
  'growth',
  'holders',
  'dominators',
  'marker',
  'blame',
  'suppressions',
  'timeline-bands',
]
foreach name : unit_tests
  program = executable('test-' + name, 'test-' + name + '.c', c_args: test_c_args, dependencies: support_dep)
  test(name, program, env: test_env, protocol: 'tap', suite: 'unit', timeout: 120)
endforeach
