/* A process's timeline as bands that stack up to its total, and the blocks left from a span of it. */
#pragma once

#include "analysis/functions.h"
#include "analysis/measure.h"

enum { LS_MAX_SITE_BANDS = 7 };

typedef struct {
    const LsFrame *site; /* NULL in the band of all other sites, and in resident parts */
    guint64 key;         /* the same in every snapshot; 0 for all other sites */
    guint64 *bytes;      /* at each point of the timeline */
} LsBand;

/* The line that a point's share belongs to. NULL if the share is unused, or if its function has been skipped
 * since the run: how much each caller had is not known. */
const LsFrame *ls_share_site(const LsFunctions *functions, const LsProcess *process,
                             const LsStackBytes *share);

/* LsBand, from the bottom up: the lines of code that held most over time, and then one for all others. Where
 * a line has no share in a point, only its blocks that are still live are known; the rest counts among the
 * others. */
GArray *ls_bands_by_site(const LsFunctions *functions, const LsProcess *process);

/* An LsBand for each LsResidentPart. A point without a measurement repeats the one before. */
GArray *ls_bands_by_resident_part(const LsProcess *process);

/* The index of the point that is nearest to `time`. The timeline is not empty. */
guint ls_timeline_nearest(const GArray *timeline, double time);

/* An LsStackCost of live bytes for each cohort that was allocated in the span, whose ends move to the nearest
 * points. Its tag is its stack. `sum` gets their total. */
GArray *ls_cohort_costs(const LsProcess *process, double from, double to, LsAmount *sum);
