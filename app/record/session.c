#include "record/session-private.h"

#include "base/error.h"
#include "base/limits.h"
#include "explain/inquiry.h"

#include <glib/gi18n.h>
#include <signal.h>
#include <sys/syscall.h>

enum { TERMINATION_GRACE_SECONDS = 5, ENDING_POLL_MICROSECONDS = 10000 };

G_DEFINE_FINAL_TYPE(LsSession, ls_session, G_TYPE_OBJECT)

static void ls_session_finalize(GObject *object)
{
    LsSession *session = LS_SESSION(object);
    if (session->thread)
        ls_session_end_following(session);
    g_clear_pointer(&session->attachment, ls_attachment_free);
    if (session->is_attached)
        ls_supervisor_free(session->run.supervisor);
    g_clear_pointer(&session->listener, ls_listener_free);
    g_hash_table_unref(session->live);
    g_hash_table_unref(session->missed);
    g_main_context_unref(session->context);
    g_ptr_array_unref(session->inquiries);
    g_ptr_array_unref(session->unfinished);
    g_ptr_array_unref(session->recorders);
    g_clear_pointer(&session->launcher, ls_launcher_free);
    g_clear_pointer(&session->run.naming, ls_early_naming_stop);
    g_clear_pointer(&session->allocators, ls_linked_allocators_free);
    ls_symbolizer_free(session->run.symbolizer);
    ls_run_options_free(session->run.options);
    g_atomic_rc_box_release_full(session->self, (GDestroyNotify)g_weak_ref_clear);
    g_main_context_unref(session->owners_context);
    g_free(session->directory);
    g_free(session->main_executable);
    G_OBJECT_CLASS(ls_session_parent_class)->finalize(object);
}

static void ls_session_class_init(LsSessionClass *class)
{
    static const char *const names[] = {"checked", "program-ended", "finished"};
    G_OBJECT_CLASS(class)->finalize = ls_session_finalize;
    for (guint i = 0; i < G_N_ELEMENTS(names); i++)
        g_signal_new(names[i], LS_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void ls_session_init(LsSession *session)
{
    session->self = g_atomic_rc_box_new0(GWeakRef);
    g_weak_ref_init(session->self, session);
    session->owners_context = g_main_context_ref_thread_default();
    session->recorders = g_ptr_array_new_with_free_func((GDestroyNotify)ls_recorder_unref);
    session->inquiries = g_ptr_array_new_with_free_func((GDestroyNotify)ls_inquiry_unref);
    session->unfinished = g_ptr_array_new();
    session->live = g_hash_table_new_full(NULL, NULL, NULL, ls_live_process_free);
    session->missed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    session->context = g_main_context_new();
    session->run.tell = ls_session_on_recorder_news;
    session->run.data = session;
    session->run.symbolizer = ls_symbolizer_new(NULL);
    session->run.start = g_get_monotonic_time();
    session->started = g_get_real_time() / G_USEC_PER_SEC;
}

LsSession *ls_session_new(const LsRunOptions *options, GError **error)
{
    if (!ls_limits_check_descriptors(2 * LS_SPARE_DESCRIPTORS, error))
        return NULL;
    g_autoptr(LsSession) session = g_object_new(LS_TYPE_SESSION, NULL);
    LsRun *run = &session->run;
    run->options = ls_run_options_copy(options);
    if (ls_profile_is_sampled(options->profile))
        ls_symbolizer_group_unnamed_code(run->symbolizer);
    run->options->leak_check &= !ls_profile_is_sampled(options->profile);
    run->options->max_depth = CLAMP(options->max_depth, 1, LS_LARGEST_MAX_DEPTH);
    run->inquiry = run->options->inquiry;
    run->n_inquiries = 1;
    session->allocators = ls_linked_allocators_new(options->profile == LS_PROFILE_ACCESS);
    run->naming = ls_early_naming_start(run->symbolizer, (const char *const *)run->options->skip);
    session->directory = g_canonicalize_filename(options->directory ?: ".", NULL);
    return g_steal_pointer(&session);
}

gboolean ls_session_is_attached(LsSession *session)
{
    return session->is_attached;
}

gboolean ls_session_is_finished(LsSession *session)
{
    return g_atomic_int_get(&session->is_finished);
}

/* Takes the snapshot. */
static LsSnapshot *add_explanations(LsSession *session, LsSnapshot *snapshot)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->run.turn_lock);
    for (guint i = 0; i < session->inquiries->len; i++) {
        LsInquiry *inquiry = g_ptr_array_index(session->inquiries, i);
        if (inquiry == session->run.inquiry && !snapshot->finished)
            continue;
        g_autoptr(LsSnapshot) before = snapshot;
        snapshot = ls_inquiry_answer(inquiry, before);
    }
    return snapshot;
}

