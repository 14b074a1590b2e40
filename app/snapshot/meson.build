app_sources += files(
  'capture-describe.c',
  'capture-read.c',
  'capture-restore.c',
  'capture-validate.c',
  'capture-write.c',
  'check.c',
  'heap-export.c',
  'snapshot.c',
)
