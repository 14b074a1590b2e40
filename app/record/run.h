/* What all recorders of a session share. It outlives them. */
#pragma once

#include "process/supervisor.h"
#include "record/early-naming.h"
#include "record/run-options.h"

typedef struct LsRecorder LsRecorder;

typedef enum { LS_RECORDER_CHECKED, LS_RECORDER_FINISHED } LsRecorderNews;

enum { LS_CHECK_LINKED = 1300, LS_CHECK_MARKED = 1600, LS_CHECK_DONE = 2000 };

typedef struct {
    LsRunOptions *options;
    LsSymbolizer *symbolizer;
    LsEarlyNaming *naming;
    LsSupervisor *supervisor;
    gint64 start; /* by g_get_monotonic_time() */
    gint paused;
    gint n_recording;   /* processes */
    gint has_subreaper; /* a process has asked to adopt orphans */
    gint checks_running;
    gint check_progress; /* up to 1000 while it reads, and LS_CHECK_DONE at its end */

    GMutex turn_lock; /* for the next three, and for the followers' own state */
    GCond turn_changed;
    LsInquiry *inquiry; /* that is being served, or NULL */
    guint32 n_inquiries;
    struct LsFollower *follower; /* that has the turn to trace, or NULL */

    /* Called on any thread. */
    void (*tell)(LsRecorder *recorder, LsRecorderNews news, gpointer data);
    gpointer data;
} LsRun;

static inline gboolean ls_run_has_inquiry(LsRun *run)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->turn_lock);
    return run->inquiry || run->follower;
}

/* Seconds since the run began. */
static inline double ls_run_now(const LsRun *run)
{
    return (double)(g_get_monotonic_time() - run->start) / G_USEC_PER_SEC;
}
