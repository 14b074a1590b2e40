# These are the programs under test, so they are never sanitized.
plain_options = ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'debug=true']
program_args = test_c_args + ['-fno-builtin']
programs_dir = meson.current_build_dir()
verdict_programs = []

# Each source is built at these levels of optimisation. A name has the level at its end, unless that is 0.
program_levels = {
  'junk-frame-pointer.c': ['0'],
  'recursion.c': ['0'],
  'winding-paths.c': ['0', '2'],
}
foreach source, levels : program_levels
  foreach level : levels
    verdict_programs += executable(
      source.split('.')[0] + (level == '0' ? '' : '-O' + level), source,
      c_args: program_args,
      dependencies: dependency('threads'),
      override_options: plain_options + ['optimization=' + level],
    )
  endforeach
endforeach

verdict_programs += shared_module(
  'unwind-oracle', 'unwind-oracle.c',
  name_prefix: '',
  c_args: program_args,
  dependencies: dependency('libunwind'),
  override_options: plain_options,
)
