app_sources += files(
  'leak-filter.c',
  'library-losses.c',
  'process-rules.c',
  'snapshot-filter.c',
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
