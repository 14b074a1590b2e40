app_deps += dependency('capstone', include_type: 'system')
app_sources += files(
  'x86_64/bit-getter.c',
  'x86_64/detour.c',
  'x86_64/effects.c',
  'x86_64/frames.c',
  'x86_64/idle-calls.c',
  'x86_64/instructions.c',
  'x86_64/registers.c',
)
