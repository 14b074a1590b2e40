/* A process's memory over time, in fixed space: when it is full, neighbouring points merge and keep their
 * peak. One thread at a time may use it. */
#pragma once

#include "heap/counters.h"

enum { LS_TIMELINE_TOP = 8, LS_TIMELINE_STACKS = 512 };

typedef struct {
    guint64 bytes; /* 0 in an unused entry */
    LsStackId stack;
} LsStackBytes;

typedef struct {
    double time;
    guint64 live_bytes;
    guint64 peak_bytes; /* the most since the point before */
    /* The lines of code that held the most, largest first, each through all the stacks that are blamed on it.
     * `stack` is one of those, and ends at that line. */
    LsStackBytes top[LS_TIMELINE_TOP];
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

/* Points come in the order of their times. The first and the latest are always kept as they are. In place of
 * its `top`, which needs names, it keeps what the stacks of these LsBucket hold. */
void ls_timeline_add(LsTimeline *timeline, const LsTimelinePoint *point, const GArray *buckets);

/* The seconds to leave before the next point: a few milliseconds at first, and at most one second unless
 * there are millions of buckets. */
double ls_timeline_interval(const LsTimeline *timeline);

/* Appends its points to `points`. Returns an array of LsStackBytes for each. Up to LS_TIMELINE_STACKS, those
 * are exact. Beyond, the large ones still are, and a sample of the others stands for them all. */
GPtrArray *ls_timeline_export(const LsTimeline *timeline, GArray *points);

/* Adds to an array of LsCheckMark, which it keeps within LS_TIMELINE_MAX_CHECK_MARKS. */
void ls_check_marks_add(GArray *marks, LsCheckMark mark);
