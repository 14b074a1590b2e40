#include "record/recorder-private.h"

#include "base/error.h"
#include "process/live-image.h"
#include "process/proc-files.h"
#include "scan/resident.h"

#include <glib/gi18n.h>
#include <math.h>

#define LEAST_SURVEY_INTERVAL 0.25

/* A survey holds up the events, so it gets a hundredth of the time, and those of all processes a tenth. */
enum { SURVEY_SPACING = 100, ALL_SURVEYS_SPACING = 10 };

double ls_run_now(const LsRun *run)
{
    return (double)(g_get_monotonic_time() - run->start) / G_USEC_PER_SEC;
}

LsRecorder *ls_recorder_new(LsRun *run, const LsProcessStatus *identity, char **command,
                            const char *executable)
{
    LsRecorder *recorder = g_atomic_rc_box_new0(LsRecorder);
    recorder->run = run;
    recorder->command = g_strdupv(command);
    recorder->executable = g_strdup(executable);
    recorder->status = *identity;
    recorder->status.start_time = recorder->status.end_time = ls_run_now(run);
    recorder->checks = g_ptr_array_new_with_free_func((GDestroyNotify)ls_check_unref);
    recorder->growth = ls_growth_array_new();
    return recorder;
}

LsRecorder *ls_recorder_ref(LsRecorder *recorder)
{
    return g_atomic_rc_box_acquire(recorder);
}

static void clear_recorder(gpointer data)
{
    LsRecorder *recorder = data;
    g_strfreev(recorder->command);
    g_free(recorder->executable);
    g_free(recorder->lost_program);
    g_free(recorder->problem);
    g_clear_pointer(&recorder->last_scan, ls_scan_free);
    g_clear_pointer(&recorder->shares, ls_share_ledger_free);
    g_clear_pointer(&recorder->final, ls_process_unref);
    g_clear_pointer(&recorder->last_accesses, g_array_unref);
    g_ptr_array_unref(recorder->checks);
    g_array_unref(recorder->growth);
}

void ls_recorder_unref(LsRecorder *recorder)
{
    g_atomic_rc_box_release_full(recorder, clear_recorder);
}

gboolean ls_recorder_lock_model(LsRecorder *recorder)
{
    g_mutex_lock(&recorder->turnstile);
    g_mutex_lock(&recorder->model_lock);
    g_mutex_unlock(&recorder->turnstile);
    if (recorder->stream)
        return TRUE;
    g_mutex_unlock(&recorder->model_lock);
    return FALSE;
}

LsHeap *ls_recorder_heap(const LsRecorder *recorder)
{
    return ls_stream_get_facts(recorder->stream)->target.heap;
}

void ls_recorder_unlock_model(LsRecorder *recorder)
{
    g_mutex_lock(&recorder->state_lock);
    LsProcessStatus *status = &recorder->status;
    status->heap = ls_recorder_heap(recorder)->totals;
    status->samples = ls_stream_get_facts(recorder->stream)->samples;
    status->resident = recorder->resident;
    status->threads_live = MAX(recorder->threads_live, 1);
    status->threads_total = MAX(ls_stream_get_facts(recorder->stream)->threads_total, status->threads_live);
    g_mutex_unlock(&recorder->state_lock);
    g_mutex_unlock(&recorder->model_lock);
}

gboolean ls_recorder_catch_up(LsRecorder *recorder)
{
    ls_recorder_heap(recorder)->now = (float)ls_run_now(recorder->run);
    ls_recorder_heap(recorder)->paused = g_atomic_int_get(&recorder->run->paused);
    return ls_stream_drain(recorder->stream);
}

/* Threads are usually named after their first allocation. */
static void refresh_thread_names(int pid, GArray *threads)
{
    for (guint i = 0; i < threads->len; i++) {
        LsThread *thread = &g_array_index(threads, LsThread, i);
        g_autofree char *name = thread->tid ? ls_read_proc_file(pid, thread->tid, "comm") : NULL;
        if (name)
            strncpy(thread->name, g_strchomp(name), sizeof thread->name - 1);
    }
}

