profiled_settings = {
  'dependencies': dependency('threads'),
  # Lazy binding would need more stack than `anywhere` leaves.
  'link_args': ['-Wl,-z,now'],
  'override_options': ['b_sanitize=none', 'b_coverage=false', 'debug=true', 'optimization=2'],
}
profiled_programs = []
foreach name : ['accesses', 'anywhere', 'split', 'steps', 'threads', 'undisturbed', 'waits', 'workloads']
  profiled_programs += executable(name, name + '.c', c_args: test_c_args, kwargs: profiled_settings)
endforeach
foreach name, flags : {'waits-O0': ['-O0'], 'waits-frame-pointers': ['-fno-omit-frame-pointer']}
  profiled_programs += executable(name, 'waits.c', c_args: test_c_args + flags, kwargs: profiled_settings)
endforeach
profiled_programs += executable(
  'split-stripped', 'split.c',
  c_args: test_c_args,
  kwargs: profiled_settings + {'link_args': ['-s']},
)

foreach name : ['accesses', 'handed-on']
  profiled_programs += custom_target(
    input: name + '.c',
    output: name + '-instrumented',
    command: [find_program('build-instrumented'), meson.project_build_root() / 'preload', '@INPUT@', '@OUTPUT@',
              find_program('clang')],
    depends: access_runtime,
    depend_files: 'program.h',
    build_by_default: true,
  )
endforeach
profiled_programs_dir = meson.current_build_dir()
