supervisor = executable(
  'leakscope-supervisor',
  '../../arch/x86_64/registers.c',
  '../../arch/x86_64/system-calls.c',
  'hold.c',
  'interrupted-calls.c',
  'launch.c',
  'main.c',
  'orders.c',
  'sleepers.c',
  'thread-status.c',
  dependencies: dependency('threads'),
  include_directories: app_include,
  c_args: strict_warnings,
  # Its environment is not its own, so a sanitizer's settings would not reach it.
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: private_libdir,
)
