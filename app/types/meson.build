app_sources += files(
  'classes.c',
  'glib-objects.c',
  'glib-tables.c',
  'hidden-windows.c',
  'memory.c',
  'pointees.c',
  'result-flow.c',
  'roles.c',
  'sites.c',
  'totals.c',
  'type-table.c',
  'typing.c',
)
