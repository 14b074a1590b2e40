app_sources += files(
  'bystander.c',
  'code-map.c',
  'control.c',
  'early-naming.c',
  'launcher.c',
  'listener.c',
  'option-group.c',
  'program-file.c',
  'recorder-check.c',
  'recorder-profiles.c',
  'recorder.c',
  'run-options.c',
  'session-processes.c',
  'session.c',
  'stream-events.c',
  'stream-profiles.c',
  'stream.c',
  'waits/remote-modules.c',
  'waits/remote-stack-x86_64.c',
  'waits/wait-sampler.c',
)

subdir('supervisor')
