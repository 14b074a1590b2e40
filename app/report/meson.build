app_sources += files(
  'capture-describe.c',
  'capture-read.c',
  'capture-restore.c',
  'capture-validate.c',
  'capture-write.c',
  'output.c',
  'text-safe.c',
)
