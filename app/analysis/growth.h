/* Follows the held bytes of each stack from check to check, and finds those that keep rising. Its memory
 * follows the number of stacks, never that of checks. One tracker serves one process, from one thread at a
 * time.
 *
 * After each check: add_check(); mark() if the user asked; if has_growth(), attribute() and search for
 * holders; and after any search for holders, keep_holders(). */
#pragma once

#include "analysis/gains.h"

enum { LS_MAX_GROWING_STACKS = 16384, LS_MAX_GROWTH_POINTS = 32 };

typedef struct LsGrowthTracker LsGrowthTracker;

LsGrowthTracker *ls_growth_tracker_new(void);
void ls_growth_tracker_free(LsGrowthTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsGrowthTracker, ls_growth_tracker_free)

/* `verdicts` is from ls_mark_and_sweep(). Reachable and possibly lost blocks count as held. `allocations`
 * is how many the process has ever made. */
void ls_growth_tracker_add_check(LsGrowthTracker *tracker, double time, guint64 allocations,
                                 const LsGraph *graph, const guint8 *verdicts);

/* Makes the check just added the start. From then on, all that is larger than it was then is listed. */
void ls_growth_tracker_mark(LsGrowthTracker *tracker);

/* Whether anything is growing, as of the check just added. */
gboolean ls_growth_tracker_has_growth(const LsGrowthTracker *tracker);

/* Finds the owners among the growing stacks. Without it, each is a finding of its own. */
void ls_growth_tracker_attribute(LsGrowthTracker *tracker, const LsGainEvidence *evidence);

/* Remembers who holds the growing stacks, for a later check may come after the program has freed them. */
void ls_growth_tracker_keep_holders(LsGrowthTracker *tracker, const LsCheck *check);

/* An array of LsGrowth, in their rank. `last` is the check just added, or NULL if there is none. If the
 * process was ending then, what was growing until the check before is listed too. */
GArray *ls_growth_tracker_list(const LsGrowthTracker *tracker, const LsCheck *last);
