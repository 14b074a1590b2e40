/* Keeps the list of a session's processes, and tells the owner of changes. */
#include "record/session-private.h"

#include "base/error.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <sys/syscall.h>

GSource *ls_session_add_source(const LsSession *session, GSource *source, GSourceFunc callback, gpointer data)
{
    g_source_set_callback(source, callback, data, NULL);
    g_source_attach(source, session->context);
    g_source_unref(source);
    return source;
}

typedef struct {
    GWeakRef *session;
    const char *signal;
} Emission;

static gboolean emit_now(gpointer data)
{
    const Emission *emission = data;
    g_autoptr(LsSession) session = g_weak_ref_get(emission->session);
    if (session)
        g_signal_emit_by_name(session, emission->signal);
    return G_SOURCE_REMOVE;
}

static void free_emission(gpointer data)
{
    g_atomic_rc_box_release_full(((Emission *)data)->session, (GDestroyNotify)g_weak_ref_clear);
    g_free(data);
}

void ls_post(GMainContext *context, GSourceFunc callback, gpointer data, GDestroyNotify free_data)
{
    g_autoptr(GSource) idle = g_idle_source_new();
    g_source_set_priority(idle, G_PRIORITY_DEFAULT);
    g_source_set_callback(idle, callback, data, free_data);
    g_source_attach(idle, context);
}

void ls_session_emit(LsSession *session, const char *signal)
{
    Emission emission = {g_atomic_rc_box_acquire(session->self), signal};
    ls_post(session->owners_context, emit_now, g_memdup2(&emission, sizeof emission), free_emission);
}

gboolean ls_session_selects(LsRecorder *recorder, guint32 process_id)
{
    return process_id == LS_ALL_PROCESSES || ls_recorder_get_status(recorder).id == process_id;
}

GPtrArray *ls_session_list_unfinished(LsSession *session, guint32 process_id)
{
    GPtrArray *recorders = g_ptr_array_new_with_free_func((GDestroyNotify)ls_recorder_unref);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    for (guint i = 0; i < session->unfinished->len; i++) {
        LsRecorder *recorder = g_ptr_array_index(session->unfinished, i);
        if (ls_session_selects(recorder, process_id))
            g_ptr_array_add(recorders, ls_recorder_ref(recorder));
    }
    return recorders;
}

LsRecorder *ls_session_find_recorder(LsSession *session, guint32 process_id, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    /* Ids ascend from 1 with few gaps, so its index is just below its id. */
    for (guint i = MIN(process_id, session->recorders->len); i-- > 0;) {
        if (ls_session_selects(g_ptr_array_index(session->recorders, i), process_id))
            return ls_recorder_ref(g_ptr_array_index(session->recorders, i));
    }
    g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, _("There is no such process in this run."));
    return NULL;
}

LsLiveProcess *ls_session_find_live(const LsSession *session, int pid)
{
    return g_hash_table_lookup(session->live, GINT_TO_POINTER(pid));
}

void ls_live_process_free(gpointer data)
{
    LsLiveProcess *process = data;
    if (process->watch)
        g_source_destroy(process->watch);
    if (process->pidfd >= 0)
        close(process->pidfd);
    g_clear_pointer(&process->recorder, ls_recorder_unref);
    g_free(process);
}

void ls_session_end_live(LsLiveProcess *process, LsProcessState state, int status)
{
    LsSession *session = process->session;
    if (!process->has_greeted)
        ls_recorder_set_problem(
            process->recorder,
            _("The program ended before Leakscope’s helper could start in it. See whether it "
              "starts without Leakscope, and whether it is linked against glibc."));
    ls_recorder_end(process->recorder, state, status);
    if (process->pid == session->main_pid) {
        g_atomic_int_set(&session->exit_status, state == LS_PROCESS_KILLED ? 128 + status : MAX(status, 0));
        ls_session_emit(session, "program-ended");
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    g_hash_table_remove(session->live, GINT_TO_POINTER(process->pid));
}

static gboolean on_process_gone(int pidfd, GIOCondition condition, gpointer data)
{
    ls_session_end_live(data, LS_PROCESS_EXITED, -1);
    return G_SOURCE_REMOVE;
}

LsLiveProcess *ls_session_add_live(LsSession *session, int pid)
{
    LsLiveProcess *process = g_new(LsLiveProcess, 1);
    *process = (LsLiveProcess){session, pid, (int)syscall(SYS_pidfd_open, pid, 0)};
    /* The supervisor tells of the launched process's end, with its status. */
    if (!(session->launcher && pid == session->main_pid) && process->pidfd >= 0)
        process->watch = ls_session_add_source(session, g_unix_fd_source_new(process->pidfd, G_IO_IN),
                                               G_SOURCE_FUNC(on_process_gone), process);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    g_hash_table_insert(session->live, GINT_TO_POINTER(pid), process);
    return process;
}

void ls_session_add_recorder(LsSession *session, LsRecorder *recorder)
{
    g_mutex_lock(&session->lock);
    g_ptr_array_add(session->recorders, ls_recorder_ref(recorder));
    g_ptr_array_add(session->unfinished, recorder);
    g_mutex_unlock(&session->lock);
    /* A shell loop in the background would otherwise renew the grace for ever. */
    if (!ls_recorder_get_status(recorder).bystander)
        g_clear_pointer(&session->grace, g_source_destroy);
}

void ls_session_add_unrecorded(LsSession *session, LsProcessStatus identity, const char *path,
                               const char *problem)
{
    identity.id = ++session->last_id;
    g_autoptr(LsRecorder) recorder =
        ls_recorder_new(&session->run, &identity, (char *[]){(char *)path, NULL}, path);
    ls_session_add_recorder(session, recorder);
    ls_recorder_set_problem(recorder, problem);
    ls_recorder_end(recorder, LS_PROCESS_DETACHED, 0);
}
