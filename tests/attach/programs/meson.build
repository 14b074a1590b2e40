attach_programs_dir = meson.current_build_dir()
attach_program_settings = {
  'c_args': harm_program_args,
  'dependencies': [dependency('threads'), cc.find_library('m')],
  'override_options': as_users_build,
}
attach_programs = [
  executable('confine', 'confine.c', kwargs: attach_program_settings),
  executable('cramped', 'cramped.c', kwargs: attach_program_settings),
  executable('locker', 'locker.c', kwargs: attach_program_settings),
  executable('loner', 'loner.c', kwargs: attach_program_settings),
  executable('objects', 'objects.cpp', override_options: as_users_build + ['optimization=0']),
  executable('service', 'service.c', link_args: '-Wl,-z,lazy', kwargs: attach_program_settings),
  executable('service-relro', 'service.c', link_args: ['-Wl,-z,now', '-Wl,-z,relro'],
             kwargs: attach_program_settings + {'c_args': harm_program_args + ['-fno-plt']}),
  executable('service-fixed', 'service.c', link_args: '-no-pie',
             kwargs: attach_program_settings + {'c_args': harm_program_args + ['-fno-pic']}),
]
