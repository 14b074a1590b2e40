app_sources += files(
  'areas.c',
  'block-list.c',
  'graph.c',
  'heap-areas.c',
  'hints.c',
  'idle-frames.c',
  'resident.c',
  'root-names.c',
  'scan-blocks.c',
  'scan-edges.c',
  'scan-roots.c',
  'scan.c',
)
