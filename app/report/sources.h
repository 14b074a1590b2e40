/* The source files that a report quotes, each read once. */
#pragma once

#include "report/writers.h"

typedef struct {
    char **lines;
    guint n_lines;
    gint64 modified; /* seconds since the epoch */
} LsSource;

/* The file that has the frame's line; NULL if it cannot be shown. */
const LsSource *ls_report_find_source(const LsReport *report, const LsFrame *frame);

/* Whether its lines may have moved since the frame's module was built. */
gboolean ls_source_is_newer(const LsSource *source, const LsModule *module);

/* Safe text, without tabs. `number` counts from 1. */
char *ls_source_format_line(const LsSource *source, guint number);

/* For LsReport's `sources`. */
GHashTable *ls_sources_new(void);
