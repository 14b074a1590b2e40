/* Chooses the stacks that a report lists in full. A desktop program has a hundred thousand stacks of
 * a hundred frames, which would come to gigabytes. */
#pragma once

#include "analysis/measure.h"

enum { LS_MOST_LISTED_FRAMES = 500000 };

/* A flag for each stack of the process, to be freed with g_free(). All are set unless their frames pass the
 * limit; then those with the largest share of any counter are. */
guint8 *ls_choose_stacks(const LsProcess *process, LsMeasure measure);
