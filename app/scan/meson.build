app_sources += files(
  'areas.c',
  'graph.c',
  'idle-frames.c',
  'resident.c',
  'root-names.c',
  'scan-blocks.c',
  'scan-edges.c',
  'scan-roots.c',
  'scan.c',
)
