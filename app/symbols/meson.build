app_sources += files(
  'symbols.c',
)
