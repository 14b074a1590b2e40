app_sources += files(
  'chains.c',
  'dominators.c',
  'holder-tree.c',
  'holders.c',
  'marker.c',
  'retained.c',
)
