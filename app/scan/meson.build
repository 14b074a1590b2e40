app_sources += files(
  'areas.c',
  'chains.c',
  'dominators.c',
  'glibc-layout.c',
  'graph.c',
  'holder-tree.c',
  'holders.c',
  'idle-frames.c',
  'mappings.c',
  'marker.c',
  'process-memory.c',
  'resident.c',
  'retained.c',
  'root-names.c',
  'scan-blocks.c',
  'scan-edges.c',
  'scan-roots.c',
  'scan.c',
  'stack-frames-x86_64.c',
  'suppression-reader.c',
  'suppression-writer.c',
  'suppressions.c',
)

default_rules = import('fs').read(meson.project_source_root() / 'data' / 'default.supp')
default_rules = default_rules.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
configure_file(
  output: 'default-suppressions.h',
  configuration: {'LS_DEFAULT_SUPPRESSIONS': '"' + default_rules + '"'},
)
