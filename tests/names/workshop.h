/* Tests that build their own programs, each in a temporary working folder. */
#pragma once

#include <glib.h>

/* `data` is passed to `test`, and stays the caller's. */
void workshop_add(const char *path, GTestDataFunc test, gconstpointer data);

/* Runs a shell command that must succeed, with $PROGRAMS naming the sources' folder. Returns its output. */
char *workshop_output(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define workshop_run(...) g_free(workshop_output(__VA_ARGS__))

char *workshop_source(const char *name);

/* The number of the line in a source that has "@" and `marker` in its comment. */
guint workshop_line(const char *name, const char *marker);
