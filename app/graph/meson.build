app_sources += files(
  'chains.c',
  'dominators.c',
  'holder-tree.c',
  'holders.c',
  'inherited.c',
  'marker.c',
  'owners.c',
  'retained.c',
)
