app_sources += files(
  'program-file.c',
)
