#include "background.h"

typedef struct {
    void (*work)(gpointer data);
    void (*done)(gpointer data);
    gpointer data;
} Call;

static void run(GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
    const Call *call = data;
    call->work(call->data);
    g_task_return_boolean(task, TRUE);
}

static void finish(GObject *source, GAsyncResult *result, gpointer application)
{
    const Call *call = g_task_get_task_data(G_TASK(result));
    if (call->done)
        call->done(call->data);
    if (application)
        g_application_release(application);
}

void ls_in_background(void (*work)(gpointer data), void (*done)(gpointer data), gpointer data)
{
    GApplication *application = g_application_get_default();
    if (application)
        g_application_hold(application);
    Call call = {work, done, data};
    g_autoptr(GTask) task = g_task_new(NULL, NULL, finish, application);
    g_task_set_task_data(task, g_memdup2(&call, sizeof call), g_free);
    g_task_run_in_thread(task, run);
}

/* The reference is dropped here too, as the last one frees every table of the run. */
static void stop_session(gpointer session)
{
    ls_session_stop(session, LS_ALL_PROCESSES);
    g_object_unref(session);
}

void ls_stop_in_background(LsSession *session)
{
    ls_in_background(stop_session, NULL, session);
}
