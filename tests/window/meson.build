# Debian's bindings are for its own Python, which need not be the first in PATH.
system_python = find_program('/usr/bin/python3', 'python3')

window_programs = [
  executable('orders', 'programs/orders.c', override_options: ['optimization=0', 'debug=true']),
  executable('make-capture', 'programs/make-capture.c', c_args: test_c_args, dependencies: support_dep),
]

window_tests = [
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
