/* The app sets PYTHONMALLOC=malloc, so that CPython's small objects are blocks. */
#pragma once

#include "hooks/dynamic.h"

/* A free-threaded CPython refuses to start with that setting. If the module is one, this takes it back. */
void ls_python_notice_module(const LsLoadedModule *module);

/* The same for all modules that are loaded now. */
void ls_python_prepare(void);
