fuzz_targets = [
  'capture',
  'core',
  'stream',
  'suppressions',
  'walk',
]
sample_core = static_library(
  'sample-core', 'sample-core.c',
  c_args: test_c_args + ['-DSAMPLE_SOURCE="@0@"'.format(meson.current_source_dir() / 'programs' / 'small-heap.c')],
  dependencies: support_dep,
)
foreach name : fuzz_targets
  source = 'fuzz-' + name + '.c'
  if 'fuzzer-no-link' in get_option('sanitize')
    executable('fuzz-' + name, source, c_args: test_c_args, link_args: '-fsanitize=fuzzer', link_with: sample_core,
               dependencies: support_dep)
  else
    # Only compiled, so that a change of interface cannot break it unnoticed.
    static_library('fuzz-' + name, source, c_args: test_c_args, dependencies: support_dep)
  endif
endforeach
