/* What the recorder's files share. Locks are taken in the order below. */
#pragma once

#include "analysis/growth.h"
#include "analysis/share-ledger.h"
#include "heap/timeline.h"
#include "record/recorder.h"
#include "record/stream.h"
#include "scan/scan.h"
#include "snapshot/heap-export.h"

struct LsRecorder {
    LsRun *run;
    char **command;
    char *executable;
    char *lost_program;
    gint expects_silent_exec;

    GMutex check_lock; /* one check at a time */
    LsGrowthTracker *growth_tracker;
    LsScan *last_scan; /* with `keep_graph` */

    GMutex turnstile; /* lets others in between the reader's rounds */
    GMutex model_lock;
    LsStream *stream; /* NULL before and after the recording; changing it takes `state_lock` too */
    LsTimeline *timeline;
    LsShareLedger *shares; /* outlives the recording while points await names */
    LsResident resident;
    guint32 threads_live;
    double next_point, next_survey;
    GArray *last_accesses; /* LsAccess, as they were when the process said that it would end; or NULL */

    GMutex state_lock;
    GCond state_changed;
    LsProcessStatus status;
    char *problem;
    GPtrArray *checks;
    GArray *growth;
    gboolean is_ending;
    LsProcessState end_state;
    int end_status;
    gint n_tasks; /* checks and answers in progress */
    gboolean is_done;
    LsProcess *final;
};

/* Returns FALSE, with nothing locked, if there is no stream. */
gboolean ls_recorder_lock_model(LsRecorder *recorder);
void ls_recorder_unlock_model(LsRecorder *recorder);

/* With the model locked: reads the events so far. Returns FALSE if there were none. */
gboolean ls_recorder_catch_up(LsRecorder *recorder);

/* With the model locked: measures the resident memory and counts the threads. */
void ls_recorder_survey(LsRecorder *recorder);

/* These also need the model locked. */
LsHeap *ls_recorder_heap(const LsRecorder *recorder);
void ls_recorder_add_point(LsRecorder *recorder);
void ls_recorder_export_model(LsRecorder *recorder, gboolean is_final, LsProcess *process);

/* With `state_lock` held: copies what that guards. */
void ls_recorder_describe(const LsRecorder *recorder, LsProcess *process);

/* The recorder does not finish between these two. Returns FALSE if it is ending already. */
gboolean ls_recorder_begin_task(LsRecorder *recorder);
void ls_recorder_end_task(LsRecorder *recorder);

/* Blocks, within a task. `request` may be NULL; one that tells of the process's end is answered as soon as
 * the process has been read. Returns NULL if no check was made. */
LsCheck *ls_recorder_make_check(LsRecorder *recorder, LsTrigger trigger, LsCheckFlags flags,
                                const LsRequest *request);

/* Blocks, and answers the request. */
void ls_recorder_serve(LsRecorder *recorder, const LsRequest *request);

/* The process is about to end, and takes its access counters with it. */
void ls_recorder_keep_accesses(LsRecorder *recorder);

/* With the model locked: these do for samples and accesses what the heap's functions do for the rest. */
void ls_recorder_export_profile(LsRecorder *recorder, gboolean is_final, LsProcess *process);
void ls_recorder_reset_profile(LsRecorder *recorder);
