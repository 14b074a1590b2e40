ui_deps = [
  app_dep,
  dependency('gtk+-3.0', version: '>= 3.24'),
  dependency('gtksourceview-4'),
  dependency('vte-2.91'),
]

ui_sources = files(
  'background.c',
  'dialogs/message.c',
  'editor.c',
  'pages.c',
  'settings.c',
  'source-excerpt.c',
  'state.c',
  'subject.c',
  'widgets/cost-renderer.c',
  'widgets/empty-state.c',
  'widgets/source-gutter.c',
  'widgets/source-pane.c',
  'widgets/stack-pane.c',
  'worker.c',
)
ui_sources += gnome.compile_resources('ui-resources', 'ui.gresource.xml', c_name: 'ls_ui')
subdir('views')

ui_include = include_directories('.')
ui_library = static_library(
  'leakscope-ui', ui_sources,
  c_args: strict_warnings,
  dependencies: ui_deps,
  include_directories: ui_include,
)
# Whole, because nothing refers to the resources by name.
ui_dep = declare_dependency(link_whole: ui_library, dependencies: ui_deps, include_directories: ui_include)
