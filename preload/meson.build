# libunwind is opened at run time; see unwind/decoder.c.
libunwind_headers = dependency('libunwind-generic').partial_dependency(compile_args: true, includes: true)

preload_sources = files(
  'arch/preserver.c',
  'arch' / processor / 'preserver.c',
  'finisher.c',
  'hooks/allocators.c',
  'hooks/clearing.c',
  'hooks/dynamic.c',
  'hooks/exec.c',
  'hooks/exit.c',
  'hooks/following.c',
  'hooks/fork.c',
  'hooks/limits.c',
  'hooks/linked-hooks.c',
  'hooks/linked.c',
  'hooks/malloc.c',
  'hooks/map.c',
  'hooks/new.c',
  'hooks/python.c',
  'hooks/quarantine.c',
  'hooks/real.c',
  'hooks/requests.c',
  'hooks/sandbox.c',
  'hooks/sanitizer.c',
  'hooks/shell.c',
  'hooks/signal.c',
  'hooks/syscall.c',
  'hooks/thread-layout.c',
  'hooks/thread.c',
  'hooks/unload.c',
  'profiles/counter-space.c',
  'seccomp.c',
  'system.c',
  'transport/connection.c',
  'transport/greeting.c',
  'transport/pool.c',
  'transport/ring.c',
  'transport/thread.c',
  'unwind/decoder.c',
  'unwind/memo.c',
  'unwind/rules.c',
  'unwind/stack-ids.c',
  'unwind/stack.c',
)
foreach name : ['machine.c', 'signal-frame.c', 'syscall-entry.c']
  preload_sources += files('arch' / processor / name)
endforeach
if processor == 'aarch64'
  preload_sources += files('arch/aarch64/leftover-traps.c', 'arch/aarch64/signing-rules.c')
endif
preload_c_args = strict_warnings + [
  '-U_FILE_OFFSET_BITS', '-fasynchronous-unwind-tables', '-fno-plt',
  # The hooks clear a block up to its usable size, which fortified code would abort as an overflow. With -Wp, this
  # also overrides a distribution's -Wp,-D.
  '-Wp,-U_FORTIFY_SOURCE',
  # Link-time optimisation does not see the symbols that top-level assembly defines and calls.
  '-fno-lto',
]
preload_settings = {
  # Lazy binding would run the loader, on the program's stack, in the middle of a hook.
  'link_args': ['-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,--no-undefined', '-Wl,--hash-style=gnu'],
  'dependencies': libunwind_headers,
  'gnu_symbol_visibility': 'hidden',
  'override_options': ['b_sanitize=none', 'b_coverage=false', 'optimization=2'],
  'install': true,
  'install_dir': private_libdir,
}

# See profiles/profile.h.
preload_library = shared_module(
  'leakscope-preload',
  preload_sources,
  'start.c',
  c_args: preload_c_args,
  kwargs: preload_settings,
)
preload_time_library = shared_module(
  'leakscope-preload-time', preload_sources, 'profiles/sampler.c',
  'start.c',
  c_args: preload_c_args + ['-DLS_PROFILE_HEADER="profiles/sampler.h"'],
  kwargs: preload_settings,
)
preload_access_library = shared_module(
  'leakscope-preload-access', preload_sources, 'profiles/counters.c', 'profiles/io-hooks.c', 'profiles/string-hooks.c',
  'start.c',
  c_args: preload_c_args + ['-DLS_PROFILE_HEADER="profiles/counters.h"'],
  kwargs: preload_settings,
)

# See attach/interface.h. It comes last among the modules, and must still find its own definitions first.
attach_library = shared_module(
  'leakscope-attach',
  'attach/detours.c',
  'attach/start.c',
  objects: preload_library.extract_objects(preload_sources),
  c_args: preload_c_args,
  kwargs: preload_settings + {'link_args': preload_settings['link_args'] + ['-Wl,-Bsymbolic-functions', '-Wl,--build-id']},
)

access_runtime = shared_library(
  'leakscope-access', 'profiles/access-runtime.c',
  c_args: strict_warnings,
  link_args: ['-Wl,-z,initfirst', '-Wl,-z,nodelete'],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  soversion: 0,
  install: true,
)

# One word, as build systems drop a repeated -mllvm. It also passes by clang's driver, which would link LLVM's
# runtime. The mapping is that of LS_COUNTED_BYTES.
access_cflags = ','.join([
  '-Wp', '-fmemory-profile',
  '-mllvm', '-memprof-mapping-granularity=16',
  '-mllvm', '-memprof-mapping-scale=1',
  '-mllvm', '-memprof-guard-against-version-mismatch=false',
])
access_package = {'cflags': access_cflags, 'version': meson.project_version()}
configure_file(
  input: 'leakscope-access.pc.in',
  output: 'leakscope-access.pc',
  configuration: access_package + {'libdir': (get_option('prefix') / get_option('libdir')).replace(' ', '\\ ')},
  install_dir: get_option('libdir') / 'pkgconfig',
)
# pkg-config prefers this one, for a PKG_CONFIG_PATH that names this folder of the build.
configure_file(
  input: 'leakscope-access.pc.in',
  output: 'leakscope-access-uninstalled.pc',
  configuration: access_package + {'libdir': meson.current_build_dir().replace(' ', '\\ ')},
)

install_headers('leakscope.h')
