/* Compares two runs. Sites are matched by the names of their functions, so they survive address
 * randomisation, a rebuild and shifted lines. All processes of a run count together, apart from bystanders.
 */
#pragma once

#include "analysis/outcome.h"

typedef enum {
    LS_CHANGE_NEW,
    LS_CHANGE_GROWN,
    LS_CHANGE_SHRUNK,
    LS_CHANGE_FIXED,
    LS_CHANGE_SAME,
    LS_N_CHANGES,
} LsChange;

/* What one run did at a site, or in all. */
typedef struct {
    LsAmount lost; /* by each process's last check, indirect blocks included */
    guint64 peak_bytes;
    guint64 allocations;
    guint64 allocated_bytes;
} LsDiffSide;

typedef struct {
    const char *function; /* of the site: raw bytes, never NULL */
    LsChange change;      /* of what is lost; LS_CHANGE_SAME in `sites` */
    LsDiffSide before, after;

    /* Its largest stack: in the new run, or in the old one if the new one has none. */
    const LsSnapshot *snapshot;
    const LsProcess *process;
    LsStackId stack;
    const LsFrame *site;
    LsVerdict verdict;       /* lost or possible, in those lists */
    const LsGrowth *finding; /* of that stack, in `growth` */
} LsDiffEntry;

typedef struct {
    const char *name; /* raw bytes */
    LsAmount before, after;
} LsDiffType;

typedef struct {
    LsSnapshot *old_run, *new_run;
    LsDiffSide before, after;
    gboolean old_checked, new_checked; /* every process that counts has a complete last check */

    /* LsDiffEntry with only `lost` set, one for each path of the user's own functions that lost memory in
     * either run; by change, and then by the largest difference. Unless `new_checked`, none is fixed or
     * shrunk. */
    GArray *leaks;
    guint n_leaks[LS_N_CHANGES];

    /* Likewise, but only those that are new or have grown. `lost` is what is possibly lost, or was gained. */
    GArray *possible, *growth;

    /* LsDiffEntry without `lost`, one for each site's function whose counters differ; by the largest
     * difference at the peak, and then in allocations. */
    GArray *sites;

    /* LsDiffType, for each known type whose live blocks differ at the last checks; by the largest difference
     * in bytes. Empty unless `has_types`. */
    GArray *types;
    gboolean has_types;

    GStringChunk *names;
} LsDiff;

/* Keeps a reference to both. Slow for large runs, and safe on any thread. Fails if either is a time profile.
 */
LsDiff *ls_diff_new(LsSnapshot *old_run, LsSnapshot *new_run, GError **error);
void ls_diff_free(LsDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsDiff, ls_diff_free)

/* Whether a leak is new or has grown, or else something that `fail_on` names. */
gboolean ls_diff_is_worse(const LsDiff *diff, LsFailOn fail_on);

/* One translated sentence. */
char *ls_diff_summary(const LsDiff *diff);

/* Translated: "New", "Grown" and so on. */
const char *ls_change_name(LsChange change);
