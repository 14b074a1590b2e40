# Debian's bindings are for its own Python, which need not be the first in PATH.
system_python = find_program('/usr/bin/python3', 'python3')

window_programs = [
  attach_library,
  attach_programs,
  catalogues,
  desktop_file,
  leakscope,
  leakscope_cli,
  metainfo,
  mime_type,
  profiled_programs,
  executable('drag-source', 'programs/drag-source.c', c_args: test_c_args, dependencies: dependency('gtk+-3.0')),
  executable('hoard', 'programs/hoard.c', override_options: ['optimization=0', 'debug=true']),
  executable('orders', 'programs/orders.c', override_options: ['optimization=0', 'debug=true']),
  executable('make-capture', 'programs/make-capture.c', c_args: test_c_args, dependencies: support_dep),
]

foreach name : ['parts', 'rows']
  program = executable('test-' + name, 'test-' + name + '.c', c_args: test_c_args, dependencies: [support_dep, ui_dep])
  test('window-' + name, run_cases, args: program, env: test_env, protocol: 'tap',
       suite: 'window', timeout: 300)
endforeach

window_tests = [
  'attach',
  'data',
  'explain',
  'files',
  'heap',
  'itself',
  'leaks',
  'memory_views',
  'profiles',
  'running',
  'symbols',
]
foreach name : window_tests
  test(
    'window-' + name, system_python,
    args: ['-B', files('test_' + name + '.py')],
    depends: [window_programs, unrecorded_programs],
    env: test_env,
    protocol: 'tap',
    suite: 'window',
    timeout: 900,
  )
endforeach
