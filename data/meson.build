if get_option('gui')
  gnome = import('gnome')
  datadir = get_option('datadir')

  schema = files(application_id + '.gschema.xml')
  install_data(schema, install_dir: datadir / 'glib-2.0' / 'schemas')
  compiled_schema = gnome.compile_schemas(build_by_default: true, depend_files: schema)

  # By its whole path, since a desktop's PATH often lacks a prefix such as ~/.local.
  launcher = get_option('prefix') / get_option('bindir') / 'leakscope'
  desktop_file = i18n.merge_file(
    type: 'desktop',
    input: configure_file(
      input: application_id + '.desktop.in',
      output: application_id + '.desktop.in',
      configuration: {'exec': launcher.contains(' ') ? '"' + launcher + '"' : launcher},
    ),
    output: application_id + '.desktop',
    po_dir: '../po',
    install: true,
    install_dir: datadir / 'applications',
  )
  metainfo = i18n.merge_file(
    input: application_id + '.metainfo.xml.in',
    output: application_id + '.metainfo.xml',
    po_dir: '../po',
    install: true,
    install_dir: datadir / 'metainfo',
  )
  mime_type = i18n.merge_file(
    input: application_id + '.xml',
    output: application_id + '.xml',
    po_dir: '../po',
    install: true,
    install_dir: datadir / 'mime' / 'packages',
  )
  install_subdir('icons', install_dir: datadir / 'icons' / 'hicolor', strip_directory: true)

  gnome.post_install(
    glib_compile_schemas: true,
    gtk_update_icon_cache: find_program('gtk-update-icon-cache', required: false).found(),
    update_desktop_database: find_program('update-desktop-database', required: false).found(),
  )
  if find_program('update-mime-database', required: false).found()
    meson.add_install_script(
      'sh', '-c', '[ -n "$DESTDIR" ] || update-mime-database "$0"', get_option('prefix') / datadir / 'mime',
    )
  endif
endif

completions = get_option('datadir') / 'bash-completion' / 'completions'
foreach command : ['leakscope-cli'] + (get_option('gui') ? ['leakscope'] : [])
  install_man(command + '.1')
  install_data('leakscope.bash', rename: command, install_dir: completions)
endforeach
