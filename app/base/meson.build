app_sources += files(
  'error.c',
  'large-array.c',
  'limits.c',
  'output.c',
  'parallel.c',
  'paths.c',
  'range-index.c',
  'range-map.c',
  'text-safe.c',
)
