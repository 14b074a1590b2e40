test_env = environment()
test_env.set('G_TEST_SRCDIR', meson.current_source_dir())
test_env.set('G_TEST_BUILDDIR', meson.current_build_dir())
test_env.set('LC_ALL', 'C.UTF-8')
test_env.set('LANGUAGE', '')
# Meson would set this at random, and glibc would then fill new blocks in the helper's stead.
test_env.set('MALLOC_PERTURB_', '0')
test_c_args = ['-Wno-unused-parameter', '-Wno-missing-field-initializers']

# What the programs of the verdict and harm suites are linked with; see scripts/test.
linked_allocator = get_option('linked_allocator')
linked_allocator_args = linked_allocator == '' ? [] : [
  '-rdynamic', '-Wl,-u,malloc', '-l:lib@0@.a'.format(linked_allocator), '-lstdc++', '-lm',
]
test_env.set('LINKED_ALLOCATOR', linked_allocator)

subdir('support')
subdir('cli')
subdir('fuzz')
subdir('growth')
subdir('harm')
subdir('install')
subdir('names')
subdir('linked')
subdir('explain')
subdir('profiles')
subdir('translations')
subdir('types')
subdir('unit')
subdir('verdicts')
subdir('unrecorded')
subdir('attach')
if get_option('gui')
  subdir('toolkits')
  subdir('window')
endif
