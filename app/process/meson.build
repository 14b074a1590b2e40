app_sources += files(
  'glibc-layout.c',
  'image.c',
  'kernel-pointers.c',
  'live-image.c',
  'mapped-modules.c',
  'proc-files.c',
  'stack-frames-x86_64.c',
  'supervisor.c',
  'tracer.c',
)

subdir('supervisor')
