app_sources += files(
  'chains.c',
  'cycles.c',
  'dominators.c',
  'holder-tree.c',
  'holders.c',
  'inherited.c',
  'links.c',
  'marker.c',
  'owners.c',
  'reach.c',
  'retained.c',
)
