app_deps += dependency('capstone', include_type: 'system')
tracee_sources = files('call-kinds.c', 'tracee.c', processor / 'registers.c')
app_sources += tracee_sources + files(
  'effects.c',
  'frames.c',
  'instructions.c',
  processor / 'bit-getter.c',
  processor / 'detour.c',
  processor / 'effects.c',
  processor / 'frames.c',
  processor / 'references.c',
)
supervisor_arch_sources = tracee_sources + files(
  'loan.c',
  processor / 'borrowing.c',
  processor / 'loan.c',
  processor / 'system-calls.c',
  processor / 'traps.c',
)
if processor == 'aarch64'
  supervisor_arch_sources += files('aarch64/saved-state.c')
endif
