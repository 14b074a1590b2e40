/* What session.c, which serves the front ends, shares with session-processes.c, which follows the processes
 * on the session's own thread. */
#pragma once

#include "record/listener.h"
#include "record/recorder.h"
#include "record/session.h"

typedef enum {
    LS_SESSION_PROCESSES_CHANGED,
    LS_SESSION_CHECKED,
    LS_SESSION_PROGRAM_ENDED,
    LS_SESSION_FINISHED,
    LS_N_SESSION_SIGNALS,
} LsSessionSignal;

/* A process that has not ended. */
typedef struct {
    LsSession *session;
    int pid;
    int pidfd;
    GSource *watch;
    LsRecorder *recorder; /* of its latest image */
    gboolean has_greeted;
    gboolean is_let_go; /* by the user */
} LsLiveProcess;

struct _LsSession {
    GObject parent_instance;
    LsRun run;
    gint64 started;
    char *directory;
    GMainContext *owners_context;
    GWeakRef *self; /* counted, as signals on their way may outlive the session */

    /* Of the session's thread alone. */
    GMainContext *context;
    GThread *thread;
    gint is_closing;
    LsListener *listener;
    guint32 last_id;
    char *launched; /* the executable of the first process */
    gboolean has_descendants;
    GSource *grace;
    GThread *scheduled_check;
    gint is_checking;

    GMutex lock;
    GPtrArray *recorders;   /* by id */
    GHashTable *live;       /* pid to LsLiveProcess */
    GHashTable *unfinished; /* a set of recorders */
    gboolean is_finished;
    int exit_status;
};

/* On any thread. The signal follows in the owner's context. */
void ls_session_emit(LsSession *session, LsSessionSignal signal, guint32 process_id);

/* References to the recorders that have not finished: all, or the one with that id. */
GPtrArray *ls_session_list_unfinished(LsSession *session, guint32 process_id);

/* Adds the launched process, and starts the session's thread. */
void ls_session_begin_following(LsSession *session);

/* Joins that thread, and leaves every process unrecorded. */
void ls_session_end_following(LsSession *session);
