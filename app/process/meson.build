app_sources += files(
  'glibc-layout.c',
  'mappings.c',
  'proc-files.c',
  'process-memory.c',
  'stack-frames-x86_64.c',
  'supervisor.c',
  'tracer.c',
)

subdir('supervisor')
