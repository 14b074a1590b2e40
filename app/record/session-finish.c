/* Decides when the run is over. */
#include "record/session-private.h"

/* Once only system tools are left, the time in which one of them may still start a program of the user's. */
enum { GRACE_MS = 1500 };

void ls_session_detach_all(LsSession *session)
{
    ls_session_list_missed(session);
    g_clear_pointer(&session->listener, ls_listener_free);
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(session, LS_ALL_PROCESSES);
    for (guint i = 0; i < recorders->len; i++)
        ls_recorder_end(g_ptr_array_index(recorders, i), LS_PROCESS_DETACHED, 0);
}

/* A tool that lingers, such as an agent or a bus, must not keep the run open for ever. */
static gboolean on_grace_over(gpointer data)
{
    LsSession *session = data;
    session->grace = NULL;
    session->has_descendants = FALSE;
    ls_session_detach_all(session);
    ls_session_consider_finishing(session);
    return G_SOURCE_REMOVE;
}

void ls_session_consider_finishing(LsSession *session)
{
    ls_session_list_missed(session);
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(session, LS_ALL_PROCESSES);
    const LsLiveProcess *program = ls_session_find_live(session, session->main_pid);
    if (session->is_finished || (program && !program->is_detached))
        return;
    for (guint i = 0; i < recorders->len; i++) {
        if (!ls_recorder_get_status(g_ptr_array_index(recorders, i)).bystander)
            return;
    }
    guint grace_ms = session->run.options->follow_fork ? GRACE_MS : 0;
    if (session->has_descendants && !session->grace)
        session->grace =
            ls_session_add_source(session, g_timeout_source_new(grace_ms), on_grace_over, session);
    if (session->has_descendants || recorders->len)
        return;
    g_clear_pointer(&session->listener, ls_listener_free);
    g_atomic_int_set(&session->is_finished, TRUE);
    ls_session_emit(session, "finished");
}

typedef struct {
    LsSession *session;
    LsRecorder *recorder;
} Finish;

static gboolean on_recorder_finished(gpointer data)
{
    LsSession *session = ((Finish *)data)->session;
    LsRecorder *recorder = ((Finish *)data)->recorder;
    LsProcessStatus status = ls_recorder_get_status(recorder);
    /* A child that was forked only to call exec is not worth a row of its own. */
    gboolean is_noise = status.forked && status.state == LS_PROCESS_REPLACED && !status.lost_bytes &&
                        !ls_recorder_is_in_doubt(recorder);
    g_mutex_lock(&session->lock);
    g_ptr_array_remove_fast(session->unfinished, recorder);
    if (is_noise)
        g_ptr_array_remove(session->recorders, recorder);
    LsLiveProcess *process = session->is_attached ? ls_session_find_live(session, status.pid) : NULL;
    if (process)
        process->is_detached = TRUE;
    g_mutex_unlock(&session->lock);
    g_clear_pointer(&session->attachment, ls_attachment_free);
    ls_session_consider_finishing(session);
    return G_SOURCE_REMOVE;
}

void ls_session_on_recorder_news(LsRecorder *recorder, LsRecorderNews news, gpointer session)
{
    if (news == LS_RECORDER_CHECKED)
        ls_session_emit(session, "checked");
    else
        ls_post(((LsSession *)session)->context, on_recorder_finished,
                g_memdup2(&(Finish){session, recorder}, sizeof(Finish)), g_free);
}
