app_sources += files(
  'option-group.c',
  'program-file.c',
)
