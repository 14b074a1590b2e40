growth_programs = []
foreach name : ['churning', 'fragmented', 'growing', 'holders', 'mapped', 'repeats', 'server', 'static-table', 'threads']
  growth_programs += executable(
    name, 'programs' / name + '.c',
    # Link-time optimisation would remove the globals that hold their blocks.
    c_args: test_c_args + ['-fno-builtin', '-fno-lto'],
    dependencies: dependency('threads'),
    include_directories: include_directories('../../preload'),
    override_options: ['b_sanitize=none', 'b_coverage=false', 'debug=true', 'optimization=2'],
  )
endforeach

foreach name : ['causes', 'holders', 'scripts', 'server']
  program = executable('test-' + name, 'test-' + name + '.c', c_args: test_c_args, dependencies: support_dep)
  test(
    name, run_cases,
    args: program,
    env: test_env,
    depends: [growth_programs, leakscope_cli, preload_library, supervisor],
    protocol: 'tap',
    suite: 'growth',
    timeout: 300,
  )
endforeach