void ls_recorder_survey(LsRecorder *recorder)
{
    double start = ls_run_now(recorder->run);
    LsStreamFacts *facts = ls_stream_get_facts(recorder->stream);
    int pid = facts->target.pid;
    g_autoptr(LsImage) image = facts->threads->len ? ls_live_image_open(pid, NULL, NULL) : NULL;
    g_autoptr(LsHints) hints = ls_target_make_hints(ls_stream_refresh_target(recorder->stream));
    g_autoptr(GArray) stale = g_array_new(FALSE, FALSE, sizeof(guint64));
    if (image && ls_measure_resident(image, hints, facts->target.heap, &recorder->resident, stale)) {
        for (guint i = 0; i < stale->len; i++)
            g_hash_table_remove(facts->target.descriptors,
                                GSIZE_TO_POINTER(g_array_index(stale, guint64, i)));
        recorder->threads_live = ls_count_threads(pid);
        refresh_thread_names(pid, facts->threads);
    }
    double end = ls_run_now(recorder->run);
    int spacing = MAX(SURVEY_SPACING, ALL_SURVEYS_SPACING * g_atomic_int_get(&recorder->run->n_recording));
    recorder->next_survey = end + MAX(LEAST_SURVEY_INTERVAL, spacing * (end - start));
}

void ls_recorder_add_point(LsRecorder *recorder)
{
    g_autoptr(LsFunctions) functions = ls_early_naming_ref_latest(recorder->run->naming);
    LsTimelinePoint point = ls_heap_take_point(ls_recorder_heap(recorder));
    point.resident = recorder->resident;
    ls_timeline_add(recorder->timeline, &point);
    ls_share_ledger_fill(recorder->shares, functions, ls_timeline_get_points(recorder->timeline));
    recorder->next_point = point.time + fmax(ls_timeline_interval(recorder->timeline),
                                             ls_share_ledger_interval(recorder->shares));
}

void ls_recorder_set_problem(LsRecorder *recorder, const char *problem)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->state_lock);
    if (!recorder->problem)
        recorder->problem = g_strdup(problem);
}

gboolean ls_recorder_begin_task(LsRecorder *recorder)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->state_lock);
    if (recorder->is_ending || !recorder->stream)
        return FALSE;
    recorder->n_tasks++;
    return TRUE;
}

void ls_recorder_end_task(LsRecorder *recorder)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->state_lock);
    recorder->n_tasks--;
    g_cond_broadcast(&recorder->state_changed);
}

void ls_recorder_describe(const LsRecorder *recorder, LsProcess *process)
{
    process->status = recorder->status;
    process->command = g_strdupv(recorder->command);
    process->executable = g_strdup(recorder->executable);
    process->problem = g_strdup(recorder->problem);
    g_ptr_array_extend(process->checks, recorder->checks, (GCopyFunc)(void (*)(void))ls_check_ref, NULL);
    g_array_unref(process->growth);
    process->growth = g_array_ref(recorder->growth);
}

void ls_recorder_export_model(LsRecorder *recorder, gboolean is_final, LsProcess *process)
{
    const GArray *threads = ls_stream_get_facts(recorder->stream)->threads;
    ls_recorder_add_point(recorder);
    ls_timeline_export(recorder->timeline, process->timeline, process->check_marks);
    ls_heap_export(ls_recorder_heap(recorder), is_final, process);
    ls_recorder_export_profile(recorder, is_final, process);
    g_array_append_vals(process->threads, threads->data, threads->len);
}

void ls_recorder_join(LsRecorder *recorder)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->state_lock);
    while (!recorder->is_done)
        g_cond_wait(&recorder->state_changed, &recorder->state_lock);
}

