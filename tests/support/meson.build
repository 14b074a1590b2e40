support_sources = files(
  'made-up-heap.c',
  'made-up-sample.c',
  'made-up.c',
)
support_dep = declare_dependency(
  link_with: static_library('test-support', support_sources, c_args: test_c_args, dependencies: app_dep,
                            include_directories: include_directories('..')),
  dependencies: app_dep,
  include_directories: include_directories('..'),
)
