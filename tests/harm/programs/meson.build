add_languages('cpp', native: false)

harm_programs_dir = meson.current_build_dir()
as_users_build = ['b_sanitize=none', 'b_coverage=false', 'b_ndebug=false', 'optimization=1', 'warning_level=0']
harm_program_args = ['-fno-builtin', '-U_FORTIFY_SOURCE', '-DPLUGIN="@0@"'.format(harm_programs_dir / 'libplugin.so')]

subdir('inner')
early_library = shared_library('early-library', 'early-library.c', override_options: as_users_build)
opener_library = shared_library('opener-library', 'opener-library.c', override_options: as_users_build,
                                link_args: '-Wl,--enable-new-dtags', build_rpath: '$ORIGIN/inner')
harm_programs = [
  inner_plugin,
  shared_module('plugin', 'plugin.c', override_options: as_users_build + ['optimization=0']),
  shared_module('old-dlsym', 'old-dlsym.c', override_options: as_users_build),
  executable('unwatchable', 'unwatchable.c', link_args: '-static', override_options: as_users_build),
]

libraries = {'early.c': early_library, 'origin.c': opener_library}
link_args = {'own-new.cpp': '-Wl,--hash-style=sysv'}
foreach source : [
  'bad-free.c',
  'children.c',
  'daemon.c',
  'deny-pidfd-getfd.c',
  'descriptors.c',
  'direct-read.c',
  'early.c',
  'echo.c',
  'ending.c',
  'every-byte.c',
  'failures.c',
  'family.c',
  'filtered.c',
  'generated.c',
  'handlers.c',
  'in-handler.c',
  'introspection.c',
  'large.c',
  'late-thread.c',
  'launch.c',
  'library-locks.c',
  'loader-error.c',
  'loader-lock.c',
  'many-threads.c',
  'memory-limit.c',
  'on-stack.c',
  'origin.c',
  'own-new.cpp',
  'racing.c',
  'resizing.c',
  'scribbler.c',
  'second-wait.c',
  'sleeper.c',
  'small-stacks.c',
  'stress.c',
  'terminal.c',
  'thread-data.c',
  'transfers.c',
  'untraceable.c',
  'unwinding.cpp',
  'waits.c',
  'worker.c',
]
  harm_programs += executable(
    source.split('.')[0], source,
    c_args: harm_program_args,
    cpp_args: harm_program_args,
    link_args: ['-pthread', '-Wl,-z,now', link_args.get(source, []), source == 'own-new.cpp' ? [] : linked_allocator_args],
    link_with: libraries.get(source, []),
    override_options: as_users_build,
  )
endforeach
