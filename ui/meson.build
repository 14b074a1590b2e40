ui_deps = [
  app_dep,
  dependency('gtk+-3.0', version: '>= 3.24'),
  dependency('gtksourceview-4'),
  dependency('vte-2.91'),
]

ui_sources = files(
  'analysis.c',
  'application.c',
  'background.c',
  'command-line.c',
  'dialogs/attach-dialog.c',
  'dialogs/file-dialogs.c',
  'dialogs/message.c',
  'dialogs/preferences-dialog.c',
  'dialogs/run-dialog.c',
  'dialogs/suppress-dialog.c',
  'downloader.c',
  'editor.c',
  'explainer.c',
  'launch.c',
  'settings.c',
  'shortcuts.c',
  'source-excerpt.c',
  'state.c',
  'toolkit.c',
  'widgets/chain-view.c',
  'widgets/drawing.c',
  'widgets/empty-state.c',
  'widgets/process-list.c',
  'widgets/row-columns.c',
  'widgets/row-listing.c',
  'widgets/row-store.c',
  'widgets/row-table.c',
  'widgets/source-gutter.c',
  'widgets/source-notice.c',
  'widgets/source-pane.c',
  'widgets/split.c',
  'widgets/stack-pane.c',
  'widgets/summary-bar.c',
  'widgets/terminal-pane.c',
  'widgets/usage-bar.c',
  'widgets/welcome-page.c',
  'window/window-explain.c',
  'window/window-files.c',
  'window/window-pages.c',
  'window/window-run.c',
  'window/window-status.c',
  'window/window-symbols.c',
  'window/window.c',
  'worker.c',
)
ui_sources += gnome.compile_resources(
  'ui-resources', 'ui.gresource.xml',
  c_name: 'ls_ui',
  source_dir: '../data',
)
subdir('pages')

ui_include = include_directories('.')
ui_library = static_library(
  'leakscope-ui', ui_sources,
  c_args: strict_warnings,
  dependencies: ui_deps,
  include_directories: ui_include,
)
# Whole, because nothing refers to the resources by name.
ui_dep = declare_dependency(
  link_whole: ui_library,
  link_args: '-Wl,--export-dynamic-symbol=ls_*_get_type', # for GtkBuilder
  dependencies: ui_deps,
  include_directories: ui_include,
)

leakscope = executable('leakscope', 'main.c', c_args: strict_warnings, dependencies: ui_dep, install: true)