static GPtrArray *list_recorders(LsSession *session)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    return g_ptr_array_copy(session->recorders, (GCopyFunc)(void (*)(void))ls_recorder_ref, NULL);
}

GArray *ls_session_get_statuses(LsSession *session)
{
    g_autoptr(GPtrArray) recorders = list_recorders(session);
    GArray *statuses = g_array_sized_new(FALSE, FALSE, sizeof(LsProcessStatus), recorders->len);
    for (guint i = 0; i < recorders->len; i++) {
        LsProcessStatus status = ls_recorder_get_status(g_ptr_array_index(recorders, i));
        g_array_append_val(statuses, status);
    }
    return statuses;
}

char **ls_session_get_command(LsSession *session, guint32 process_id)
{
    g_autoptr(LsRecorder) recorder = ls_session_find_recorder(session, process_id, NULL);
    return recorder ? g_strdupv((char **)ls_recorder_get_command(recorder)) : NULL;
}

LsSnapshot *ls_session_snapshot(LsSession *session)
{
    const LsRunOptions *options = session->run.options;
    gboolean finished = ls_session_is_finished(session);
    g_autoptr(GPtrArray) recorders = list_recorders(session);
    g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func((GDestroyNotify)ls_process_unref);
    for (guint i = 0; i < recorders->len; i++)
        g_ptr_array_add(processes, ls_recorder_snapshot(g_ptr_array_index(recorders, i)));

    /* Last, so that it covers every location of those stacks. */
    LsSnapshot *snapshot = ls_snapshot_new(ls_symbolizer_name_all(session->run.symbolizer));
    g_ptr_array_extend_and_steal(snapshot->processes, g_steal_pointer(&processes));
    snapshot->profile = options->profile;
    snapshot->rate = options->rate;
    snapshot->leak_check = options->leak_check;
    snapshot->started = session->started;
    snapshot->directory = g_strdup(session->directory);
    snapshot->finished = finished;
    snapshot->exit_status = g_atomic_int_get(&session->exit_status);
    if (options->skip) {
        g_strfreev(snapshot->skip);
        snapshot->skip = g_strdupv(options->skip);
    }
    return add_explanations(session, snapshot);
}

static gboolean check_with(LsSession *session, guint32 process_id, LsCheckFlags flags, GError **error)
{
    if (!session->run.options->leak_check) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                            _("This run was started without leak checks. Run the program again with them."));
        return FALSE;
    }
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(session, process_id);
    gboolean checked = FALSE;
    for (guint i = 0; i < recorders->len; i++)
        checked |= ls_recorder_check(g_ptr_array_index(recorders, i), LS_TRIGGER_USER, flags);
    if (!checked)
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                            _("The program is not running, so there is nothing to check."));
    return checked;
}

gboolean ls_session_check(LsSession *session, guint32 process_id, gboolean find_holders, GError **error)
{
    return check_with(session, process_id, find_holders ? LS_CHECK_FIND_HOLDERS : 0, error);
}

gboolean ls_session_mark(LsSession *session, guint32 process_id, GError **error)
{
    return check_with(session, process_id, LS_CHECK_MARK, error);
}

double ls_session_get_check_progress(LsSession *session)
{
    return g_atomic_int_get(&session->run.checks_running)
               ? g_atomic_int_get(&session->run.check_progress) / (double)LS_CHECK_DONE
               : -1;
}

