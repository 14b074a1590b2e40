/* A process's memory over time, in fixed space: when it is full, neighbouring points merge and keep their
 * peak. One thread at a time may use it. */
#pragma once

#include "heap/counters.h"

enum { LS_TIMELINE_TOP = 8 };

/* What a line of code held, through all the stacks that are blamed on it. `stack` is one of them, and ends at
 * that line; its callers stand for nothing. */
typedef struct {
    guint64 bytes; /* 0 in an unused entry */
    LsStackId stack;
} LsStackBytes;

typedef struct {
    double time;
    guint64 live_bytes;
    guint64 peak_bytes;                /* the most since the point before */
    LsStackBytes top[LS_TIMELINE_TOP]; /* the largest shares of live_bytes, largest first */
    LsResident resident;
} LsTimelinePoint;

typedef struct {
    double time;
    guint64 lost_bytes; /* indirect ones included */
} LsCheckMark;

enum { LS_TIMELINE_MAX_POINTS = 1024, LS_TIMELINE_MAX_CHECK_MARKS = 256, LS_KEPT_CHECKS = 16 };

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

/* Replaces the contents of these arrays of LsTimelinePoint and LsCheckMark. */
void ls_timeline_export(const LsTimeline *timeline, GArray *points, GArray *marks);
