subdir('programs')

subject_dep = declare_dependency(
  link_with: static_library(
    'subject', 'subject.c',
    c_args: test_c_args + [
      '-DPROGRAMS_DIR="@0@"'.format(unrecorded_programs_dir),
      '-DVERDICT_PROGRAMS_DIR="@0@"'.format(verdict_programs_dir),
    ],
    dependencies: support_dep,
  ),
  dependencies: support_dep,
  compile_args: test_c_args + ['-DSCRIPTS_DIR="@0@"'.format(meson.current_source_dir() / 'programs')],
)

foreach name : ['cores', 'live', 'roots', 'walk']
  test(name, run_cases,
       args: executable('test-' + name, 'test-' + name + '.c', dependencies: subject_dep),
       env: test_env,
       depends: [leakscope_cli, supervisor, unrecorded_programs, verdict_programs],
       protocol: 'tap',
       suite: 'unrecorded',
       timeout: 600)
endforeach
