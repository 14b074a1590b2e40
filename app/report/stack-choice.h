/* Chooses the stacks that a report lists in full. A desktop program has a hundred thousand stacks of
 * a hundred frames, which would come to gigabytes. */
#pragma once

#include "analysis/measure.h"

/* How many frames the stacks of one process may have in all: its share of the run's. */
guint ls_count_listed_frames(const LsSnapshot *snapshot);

/* FALSE for a system tool in a search for leaks. */
gboolean ls_has_listed_stacks(const LsSnapshot *snapshot, const LsProcess *process);

/* A flag for each stack of the process, to be freed with g_free(). All are set unless their frames pass the
 * limit; then those with the largest share of any counter are. */
guint8 *ls_choose_stacks(const LsProcess *process, LsMeasure measure, guint most_frames);
