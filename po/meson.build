# The tests extract with the same arguments. Without locations, a catalogue changes only when a string does.
xgettext_arguments = [
  '--from-code=UTF-8',
  '--add-comments=Translators',
  '--no-location',
  '--keyword=_',
  '--keyword=N_',
  '--keyword=C_:1c,2',
  '--keyword=NC_:1c,2',
]
catalogues = i18n.gettext(meson.project_name(), args: xgettext_arguments)[0]
