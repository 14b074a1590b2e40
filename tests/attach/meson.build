subdir('programs')

attach_args = ['-DPROGRAMS_DIR="@0@"'.format(attach_programs_dir)]
attached = static_library('attached', 'attached.c', c_args: attach_args, dependencies: subject_dep)
foreach name : ['attach', 'attach-harm']
  program = executable('test-' + name, 'test-' + name + '.c', c_args: attach_args, dependencies: subject_dep,
                       link_with: attached)
  test(name, run_cases, args: program, env: test_env,
       depends: [leakscope_cli, attach_library, supervisor, attach_programs, harm_programs],
       protocol: 'tap', suite: 'attach', timeout: 600)
endforeach
