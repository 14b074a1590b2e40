unrecorded_programs_dir = meson.current_build_dir()
unrecorded_programs = []
foreach name, source : {
  'guests': 'guests.cpp',
  'heaps': 'heaps.c',
  'troubles': 'troubles.c',
  'undumped': 'undumped.c',
}
  unrecorded_programs += executable(
    name, source,
    c_args: program_args,
    cpp_args: program_args,
    include_directories: include_directories('../..'),
    link_args: name == 'undumped' ? '-Wl,-z,lazy' : '-Wl,-z,now',
    dependencies: dependency('threads'),
    override_options: plain_options + ['optimization=0'],
  )
endforeach

unrecorded_programs += shared_library(
  'wait-at-exit', 'wait-at-exit.c',
  name_prefix: '',
  c_args: program_args,
  include_directories: include_directories('../..'),
  link_args: '-Wl,-z,now',
  override_options: plain_options + ['optimization=0'],
)
