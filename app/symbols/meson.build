# Distributions forbid packages that depend on the shared libbfd, whose interface changes with each release.
app_deps += [
  cc.find_library('bfd', static: true, has_headers: 'bfd.h', header_args: '-DPACKAGE'),
  cc.find_library('sframe', static: true, required: false),
  cc.find_library('iberty', static: true),
  dependency('libelf'),
  dependency('libzstd'),
  dependency('zlib'),
]

app_sources += files(
  'blame.c',
  'debug-index.c',
  'debug-info.c',
  'debug-package.c',
  'debug-search.c',
  'debuginfod.c',
  'demangle.c',
  'dwarf-package.c',
  'elf-file.c',
  'inlined-calls.c',
  'line-program.c',
  'module-names.c',
  'object-file.c',
  'renamer.c',
  'short-name.c',
  'symbolizer.c',
  'symbols.c',
  'type-members.c',
  'type-names.c',
  'types.c',
  'variables.c',
  'wrappers.c',
)
