fuzz_targets = [
  'capture',
  'stream',
  'suppressions',
]
foreach name : fuzz_targets
  source = 'fuzz-' + name + '.c'
  if 'fuzzer-no-link' in get_option('sanitize')
    executable('fuzz-' + name, source, c_args: test_c_args, link_args: '-fsanitize=fuzzer', dependencies: support_dep)
  else
    # Only compiled, so that a change of interface cannot break it unnoticed.
    static_library('fuzz-' + name, source, c_args: test_c_args, dependencies: support_dep)
  endif
endforeach
