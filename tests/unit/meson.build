unit_tests = [
  'heap',
  'blame',
  'block-listing',
  'call-tree',
  'capture',
  'diagnosis',
  'diff',
  'dominators',
  'explanations',
  'flame-layout',
  'growth',
  'growth-owners',
  'headroom',
  'heap-forks',
  'frames-x86_64',
  'holders',
  'library-losses',
  'map-grid',
  'odd-captures',
  'marker',
  'scan',
  'run-cases',
  'shares',
  'suppressions',
  'main-process',
  'text-report',
  'timeline',
  'timeline-bands',
]
foreach name : unit_tests
  program = executable('test-' + name, 'test-' + name + '.c', c_args: test_c_args, dependencies: support_dep)
  test(name, run_cases, args: program, env: test_env, protocol: 'tap', suite: 'unit', timeout: 300)
endforeach
