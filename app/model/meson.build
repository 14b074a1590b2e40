app_sources += files(
  'snapshot.c',
  'check.c',
)
