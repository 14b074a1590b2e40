/* A recorder's own thread: reads the stream until the process ends, and then publishes its final state. */
#include "record/recorder-private.h"

#include "process/proc-files.h"
#include "record/waits/wait-sampler.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <math.h>

#define FIRST_SURVEY_SECONDS 0.05
#define LONGEST_SLEEP_SECONDS 0.1

static const char *find_problem(const LsRecorder *recorder)
{
    const char *garbled =
        _("The program overwrote the memory through which it reports to Leakscope, so recording "
          "stopped there. Look for the stray write with Memcheck or AddressSanitizer.");
    if (ls_stream_get_facts(recorder->stream)->is_garbled)
        return garbled;
    switch (ls_stream_get_trouble(recorder->stream)) {
    case LS_TROUBLE_NONE:
        return NULL;
    case LS_TROUBLE_APP_SILENT:
        return _("Leakscope was paused for so long that the program went on without it. Run it again.");
    case LS_TROUBLE_NO_MEMORY:
        return _("The program had no address space left for recording. Raise its limit (ulimit -v).");
    case LS_TROUBLE_NO_LIBUNWIND:
        return _("libunwind could not be loaded into the program. Install the libunwind8 package.");
    case LS_TROUBLE_NESTED_TOO_DEEP:
        return _("Signal handlers interrupted allocations more than 8 deep, so recording stopped there.");
    case LS_TROUBLE_NO_TIMER:
        return _("A thread could not be given a timer, so sampling stopped there. Raise the limit on pending "
                 "signals (ulimit -i).");
    case LS_TROUBLE_NO_BLOCK_SIZES:
        return _(
            "The program’s allocator has no malloc_usable_size, which an access profile needs. Run it with "
            "glibc’s allocator.");
    default:
        return garbled;
    }
}

typedef struct {
    LsRecorder *recorder;
    LsRequest *request;
} Errand;

static gpointer run_errand(gpointer data)
{
    g_autofree Errand *errand = data;
    g_autoptr(LsRecorder) recorder = errand->recorder;
    g_autofree LsRequest *request = errand->request;
    ls_recorder_serve(recorder, request);
    ls_recorder_end_task(recorder);
    return NULL;
}

/* On other threads, as the program's other threads go on sending events meanwhile. */
static void hand_out_requests(LsRecorder *recorder)
{
    const int most_at_once = 256;
    GQueue *requests = &ls_stream_get_facts(recorder->stream)->requests;
    while (requests->length && g_atomic_int_get(&recorder->n_tasks) < most_at_once &&
           ls_recorder_begin_task(recorder)) {
        Errand errand = {ls_recorder_ref(recorder), g_queue_pop_head(requests)};
        g_thread_unref(g_thread_new("request", run_errand, g_memdup2(&errand, sizeof errand)));
    }
}

static void settle_ending(LsRecorder *recorder, const LsRequest *last_word)
{
    LsProcessStatus *status = &recorder->status;
    status->state = recorder->end_state;
    status->status = recorder->end_status;
    if (status->state == LS_PROCESS_DETACHED || !last_word)
        return;
    if (last_word->kind == LS_REQUEST_EXEC) {
        status->state = LS_PROCESS_REPLACED;
        status->status = 0;
    } else if (status->status < 0 && last_word->kind != LS_REQUEST_CHECK) {
        status->state = last_word->kind == LS_REQUEST_SIGNAL ? LS_PROCESS_KILLED : LS_PROCESS_EXITED;
        status->status = (int)(last_word->state.value & 0xff);
    }
}

static void publish_final(LsRecorder *recorder, LsProcess *process, const LsRequest *last_word)
{
    g_mutex_lock(&recorder->state_lock);
    settle_ending(recorder, last_word);
    recorder->status.end_time =
        MAX(recorder->status.end_time, process->timeline->len ? ls_recorder_heap(recorder)->now : 0);
    ls_recorder_describe(recorder, process);
    recorder->final = process;
    recorder->stream = NULL;
    g_mutex_unlock(&recorder->state_lock);
}

static void announce_finish(LsRecorder *recorder)
{
    recorder->run->tell(recorder, LS_RECORDER_FINISHED, recorder->run->data);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->state_lock);
    recorder->is_done = TRUE;
    g_cond_broadcast(&recorder->state_changed);
}

static char *find_lost_program(const LsRecorder *recorder)
{
    const LsRunOptions *options = recorder->run->options;
    if (ls_stream_get_facts(recorder->stream)->is_garbled)
        return NULL;
    if (options->follow_fork && ls_stream_has_lost_fork(recorder->stream))
        return g_strdup(recorder->executable);
    return options->follow_exec ? ls_stream_get_lost_program(recorder->stream) : NULL;
}

/* What it starts from now on goes unrecorded too, so even a shell's trouble puts the result in doubt. */
static void break_off(LsRecorder *recorder, const char *problem)
{
    ls_recorder_set_problem(recorder, problem);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->state_lock);
    recorder->status.bystander = FALSE;
}

