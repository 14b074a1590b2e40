app_sources += files(
  'control.c',
  'option-group.c',
  'program-file.c',
)
