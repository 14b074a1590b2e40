app_deps = [
  dependency('gio-unix-2.0', version: '>= 2.72'),
  dependency('libdw'),
  dependency('libzstd'),
  dependency('threads'),
  cc.find_library('m'),
]

if get_option('sanitize').length() > 0
  sanitizer_args = ['-fsanitize=' + ','.join(get_option('sanitize')), '-fno-sanitize-recover=all']
  app_deps += declare_dependency(compile_args: sanitizer_args, link_args: sanitizer_args)
endif

app_include = [top_include, include_directories('.')]
app_sources = []
if 'thread' in get_option('sanitize')
  app_sources += files('../tests/support/thread-sanitizer.c')
  # Also in a test program that takes no lock itself.
  app_deps += declare_dependency(link_args: '-Wl,--undefined=g_mutex_lock')
endif
subdir('base')
subdir('arch')
subdir('symbols')
subdir('process')
subdir('heap')
subdir('snapshot')
subdir('scan')
subdir('types')
subdir('graph')
subdir('suppress')
subdir('analysis')
subdir('explain')
subdir('record')
subdir('report')

app_library = static_library(
  'leakscope-app', app_sources,
  c_args: strict_warnings,
  dependencies: app_deps,
  include_directories: app_include,
)
app_dep = declare_dependency(link_with: app_library, dependencies: app_deps, include_directories: app_include)

subdir('cli')
