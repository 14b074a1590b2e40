/* What the parts of a recorder share. Each calls only those above it:
 *
 *   recorder.c           its state, and what other threads ask of it
 *   recorder-forks.c     a child's claims on its parent
 *   recorder-requests.c  checks, and the answers to the program's requests
 *   recorder-thread.c    the thread that leads it through its phases */
#pragma once

#include "record/follower.h"
#include "record/recorder.h"

/* A task is the work of another thread that calls the reader, such as a check or a snapshot. */
typedef enum {
    LS_PHASE_WAITING, /* for the helper's greeting; there is no reader yet */
    LS_PHASE_RECORDING,
    LS_PHASE_ENDING,   /* the reader stays until no task is left, and no check begins */
    LS_PHASE_CLOSING,  /* no task begins; the final snapshot is being made */
    LS_PHASE_FINISHED, /* and the session has been told */
} LsPhase;

struct LsRecorder {
    LsRun *run;
    char **command;
    char *executable;
    LsProcessRules *rules;
    LsChecker *checker;
    LsForks *forks;
    LsRecorder *parent;    /* of a forked child, until it has finished; or NULL */
    guint32 declined_fork; /* its number, until the parent has been told */
    gint expects_silent_exec;

    GMutex lock; /* never held for long */
    GCond changed;
    LsPhase phase;
    LsReader *reader;
    LsFollower *follower; /* along with the reader */
    guint n_tasks;
    LsProcessStatus status; /* but for the counters of the reader and the checker */
    LsProcessState end_state;
    int end_status;
    char *problem;
    LsProcess *final;

    GPtrArray *final_stack_bytes; /* until the first snapshot fills the shares of `final` */
    gsize final_has_shares;
};

#define LS_LOCK_UNTIL_RETURN(recorder)                                                                       \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(recorder)->lock)

/* Returns FALSE unless the phase is from LS_PHASE_RECORDING up to `last`. */
gboolean ls_recorder_begin_task(LsRecorder *recorder, LsPhase last);
void ls_recorder_end_task(LsRecorder *recorder);

/* Returns what ls_shares_fill() needs, or NULL if there is no reader. */
GPtrArray *ls_recorder_fill_process(LsRecorder *recorder, LsReader *reader, gboolean is_final,
                                    LsProcess *process);

/* Returns FALSE if the recording has not begun. */
gboolean ls_recorder_wait_for_final(LsRecorder *recorder);

/* An LsClaimFork, whose data is the child's recorder. */
LsFork *ls_recorder_claim_fork(gpointer data, const LsStreamPreview *preview, gboolean has_ended);

/* Tells the parent, if there is one, of a fork that was not claimed, and lets go of it. */
void ls_recorder_leave_parent(LsRecorder *recorder);

/* On the reader's thread: answers the requests that have come, or starts tasks that will. */
void ls_recorder_take_requests(LsRecorder *recorder, LsRecording *recording);
