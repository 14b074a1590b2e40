test(
  'catalogues', find_program('/usr/bin/python3', 'python3'),
  args: ['-B', files('test_catalogues.py')],
  env: {'XGETTEXT_ARGUMENTS': ' '.join(xgettext_arguments), 'LC_ALL': 'C.UTF-8'},
  suite: 'translations',
  timeout: 300,
)
