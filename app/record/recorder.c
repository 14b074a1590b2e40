#include "record/recorder-private.h"

#include "error.h"
#include "record/waits/wait-sampler.h"
#include "scan/resident.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <math.h>

#define FIRST_SURVEY_SECONDS 0.05
#define LEAST_SURVEY_INTERVAL 0.25
#define LONGEST_SLEEP_SECONDS 0.1

/* A survey holds up the events, so it gets a hundredth of the time, and those of all processes a tenth. */
enum { SURVEY_SPACING = 100, ALL_SURVEYS_SPACING = 10, STAT_THREADS_FIELD = 20 };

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

static LsHeap *heap_of(const LsRecorder *recorder)
{
    return ls_stream_get_facts(recorder->stream)->target.heap;
}

void ls_recorder_unlock_model(LsRecorder *recorder)
{
    g_mutex_lock(&recorder->state_lock);
    LsProcessStatus *status = &recorder->status;
    status->heap = heap_of(recorder)->totals;
    status->samples = ls_stream_get_facts(recorder->stream)->samples;
    status->resident = recorder->resident;
    status->threads_live = MAX(recorder->threads_live, 1);
    status->threads_total = MAX(ls_stream_get_facts(recorder->stream)->threads_total, status->threads_live);
    g_mutex_unlock(&recorder->state_lock);
    g_mutex_unlock(&recorder->model_lock);
}

gboolean ls_recorder_catch_up(LsRecorder *recorder)
{
    heap_of(recorder)->now = (float)ls_run_now(recorder->run);
    heap_of(recorder)->paused = g_atomic_int_get(&recorder->run->paused);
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
    if (facts->threads->len &&
        ls_measure_resident(ls_stream_refresh_target(recorder->stream), &recorder->resident)) {
        recorder->threads_live = ls_process_stat_field(pid, pid, STAT_THREADS_FIELD);
        refresh_thread_names(pid, facts->threads);
    }
    double end = ls_run_now(recorder->run);
    int spacing = MAX(SURVEY_SPACING, ALL_SURVEYS_SPACING * g_atomic_int_get(&recorder->run->n_recording));
    recorder->next_survey = end + MAX(LEAST_SURVEY_INTERVAL, spacing * (end - start));
}

static void add_point(LsRecorder *recorder)
{
    LsTimelinePoint point = ls_heap_take_point(heap_of(recorder), &recorder->largest_sites);
    point.resident = recorder->resident;
    ls_timeline_add(recorder->timeline, &point);
    recorder->next_point = point.time + ls_timeline_interval(recorder->timeline);
}

void ls_recorder_set_problem(LsRecorder *recorder, const char *problem)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->state_lock);
    if (!recorder->problem)
        recorder->problem = g_strdup(problem);
}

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
            "The program's allocator has no malloc_usable_size, which an access profile needs. Run it with "
            "glibc's allocator.");
    default:
        return garbled;
    }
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

/* With `state_lock` held. */
static void describe(const LsRecorder *recorder, LsProcess *process)
{
    process->status = recorder->status;
    process->command = g_strdupv(recorder->command);
    process->executable = g_strdup(recorder->executable);
    process->problem = g_strdup(recorder->problem);
    g_ptr_array_extend(process->checks, recorder->checks, (GCopyFunc)(void (*)(void))ls_check_ref, NULL);
    g_array_unref(process->growth);
    process->growth = g_array_ref(recorder->growth);
}

static void export_model(LsRecorder *recorder, gboolean is_final, LsProcess *process)
{
    const GArray *threads = ls_stream_get_facts(recorder->stream)->threads;
    add_point(recorder);
    ls_timeline_export(recorder->timeline, process);
    ls_heap_export(heap_of(recorder), is_final, process);
    ls_recorder_export_profile(recorder, is_final, process);
    g_array_append_vals(process->threads, threads->data, threads->len);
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
        MAX(recorder->status.end_time, process->timeline->len ? heap_of(recorder)->now : 0);
    describe(recorder, process);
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
    export_model(recorder, TRUE, process);
    publish_final(recorder, process, &ls_stream_get_facts(stream)->last_word);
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
        double now = heap_of(recorder)->now;
        if (now >= recorder->next_survey &&
            ls_stream_get_facts(recorder->stream)->last_word.kind == LS_REQUEST_CHECK)
            ls_recorder_survey(recorder);
        if (now >= recorder->next_point)
            add_point(recorder);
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

LsProcess *ls_recorder_snapshot(LsRecorder *recorder)
{
    g_autoptr(LsProcess) process = ls_process_new();
    gboolean is_live = ls_recorder_lock_model(recorder);
    if (is_live) {
        ls_recorder_catch_up(recorder);
        export_model(recorder, FALSE, process);
    }
    /* Still under the model's lock, so that no check can name a stack that the copy lacks. */
    g_mutex_lock(&recorder->state_lock);
    bring_up_to_now(recorder);
    describe(recorder, process);
    LsProcess *result = ls_process_ref(recorder->final ? recorder->final : process);
    g_mutex_unlock(&recorder->state_lock);
    if (is_live) {
        process->status.heap = heap_of(recorder)->totals;
        process->status.samples = ls_stream_get_facts(recorder->stream)->samples;
        ls_recorder_unlock_model(recorder);
    }
    return result;
}

void ls_recorder_reset_counters(LsRecorder *recorder)
{
    if (!ls_recorder_lock_model(recorder))
        return;
    ls_recorder_catch_up(recorder);
    ls_heap_reset_counters(heap_of(recorder));
    ls_recorder_reset_profile(recorder);
    ls_recorder_unlock_model(recorder);
}

GBytes *ls_recorder_read_block(LsRecorder *recorder, guint64 address, gsize length, GError **error)
{
    int pid = ls_recorder_get_status(recorder).pid;
    g_autoptr(LsProcessMemory) memory = ls_process_memory_open(pid, ls_find_live_thread(pid), NULL);
    if (!memory || !ls_recorder_lock_model(recorder)) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                            _("The program's memory can no longer be read."));
        return NULL;
    }
    ls_recorder_catch_up(recorder);
    const LsBlock *block = ls_heap_find(heap_of(recorder), address);
    gsize size = block ? MIN(length, block->size) : 0;
    ls_recorder_unlock_model(recorder);
    if (!block) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, _("The block has been freed."));
        return NULL;
    }
    guint8 *bytes = g_malloc(size);
    ls_process_memory_read(memory, address, bytes, size);
    return g_bytes_new_take(bytes, size);
}
