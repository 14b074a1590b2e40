test('toolkits', find_program('xvfb-run'),
     args: ['-a', run_cases.full_path(),
            executable('test-toolkits', 'test-toolkits.c', c_args: test_c_args, dependencies: support_dep)],
     env: test_env, depends: cli_depends, protocol: 'tap', suite: 'toolkits', timeout: 900)

if get_option('gui')
  notes_programs = []
  foreach name, pie : {'notes': true, 'notes-fixed-address': false}
    notes_programs += executable(
      name, 'programs/notes.c',
      c_args: test_c_args,
      link_args: pie ? [] : ['-no-pie'],
      pie: pie,
      dependencies: dependency('gtk+-3.0'),
      include_directories: include_directories('../../preload'),
      override_options: ['b_sanitize=none', 'b_coverage=false', 'debug=true', 'optimization=0'],
    )
  endforeach
  test('notes', find_program('xvfb-run'),
       args: ['-a', run_cases.full_path(),
              executable('test-notes', 'test-notes.c', c_args: test_c_args, dependencies: support_dep)],
       env: test_env, depends: [cli_depends, notes_programs], protocol: 'tap', suite: 'toolkits', timeout: 900)
endif
