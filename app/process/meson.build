app_sources += files(
  'frozen-image.c',
  'glibc-heap.c',
  'glibc-threads.c',
  'headroom.c',
  'image.c',
  'kernel-pointers.c',
  'live-image.c',
  'mapped-modules.c',
  'proc-files.c',
  'shared-memory.c',
  'stepper.c',
  'supervisor.c',
  'tracer.c',
  'unwind-tables.c',
  'unwinder.c',
)

subdir('supervisor')
