project(
  'leakscope', 'c',
  version: '0.1.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

# The name of its folder in each arch/.
processor = host_machine.cpu_family()
if host_machine.system() != 'linux' or processor not in ['x86_64', 'aarch64'] or host_machine.endian() != 'little'
  error('Leakscope runs on x86-64 and AArch64 Linux only.')
endif

cc = meson.get_compiler('c')
i18n = import('i18n')

# The block table counts bits for every event. Every x86-64 processor since 2008 has the instruction.
add_project_arguments('-D_GNU_SOURCE', processor == 'x86_64' ? '-mpopcnt' : [], language: 'c')
strict_warnings = cc.get_supported_arguments(
  '-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wformat=2', '-Wundef', '-Wwrite-strings',
  '-Wno-unused-parameter', '-Wno-missing-field-initializers',
)

application_id = 'app.leakscope.Leakscope'
private_libdir = get_option('libdir') / 'leakscope'

config = configuration_data()
config.set_quoted('PACKAGE', meson.project_name())
config.set_quoted('PACKAGE_VERSION', meson.project_version())
config.set_quoted('GETTEXT_PACKAGE', meson.project_name())
config.set_quoted('LS_APPLICATION_ID', application_id)
config.set_quoted('LS_RESOURCES', '/' + application_id.replace('.', '/'))
config.set_quoted('LS_BINDIR', get_option('prefix') / get_option('bindir'))
config.set_quoted('LS_PRIVATE_LIBDIR', get_option('prefix') / private_libdir)
config.set_quoted('LS_DATADIR', get_option('prefix') / get_option('datadir'))
config.set_quoted('LS_LOCALEDIR', get_option('prefix') / get_option('localedir'))
configure_file(output: 'config.h', configuration: config)
# Apart from config.h, so that a compiler cache can share the other objects between build folders.
build_folder = configuration_data()
build_folder.set_quoted('LS_BUILD_FOLDER', meson.project_build_root())
configure_file(output: 'build-folder.h', configuration: build_folder)
top_include = include_directories('.')

subdir('preload')
subdir('data')
subdir('app')
subdir('po')
if get_option('gui')
  subdir('ui')
endif
if get_option('tests')
  subdir('tests')
endif
