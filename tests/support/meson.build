support_sources = files(
)
support_dep = declare_dependency(
  link_with: static_library('test-support', support_sources, c_args: test_c_args, dependencies: app_dep),
  dependencies: app_dep,
  include_directories: include_directories('..'),
)
