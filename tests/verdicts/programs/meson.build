add_languages('cpp', native: false)

# These are the programs under test, so they are never sanitized.
plain_options = ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'debug=true', 'cpp_std=gnu++17']
program_args = test_c_args + ['-fno-builtin']
programs_dir = meson.current_build_dir()
verdict_programs_dir = programs_dir
verdict_programs = []

verdict_libraries = {}
foreach name : ['free-threaded', 'late-library', 'plugin', 'racing-mremap', 'unwind-oracle']
  verdict_libraries += {name: shared_library(
    name, name + '.c',
    name_prefix: '',
    c_args: program_args,
    override_options: plain_options + ['optimization=0'],
  )}
  verdict_programs += verdict_libraries[name]
endforeach

# Each is built without optimisation, and with "optimised" also as NAME-O2.
program_sources = {
  'as-signal-stack.c': {},
  'before-top-chunk.c': {},
  'over-last-remainder.c': {},
  'beyond-guard-page.c': {},
  'big-heap.c': {},
  'c-calls.c': {},
  'containers.cpp': {},
  'cpp-calls.cpp': {},
  'dangling-busy.c': {},
  'dangling.c': {},
  'deep-binding.c': {},
  'destroyed-heap.c': {},
  'disguised.c': {},
  'ended-thread.c': {},
  'forks.c': {'optimised': true},
  'freed-late.c': {'needs': declare_dependency(link_with: verdict_libraries['late-library'])},
  'glib-calls.c': {'needs': dependency('glib-2.0')},
  'gobject-bookkeeping.c': {
    'needs': declare_dependency(dependencies: dependency('gobject-2.0'), include_directories: top_include),
  },
  'gobject-private.c': {'needs': dependency('gobject-2.0')},
  'hooked-names.c': {},
  'idioms.cpp': {},
  'in-allocator-tls.c': {},
  'in-dead-frames.c': {'optimised': true},
  'in-dynamic-tls.c': {},
  'in-epoll.c': {},
  'in-fiber.c': {},
  'in-free-memory.c': {},
  'in-freed-block.c': {},
  'in-global.c': {},
  'in-held-block.c': {},
  'in-inherited-block.c': {},
  'in-io-uring.c': {},
  'in-key.c': {},
  'in-many-threads.c': {'optimised': true},
  'in-mmap.c': {},
  'in-paged-out.c': {},
  'in-protected-block.c': {},
  'in-register.c': {},
  'in-sbrk.c': {},
  'in-shared-memory.c': {},
  'in-signal-stack.c': {},
  'in-spare-bytes.c': {},
  'in-static-tls.c': {},
  'in-tbb-pool.c': {},
  'in-thread-result.c': {},
  'in-timer.c': {},
  'in-truncated-file.c': {},
  'junk-frame-pointer.c': {},
  'long-word.c': {},
  'lose-and-wait.c': {'optimised': true},
  'lost-in-child.c': {},
  'lsan-check.c': {},
  'many-callers.c': {},
  'on-joined-stack.c': {},
  'orders.c': {'optimised': true},
  'own-calls.c': {},
  'own-interface.c': {},
  'recursion.c': {},
  'remapped.c': {},
  'shapes.c': {},
  'shelf.cpp': {'optimised': true},
  'trading-threads.c': {},
  'two-peaks.c': {},
  'under-fiber.c': {},
  'unknown-layout.c': {},
  'while-allocating.c': {'optimised': true},
  'winding-paths.c': {'optimised': true},
}
if get_option('gui')
  program_sources += {'gtk-window.c': {'needs': dependency('gtk+-3.0')}}
endif
foreach source, traits : program_sources
  foreach level : traits.get('optimised', false) ? ['0', '2'] : ['0']
    verdict_programs += executable(
      source.split('.')[0] + (level == '0' ? '' : '-O2'), source,
      c_args: program_args,
      cpp_args: program_args + ['-fsized-deallocation'],
      # Lazy binding would wipe the stale pointers that the programs lay out.
      link_args: ['-Wl,-z,now', linked_allocator_args],
      dependencies: [dependency('threads'), traits.get('needs', [])],
      override_options: plain_options + ['optimization=' + level],
    )
  endforeach
endforeach

request_builds = {
  'requests': {},
  'requests-cpp': {'source': 'requests-cpp.cpp', 'level': '2'},
  'requests-fixed': {'pie': false, 'level': '2'},
  'requests-fixed-cpp': {'source': 'requests-cpp.cpp', 'pie': false},
  'requests-lsan': {'args': ['-DUSE_LSAN']},
}
foreach name, traits : request_builds
  is_pie = traits.get('pie', true)
  request_args = program_args + traits.get('args', []) + [is_pie ? '-fPIE' : '-fno-pie']
  verdict_programs += executable(
    name, traits.get('source', 'requests.c'),
    c_args: request_args,
    cpp_args: request_args,
    link_args: [is_pie ? '-pie' : '-no-pie', linked_allocator_args],
    include_directories: top_include,
    dependencies: dependency('threads'),
    override_options: plain_options + ['optimization=' + traits.get('level', '0')],
  )
endforeach

rustc = find_program('rustc', required: false)
foreach name : rustc.found() ? ['forget', 'hash-maps'] : []
  verdict_programs += custom_target(
    name,
    input: name + '.rs',
    output: name,
    command: [rustc, '-g', '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
