/* Decides which blocks of one check are suppressed, and why: by a rule, or because they are not the user's.
 */
#pragma once

#include "graph/marker.h"
#include "suppress/process-rules.h"
#include "symbols/symbolizer.h"

typedef struct {
    LsSuppressions *suppressions; /* the run's, or NULL */
    LsProcessRules *rules;
    LsSymbolizer *symbolizer; /* asked for names only if a block is not reachable */
    const GArray *stacks;     /* LsStackNode */
    gboolean has_own_code;    /* some stack has a frame of the user's */
} LsLeakFilterInput;

typedef struct LsLeakFilter LsLeakFilter;

/* What `input` points to must outlive the filter. */
LsLeakFilter *ls_leak_filter_new(const LsLeakFilterInput *input);
void ls_leak_filter_free(LsLeakFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsLeakFilter, ls_leak_filter_free)

/* An LsSuppressFunc, whose data is the filter. */
const char *ls_leak_filter_match(const LsSuspect *suspect, gpointer filter);

/* After the marking: names the unloaded modules that held leaks, and the rules that could not be read. */
void ls_leak_filter_annotate(LsLeakFilter *filter, LsCheck *check);

/* For LsMarkRules, likewise. */
LsMaker ls_leak_filter_find_maker(LsStackId stack, gpointer filter);
