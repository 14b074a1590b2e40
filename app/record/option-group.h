/* The command-line options that `leakscope-cli run` and the window share. */
#pragma once

#include "record/run-options.h"

/* Parsing fills `options`, which must outlive it, and loads the suppressions: the defaults too, unless
 * --no-default-suppressions is given. A bad value fails the parse with the valid choices. */
GOptionGroup *ls_run_option_group_new(LsRunOptions *options);

/* For an option whose value is a time above 0. */
gboolean ls_parse_seconds(const char *option, const char *value, double *seconds, GError **error);
