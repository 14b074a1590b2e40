supervisor = executable(
  'leakscope-supervisor',
  'hold.c',
  'launch.c',
  'main.c',
  'registers-x86_64.c',
  'resume-x86_64.c',
  include_directories: app_include,
  c_args: strict_warnings,
  # Its environment is not its own, so a sanitizer's settings would not reach it.
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: private_libdir,
)
