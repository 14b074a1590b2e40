app_sources += files(
  'access.c',
  'call-rows.c',
  'call-totals.c',
  'call-tree.c',
  'check.c',
  'functions.c',
  'leak-tree.c',
  'measure.c',
  'snapshot.c',
)