/* Returns how many processes it reached. */
static guint signal_processes(LsSession *session, guint32 process_id, int signal_number)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    guint reached = 0;
    g_autoptr(GList) live = g_hash_table_get_values(session->live);
    for (const GList *link = live; link; link = link->next) {
        const LsLiveProcess *process = link->data;
        if (process->recorder && ls_session_selects(process->recorder, process_id) &&
            (!process->is_detached || process_id != LS_ALL_PROCESSES))
            reached += syscall(SYS_pidfd_send_signal, process->pidfd, signal_number, NULL, 0) == 0;
    }
    return reached;
}

static void check_and_detach(LsSession *session)
{
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(session, LS_ALL_PROCESSES);
    for (guint i = 0; i < recorders->len && session->run.options->leak_check; i++)
        ls_recorder_check(g_ptr_array_index(recorders, i), LS_TRIGGER_DETACH, 0);
    ls_session_detach(session, LS_ALL_PROCESSES);
}

void ls_session_stop(LsSession *session, guint32 process_id)
{
    if (session->is_attached) {
        check_and_detach(session);
        return;
    }
    ls_session_check(session, process_id, FALSE, NULL);
    signal_processes(session, process_id, SIGTERM);
    signal_processes(session, process_id, SIGCONT);
    /* Time spent in its last check counts for only a twentieth. */
    for (gint64 waited = 0; waited < (gint64)TERMINATION_GRACE_SECONDS * G_USEC_PER_SEC;) {
        if (!signal_processes(session, process_id, 0))
            return;
        g_usleep(ENDING_POLL_MICROSECONDS);
        waited += g_atomic_int_get(&session->run.checks_running) ? ENDING_POLL_MICROSECONDS / 20
                                                                 : ENDING_POLL_MICROSECONDS;
    }
    signal_processes(session, process_id, SIGKILL);
}

void ls_session_send_signal(LsSession *session, int signal_number)
{
    g_mutex_lock(&session->lock);
    const LsLiveProcess *program = ls_session_find_live(session, session->main_pid);
    guint32 process_id = program ? ls_recorder_get_status(program->recorder).id : LS_ALL_PROCESSES;
    g_mutex_unlock(&session->lock);
    signal_processes(session, process_id, signal_number);
}

gboolean ls_session_shared_signal(LsSession *session, int signal_number)
{
    return ls_supervisor_confirm_signal(session->run.supervisor, signal_number);
}

void ls_session_detach(LsSession *session, guint32 process_id)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    g_autoptr(GList) live = g_hash_table_get_values(session->live);
    for (const GList *link = live; link; link = link->next) {
        LsLiveProcess *process = link->data;
        if (process->recorder && ls_session_selects(process->recorder, process_id)) {
            process->is_detached = TRUE;
            ls_recorder_end(process->recorder, LS_PROCESS_DETACHED, 0);
        }
    }
}

LsSuppressions *ls_session_get_suppressions(LsSession *session)
{
    return session->run.options->suppressions;
}

void ls_session_set_paused(LsSession *session, gboolean paused)
{
    g_atomic_int_set(&session->run.paused, paused);
}

void ls_session_reset_counters(LsSession *session)
{
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(session, LS_ALL_PROCESSES);
    for (guint i = 0; i < recorders->len; i++)
        ls_recorder_reset_counters(g_ptr_array_index(recorders, i));
}

GBytes *ls_session_read_block(LsSession *session, guint32 process_id, guint64 address, gsize length,
                              GError **error)
{
    g_autoptr(LsRecorder) recorder = ls_session_find_recorder(session, process_id, error);
    return recorder ? ls_recorder_read_block(recorder, address, length, error) : NULL;
}

gboolean ls_session_find_holders(LsSession *session, guint32 process_id, guint64 address, LsChain *chain,
                                 GError **error)
{
    g_autoptr(LsRecorder) recorder = ls_session_find_recorder(session, process_id, error);
    return recorder && ls_recorder_find_holders(recorder, address, chain, error);
}
