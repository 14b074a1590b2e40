/* Lets `leakscope-cli check`, `mark` and `explain` reach the Leakscope that started a program. Each side
 * makes sure that the other belongs to the same user. */
#pragma once

#include "record/session.h"

typedef struct LsControl LsControl;

/* Serves requests, on a thread of its own, until it is freed. A process has at most one. */
LsControl *ls_control_new(GError **error);
void ls_control_free(LsControl *control);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsControl, ls_control_free)

/* Requests wait for the first session, unless this is called before. */
void ls_control_serve(LsControl *control);

/* The reference is weak: a session is served for as long as it exists. */
void ls_control_add_session(LsControl *control, LsSession *session);

typedef enum {
    LS_CONTROL_CHECK,
    LS_CONTROL_FIND_HOLDERS,
    LS_CONTROL_MARK,
    LS_CONTROL_EXPLAIN,
    LS_CONTROL_WITH_CONTENTS = 1 << 8, /* a flag for either of the first two */
} LsControlRequest;

/* Blocks. Has the process checked now, and returns a snapshot of it alone. The id of a Leakscope itself
 * stands for all the processes of its latest run. */
LsSnapshot *ls_control_request(int pid, LsControlRequest kind, GError **error);

typedef struct {
    void (*began)(gpointer data); /* called, in the same thread, once the process is being watched */
    gpointer data;
    GCancellable *cancellable;
} LsControlWait;

/* Blocks. The same for LS_CONTROL_EXPLAIN, which makes no check, but waits for the subjects of the last one
 * to happen again. Cancelling is no error, and gives what is known. */
LsSnapshot *ls_control_explain(int pid, const LsControlWait *wait, GError **error);
