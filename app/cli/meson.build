cli_sources = files(
  'attach.c',
  'check.c',
  'cli.c',
  'diff.c',
  'download.c',
  'explain-process.c',
  'explain.c',
  'main.c',
  'mark.c',
  'report.c',
  'run.c',
  'watch.c',
)
leakscope_cli = executable('leakscope-cli', cli_sources, c_args: strict_warnings, dependencies: app_dep, install: true)
