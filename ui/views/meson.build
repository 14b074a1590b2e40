ui_sources += files(
  'chain-view.c',
)
