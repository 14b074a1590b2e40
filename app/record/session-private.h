/* What the session's files share. */
#pragma once

#include "record/attach/attachment.h"
#include "record/launcher.h"
#include "record/listener.h"
#include "record/recorder.h"
#include "record/session.h"

/* Kept free for checks, modules and greetings. Each recorded process takes two more. */
enum { LS_SPARE_DESCRIPTORS = 12 };

/* A process that has not ended. */
typedef struct {
    LsSession *session;
    int pid;
    int pidfd;
    GSource *watch;
    LsRecorder *recorder; /* of its latest image */
    gboolean has_greeted;
    gboolean is_detached; /* by the user */
} LsLiveProcess;

struct _LsSession {
    GObject parent_instance;
    LsRun run;
    LsLauncher *launcher; /* NULL if the main process was started elsewhere */
    gboolean is_attached; /* to that process */
    int main_pid;
    gint64 started;
    char *directory;
    GMainContext *owners_context;
    GWeakRef *self; /* counted, as signals on their way may outlive the session */

    /* Of the session's thread alone. */
    GMainContext *context;
    GThread *thread;
    gint is_closing;
    LsListener *listener;           /* NULL if no process may connect */
    LsAttachment *attachment;       /* until the helper has been taken off again */
    LsLinkedAllocators *allocators; /* what it has found outlives the recorders */
    guint32 last_id;
    GHashTable *missed;       /* a set of the paths that are listed as unreachable */
    char *main_executable;    /* before any exec */
    gboolean has_descendants; /* that the supervisor still waits for */
    GSource *grace;
    GThread *scheduled_check;
    gint is_checking;

    GPtrArray *inquiries; /* that were served while it ran; under the run's `turn_lock` */

    GMutex lock;
    GPtrArray *recorders; /* by id */
    GHashTable *live; /* pid to LsLiveProcess. Only the session's thread changes it, and reads it unlocked. */
    GPtrArray *unfinished; /* of those recorders */
    gboolean is_finished;
    int exit_status;
};

/* To set a session up, give it a supervisor, add the main process, and begin following. */
LsSession *ls_session_new(const LsRunOptions *options, GError **error);
void ls_session_add_main(LsSession *session, int pid, int parent_pid);
void ls_session_begin_following(LsSession *session);

/* Joins the session's thread, and leaves every process unrecorded. */
void ls_session_end_following(LsSession *session);

/* On any thread. A callback or a signal follows in its own context. */
void ls_post(GMainContext *context, GSourceFunc callback, gpointer data, GDestroyNotify free_data);
void ls_session_emit(LsSession *session, const char *signal);
gboolean ls_session_selects(LsRecorder *recorder, guint32 process_id);
void ls_session_on_recorder_news(LsRecorder *recorder, LsRecorderNews news, gpointer session);

/* Returns a reference. */
LsRecorder *ls_session_find_recorder(LsSession *session, guint32 process_id, GError **error);

/* References to the recorders that have not finished: all, or the one with that id. */
GPtrArray *ls_session_list_unfinished(LsSession *session, guint32 process_id);

/* The rest is for the session's thread. */
GSource *ls_session_add_source(const LsSession *session, GSource *source, GSourceFunc callback,
                               gpointer data);
gboolean ls_session_answer_greeting(int pid, const LsGreeting *greeting, int *file, gpointer data);
void ls_session_list_missed(LsSession *session);
LsLiveProcess *ls_session_find_live(const LsSession *session, int pid);
LsLiveProcess *ls_session_add_live(LsSession *session, int pid);
void ls_session_end_live(LsLiveProcess *process, LsProcessState state, int status);
void ls_live_process_free(gpointer data);
void ls_session_add_recorder(LsSession *session, LsRecorder *recorder);
void ls_session_add_unrecorded(LsSession *session, LsProcessStatus identity, const char *path,
                               const char *problem);
void ls_session_detach_all(LsSession *session);
void ls_session_consider_finishing(LsSession *session);
