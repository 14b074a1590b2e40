/* A process's memory over time, in fixed space: when it is full, neighbouring points merge and keep their
 * peak. One thread at a time may use it. */
#pragma once

#include "snapshot/snapshot.h"

enum { LS_TIMELINE_MAX_POINTS = 1024, LS_TIMELINE_MAX_CHECK_MARKS = 256 };

typedef struct LsTimeline LsTimeline;

LsTimeline *ls_timeline_new(void);
void ls_timeline_free(LsTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsTimeline, ls_timeline_free)

/* Points come in the order of their times. The first and the latest are always kept as they are. */
void ls_timeline_add(LsTimeline *timeline, const LsTimelinePoint *point);

/* LsTimelinePoint, for whoever fills in their shares. */
GArray *ls_timeline_get_points(LsTimeline *timeline);

/* The seconds to leave before the next point: a few milliseconds at first, and at most one second. */
double ls_timeline_interval(const LsTimeline *timeline);

void ls_timeline_add_check(LsTimeline *timeline, const LsCheckMark *mark);

/* Replaces the process's `timeline` and `check_marks`. */
void ls_timeline_export(const LsTimeline *timeline, LsProcess *process);
