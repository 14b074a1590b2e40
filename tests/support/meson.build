support_sources = files(
  'capture-bytes.c',
  'cli-run.c',
  'made-up-explanations.c',
  'made-up-heap.c',
  'made-up-image.c',
  'made-up-sample.c',
  'made-up.c',
  'scratch.c',
)
support_deps = [app_dep, dependency('json-glib-1.0')]
support_dep = declare_dependency(
  link_with: static_library('test-support', support_sources, dependencies: support_deps,
                            c_args: test_c_args + ['-DCLI_PATH="@0@"'.format(leakscope_cli.full_path())],
                            include_directories: include_directories('..')),
  dependencies: support_deps,
  include_directories: include_directories('..'),
)

run_cases = find_program('run-cases')
workshop_source = files('workshop.c')
