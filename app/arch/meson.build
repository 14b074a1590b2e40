app_sources += files('x86_64/frames.c')
