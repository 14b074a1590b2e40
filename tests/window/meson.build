# Debian's bindings are for its own Python, which need not be the first in PATH.
system_python = find_program('/usr/bin/python3', 'python3')

window_programs = [
  leakscope,
  executable('drag-source', 'programs/drag-source.c', c_args: test_c_args, dependencies: dependency('gtk+-3.0')),
  executable('orders', 'programs/orders.c', override_options: ['optimization=0', 'debug=true']),
  executable('make-capture', 'programs/make-capture.c', c_args: test_c_args, dependencies: support_dep),
]

test(
  'window-parts', executable('test-parts', 'test-parts.c', c_args: test_c_args, dependencies: [support_dep, ui_dep]),
  env: test_env,
  protocol: 'tap',
  suite: 'window',
  timeout: 120,
)

window_tests = [
  'data',
  'files',
  'leaks',
  'running',
]
foreach name : window_tests
  test(
    'window-' + name, system_python,
    args: ['-B', files('test_' + name + '.py')],
    depends: window_programs,
    env: test_env,
    protocol: 'tap',
    suite: 'window',
    timeout: 900,
  )
endforeach