void ls_recorder_beat(LsRecorder *recorder)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->state_lock);
    if (recorder->stream)
        ls_stream_beat(recorder->stream);
}

/* With `state_lock` held. */
static void bring_up_to_now(LsRecorder *recorder)
{
    recorder->status.paused = !recorder->is_ending && g_atomic_int_get(&recorder->run->paused);
    if (!recorder->is_ending)
        recorder->status.end_time = ls_run_now(recorder->run);
}

LsProcessStatus ls_recorder_get_status(LsRecorder *recorder)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->state_lock);
    bring_up_to_now(recorder);
    return recorder->status;
}

const char *const *ls_recorder_get_command(const LsRecorder *recorder)
{
    return (const char *const *)recorder->command;
}

const char *ls_recorder_get_executable(const LsRecorder *recorder)
{
    return recorder->executable;
}

gboolean ls_recorder_has_problem(LsRecorder *recorder)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->state_lock);
    return recorder->problem != NULL;
}

const char *ls_recorder_get_lost_program(const LsRecorder *recorder)
{
    return recorder->lost_program;
}

void ls_recorder_expect_silent_exec(LsRecorder *recorder)
{
    g_atomic_int_set(&recorder->expects_silent_exec, TRUE);
}

/* A process may end before its names are known. This is done before anybody sees its final state. */
static void amend_last_points(LsRecorder *recorder)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->model_lock);
    g_autoptr(LsShareLedger) shares = g_steal_pointer(&recorder->shares);
    if (!shares)
        return;
    g_autoptr(LsFunctions) functions = ls_early_naming_catch_up(recorder->run->naming);
    ls_share_ledger_amend(shares, functions, recorder->final->timeline);
}

LsProcess *ls_recorder_snapshot(LsRecorder *recorder)
{
    g_autoptr(LsProcess) process = ls_process_new();
    gboolean is_live = ls_recorder_lock_model(recorder);
    if (is_live) {
        ls_recorder_catch_up(recorder);
        ls_recorder_export_model(recorder, FALSE, process);
    }
    /* Still under the model's lock, so that no check can name a stack that the copy lacks. */
    g_mutex_lock(&recorder->state_lock);
    bring_up_to_now(recorder);
    ls_recorder_describe(recorder, process);
    LsProcess *result = ls_process_ref(recorder->final ? recorder->final : process);
    g_mutex_unlock(&recorder->state_lock);
    if (is_live) {
        process->status.heap = ls_recorder_heap(recorder)->totals;
        process->status.samples = ls_stream_get_facts(recorder->stream)->samples;
        ls_recorder_unlock_model(recorder);
    } else if (result != process) {
        amend_last_points(recorder);
    }
    return result;
}

void ls_recorder_reset_counters(LsRecorder *recorder)
{
    if (!ls_recorder_lock_model(recorder))
        return;
    ls_recorder_catch_up(recorder);
    ls_heap_reset_counters(ls_recorder_heap(recorder));
    ls_recorder_reset_profile(recorder);
    ls_recorder_unlock_model(recorder);
}

GBytes *ls_recorder_read_block(LsRecorder *recorder, guint64 address, gsize length, GError **error)
{
    int pid = ls_recorder_get_status(recorder).pid;
    g_autoptr(LsImage) memory = ls_live_image_open(pid, NULL, NULL);
    if (!memory || !ls_recorder_lock_model(recorder)) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                            _("The program’s memory can no longer be read."));
        return NULL;
    }
    ls_recorder_catch_up(recorder);
    const LsBlock *block = ls_heap_find(ls_recorder_heap(recorder), address);
    gsize size = block ? MIN(length, block->size) : 0;
    ls_recorder_unlock_model(recorder);
    if (!block) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, _("The block has been freed."));
        return NULL;
    }
    guint8 *bytes = g_malloc(size);
    ls_image_read(memory, address, bytes, size);
    return g_bytes_new_take(bytes, size);
}
