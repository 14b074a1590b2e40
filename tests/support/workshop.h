/* Tests that build their own programs, from the sources in programs/. Each folder of such tests compiles
 * workshop.c with its name for WORKSHOP_FOLDER. */
#pragma once

#include "support/scratch.h"

/* Runs a shell command that must succeed, with $PROGRAMS naming the sources' folder. Returns its output. */
char *workshop_output(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define workshop_run(...) g_free(workshop_output(__VA_ARGS__))

char *workshop_source(const char *name);

/* The number of the line in a source that has "@" and `marker` in its comment. */
guint workshop_line(const char *name, const char *marker);
