if get_option('gui')
  gnome = import('gnome')
  schema = files(application_id + '.gschema.xml')
  install_data(schema, install_dir: get_option('datadir') / 'glib-2.0' / 'schemas')
  compiled_schema = gnome.compile_schemas(build_by_default: true, depend_files: schema)
  gnome.post_install(glib_compile_schemas: true)
endif
