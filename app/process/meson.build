app_sources += files(
  'glibc-heap.c',
  'glibc-threads.c',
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
