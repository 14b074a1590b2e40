# libunwind is opened at run time; see decoder-x86_64.c.
libunwind_headers = dependency('libunwind-generic').partial_dependency(compile_args: true, includes: true)

preload_library = shared_module(
  'leakscope-preload',
  'connection.c',
  'decoder-x86_64.c',
  'dynamic.c',
  'hooks-exec.c',
  'hooks-exit.c',
  'hooks-jemalloc.c',
  'hooks-malloc.c',
  'hooks-map.c',
  'hooks-new.c',
  'hooks-signal.c',
  'hooks-thread.c',
  'machine-x86_64.c',
  'quarantine.c',
  'real.c',
  'requests.c',
  'ring.c',
  'rules.c',
  'stack-ids.c',
  'stack-x86_64.c',
  'start.c',
  'system.c',
  'thread.c',
  c_args: strict_warnings + ['-U_FILE_OFFSET_BITS', '-fasynchronous-unwind-tables', '-fno-plt'],
  # Lazy binding would run the loader, on the program's stack, in the middle of a hook.
  link_args: ['-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,--no-undefined', '-Wl,--hash-style=gnu'],
  dependencies: libunwind_headers,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'optimization=2'],
  install: true,
  install_dir: private_libdir,
)

install_headers('leakscope.h')
