/* A session's own thread, and its timers. */
#include "record/session-private.h"

enum { HEARTBEAT_MS = 100 };

static gpointer check_all(gpointer data)
{
    LsSession *session = data;
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(session, LS_ALL_PROCESSES);
    for (guint i = 0; i < recorders->len; i++) {
        LsRecorder *recorder = g_ptr_array_index(recorders, i);
        /* A check would let a block that is being followed out of sight. */
        if (!ls_recorder_get_status(recorder).bystander && !ls_recorder_is_traced(recorder))
            ls_recorder_check(recorder, LS_TRIGGER_SCHEDULE, 0);
    }
    g_atomic_int_set(&session->is_checking, FALSE);
    return NULL;
}

static gboolean on_schedule(gpointer data)
{
    LsSession *session = data;
    if (g_atomic_int_compare_and_exchange(&session->is_checking, FALSE, TRUE)) {
        g_clear_pointer(&session->scheduled_check, g_thread_join);
        session->scheduled_check = g_thread_new("schedule", check_all, session);
    }
    return G_SOURCE_CONTINUE;
}

static gboolean on_heartbeat(gpointer data)
{
    ls_supervisor_keep_running(((LsSession *)data)->run.supervisor);
    ls_session_list_missed(data);
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(data, LS_ALL_PROCESSES);
    for (guint i = 0; i < recorders->len; i++)
        ls_recorder_beat(g_ptr_array_index(recorders, i));
    return G_SOURCE_CONTINUE;
}

static gpointer follow(gpointer data)
{
    LsSession *session = data;
    while (!g_atomic_int_get(&session->is_closing))
        g_main_context_iteration(session->context, TRUE);
    ls_session_detach_all(session);
    g_clear_pointer(&session->scheduled_check, g_thread_join);
    return NULL;
}

void ls_session_begin_following(LsSession *session)
{
    const LsRunOptions *options = session->run.options;
    ls_session_add_source(session, g_timeout_source_new(HEARTBEAT_MS), on_heartbeat, session);
    if (options->check_every > 0 && options->leak_check)
        ls_session_add_source(session,
                              g_timeout_source_new((guint)CLAMP(options->check_every * 1000, 1, G_MAXINT)),
                              on_schedule, session);
    /* The first check finds the older blocks. */
    if (session->is_attached && options->leak_check)
        on_schedule(session);
    session->thread = g_thread_new("session", follow, session);
}

void ls_session_end_following(LsSession *session)
{
    g_atomic_int_set(&session->is_closing, TRUE);
    g_main_context_wakeup(session->context);
    g_thread_join(session->thread);
    for (guint i = 0; i < session->recorders->len; i++)
        ls_recorder_join(g_ptr_array_index(session->recorders, i));
}