static void finish(LsRecorder *recorder)
{
    LsStream *stream = recorder->stream;
    ls_recorder_lock_model(recorder);
    ls_stream_detach(stream);
    ls_recorder_catch_up(recorder);
    recorder->lost_program = find_lost_program(recorder);
    const char *problem = find_problem(recorder);
    if (problem)
        break_off(recorder, problem);
    ls_recorder_unlock_model(recorder);

    g_mutex_lock(&recorder->state_lock);
    while (recorder->n_tasks)
        g_cond_wait(&recorder->state_changed, &recorder->state_lock);
    g_mutex_unlock(&recorder->state_lock);

    LsProcess *process = ls_process_new();
    ls_recorder_lock_model(recorder);
    ls_recorder_export_model(recorder, TRUE, process);
    publish_final(recorder, process, &ls_stream_get_facts(stream)->last_word);
    if (!ls_share_ledger_awaits_names(recorder->shares))
        g_clear_pointer(&recorder->shares, ls_share_ledger_free);
    g_mutex_unlock(&recorder->model_lock);
    ls_stream_free(stream);
    g_clear_pointer(&recorder->timeline, ls_timeline_free);
    g_clear_pointer(&recorder->growth_tracker, ls_growth_tracker_free);
    announce_finish(recorder);
}

static gboolean has_left_silently(LsRecorder *recorder)
{
    if (!g_atomic_int_get(&recorder->expects_silent_exec) ||
        ls_stream_get_facts(recorder->stream)->last_word.kind != LS_REQUEST_EXEC)
        return FALSE;
    int pid = recorder->status.pid;
    g_autofree char *maps = ls_read_proc_file(pid, ls_find_live_thread(pid), "maps");
    return maps && maps[0] && !strstr(maps, LS_MEMORY_FILE_NAME);
}

static gpointer read_stream(gpointer data)
{
    g_autoptr(LsRecorder) recorder = data;
    const LsRunOptions *options = recorder->run->options;
    g_autoptr(LsWaitSampler) waits =
        options->profile == LS_PROFILE_TIME ? ls_wait_sampler_new(recorder->stream, options) : NULL;
    g_atomic_int_inc(&recorder->run->n_recording);
    for (;;) {
        guint32 rings = ls_stream_count_rings(recorder->stream);
        if (g_atomic_int_get(&recorder->is_ending))
            break;
        ls_recorder_lock_model(recorder);
        ls_recorder_catch_up(recorder);
        double now = ls_recorder_heap(recorder)->now;
        if (now >= recorder->next_survey &&
            ls_stream_get_facts(recorder->stream)->last_word.kind == LS_REQUEST_CHECK)
            ls_recorder_survey(recorder);
        if (now >= recorder->next_point)
            ls_recorder_add_point(recorder);
        hand_out_requests(recorder);
        gboolean has_problem = find_problem(recorder) != NULL;
        gboolean has_left = has_left_silently(recorder);
        double sleep = MIN(recorder->next_point - now, LONGEST_SLEEP_SECONDS);
        if (waits)
            sleep = fmin(sleep, ls_wait_sampler_poll(waits));
        ls_recorder_unlock_model(recorder);
        if (has_problem || has_left)
            ls_recorder_end(recorder, has_problem ? LS_PROCESS_DETACHED : LS_PROCESS_REPLACED, 0);
        ls_stream_sleep(recorder->stream, rings, sleep);
    }
    g_atomic_int_add(&recorder->run->n_recording, -1);
    if (waits && ls_wait_sampler_get_problem(waits))
        ls_recorder_set_problem(recorder, ls_wait_sampler_get_problem(waits));
    finish(recorder);
    return NULL;
}

int ls_recorder_start(LsRecorder *recorder, const LsSettings *settings)
{
    g_autoptr(GError) error = NULL;
    LsStream *stream = ls_stream_new(recorder->status.pid, recorder->status.forked, recorder->executable,
                                     settings, recorder->run->symbolizer, &error);
    if (!stream) {
        ls_recorder_set_problem(recorder, error->message);
        return -1;
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->state_lock);
    if (recorder->is_ending) {
        ls_stream_free(stream);
        return -1;
    }
    int file = fcntl(ls_stream_get_file(stream), F_DUPFD_CLOEXEC, 0);
    recorder->timeline = ls_timeline_new();
    const LsHeap *heap = ls_stream_get_facts(stream)->target.heap;
    recorder->shares = ls_share_ledger_new(heap->stacks.nodes, heap->sites.sites);
    recorder->growth_tracker = ls_growth_tracker_new();
    recorder->next_survey = ls_run_now(recorder->run) + FIRST_SURVEY_SECONDS;
    recorder->stream = stream;
    g_thread_unref(g_thread_new("recorder", read_stream, ls_recorder_ref(recorder)));
    return file;
}

void ls_recorder_end(LsRecorder *recorder, LsProcessState state, int status)
{
    g_mutex_lock(&recorder->state_lock);
    gboolean is_first = !recorder->is_ending, never_started = !recorder->stream;
    if (is_first) {
        recorder->end_state = state;
        recorder->end_status = status;
        recorder->status.end_time = ls_run_now(recorder->run);
        g_atomic_int_set(&recorder->is_ending, TRUE);
        if (recorder->stream)
            ls_stream_wake(recorder->stream);
    }
    g_mutex_unlock(&recorder->state_lock);
    if (is_first && never_started) {
        publish_final(recorder, ls_process_new(), NULL);
        announce_finish(recorder);
    }
}
