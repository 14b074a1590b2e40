/* The comparison of two runs, in the manner of the text report. */
#pragma once

#include "analysis/diff.h"

#include <stdio.h>

/* Flushes the stream, and leaves it open. */
gboolean ls_diff_write_text(const LsDiff *diff, FILE *stream, GError **error);
