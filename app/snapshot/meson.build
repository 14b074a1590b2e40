app_sources += files(
  'capture-format-1.c',
  'capture-read.c',
  'capture-reader.c',
  'capture-schema.c',
  'capture-validate.c',
  'capture-write.c',
  'check.c',
  'explained.c',
  'explanation.c',
  'heap-export.c',
  'snapshot.c',
  'wording.c',
)
