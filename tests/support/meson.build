support_sources = files(
  'capture-bytes.c',
  'cli-run.c',
  'made-up-heap.c',
  'made-up-sample.c',
  'made-up.c',
)
support_dep = declare_dependency(
  link_with: static_library('test-support', support_sources, dependencies: app_dep,
                            c_args: test_c_args + ['-DCLI_PATH="@0@"'.format(leakscope_cli.full_path())],
                            include_directories: include_directories('..')),
  dependencies: app_dep,
  include_directories: include_directories('..'),
)
