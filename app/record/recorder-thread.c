/* Leads a recorder through its phases, on the thread that reads its events. */
#include "record/recorder-private.h"

#include "process/proc-files.h"
#include "record/waits/wait-sampler.h"

#include <fcntl.h>
#include <math.h>

#define LONGEST_SLEEP_SECONDS 0.1

static gboolean has_left_silently(LsRecorder *recorder, const LsRecording *recording)
{
    if (!g_atomic_int_get(&recorder->expects_silent_exec) ||
        recording->facts->exit_request.kind != LS_REQUEST_EXEC)
        return FALSE;
    int pid = recorder->status.pid;
    g_autofree char *maps = ls_read_proc_file(pid, ls_find_live_thread(pid), "maps");
    return maps && maps[0] && !strstr(maps, LS_MEMORY_FILE_NAME);
}

static LsPhase get_phase(LsRecorder *recorder)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    return recorder->phase;
}

/* Returns the recording as soon as the phase is LS_PHASE_ENDING. */
static LsRecording *read_until_ending(LsRecorder *recorder)
{
    const LsRunOptions *options = recorder->run->options;
    LsReader *reader = recorder->reader;
    g_autoptr(LsWaitSampler) waits = options->profile == LS_PROFILE_TIME
                                         ? ls_wait_sampler_new(ls_reader_get_stream(reader), options)
                                         : NULL;
    LsRecording *recording;
    while (recording = ls_reader_read(reader), get_phase(recorder) == LS_PHASE_RECORDING) {
        double now = recording->heap->now;
        if (now >= recording->next_measurement && recording->facts->exit_request.kind == LS_REQUEST_CHECK)
            ls_recording_measure(recording);
        if (now >= recording->next_point)
            ls_recording_add_point(recording);
        ls_recorder_take_requests(recorder, recording);
        if (ls_recording_find_problem(recording))
            ls_recorder_end(recorder, LS_PROCESS_DETACHED, 0);
        else if (has_left_silently(recorder, recording))
            ls_recorder_end(recorder, LS_PROCESS_REPLACED, 0);
        double sleep = MIN(recording->next_point - now, LONGEST_SLEEP_SECONDS);
        ls_reader_sleep(reader, waits ? fmin(sleep, ls_wait_sampler_poll(waits)) : sleep);
    }
    if (waits && ls_wait_sampler_get_problem(waits))
        ls_recorder_set_problem(recorder, ls_wait_sampler_get_problem(waits));
    return recording;
}

/* Returns FALSE while a task is left. */
static gboolean try_to_close(LsRecorder *recorder)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    if (recorder->n_tasks == 0)
        recorder->phase = LS_PHASE_CLOSING;
    return recorder->phase == LS_PHASE_CLOSING;
}

static void apply_exit_request(const LsRequest *request, LsProcessStatus *status)
{
    if (request->kind == LS_REQUEST_EXEC) {
        status->state = LS_PROCESS_REPLACED;
        status->status = 0;
    } else if (status->status < 0 && request->kind != LS_REQUEST_CHECK) {
        status->state = request->kind == LS_REQUEST_SIGNAL ? LS_PROCESS_KILLED : LS_PROCESS_EXITED;
        status->status = (int)(request->state.value & 0xff);
    }
}

static void finish_following(LsRecorder *recorder, const LsProcess *process)
{
    g_mutex_lock(&recorder->lock);
    LsFollower *follower = g_steal_pointer(&recorder->follower);
    g_mutex_unlock(&recorder->lock);
    g_autoptr(GArray) lost = ls_checker_list_lost(recorder->checker);
    if (follower)
        ls_follower_finish(follower, ls_process_last_check(process), lost);
}

/* From LS_PHASE_CLOSING to LS_PHASE_FINISHED. `recording` is NULL if there never was one. */
static void finish(LsRecorder *recorder, const LsRecording *recording)
{
    LsProcess *process = ls_process_new();
    LsProcessStatus *status = &process->status;
    recorder->final_stack_bytes = ls_recorder_fill_process(recorder, recorder->reader, TRUE, process);
    finish_following(recorder, process);
    ls_checker_close(recorder->checker, ls_forks_have_begun(recorder->forks));
    ls_recorder_leave_parent(recorder);
    status->state = recorder->end_state;
    status->status = recorder->end_status;
    if (recording)
        status->end_time = MAX(status->end_time, recording->heap->now);
    if (recording && status->state != LS_PROCESS_DETACHED)
        apply_exit_request(&recording->facts->exit_request, status);
    ls_forks_close(recorder->forks);

    g_mutex_lock(&recorder->lock);
    recorder->final = process;
    LsReader *reader = g_steal_pointer(&recorder->reader);
    g_cond_broadcast(&recorder->changed);
    g_mutex_unlock(&recorder->lock);
    g_clear_pointer(&reader, ls_reader_free);

    recorder->run->tell(recorder, LS_RECORDER_FINISHED, recorder->run->data);
    LS_LOCK_UNTIL_RETURN(recorder);
    recorder->phase = LS_PHASE_FINISHED;
    g_cond_broadcast(&recorder->changed);
}

static void record(gpointer data, gpointer unused)
{
    g_autoptr(LsRecorder) recorder = data;
    /* Waits until whoever started it has let go of the lock. */
    get_phase(recorder);
    g_atomic_int_inc(&recorder->run->n_recording);
    LsRecording *recording = read_until_ending(recorder);
    g_atomic_int_add(&recorder->run->n_recording, -1);

    ls_stream_detach(recording->stream);
    ls_recorder_update_inquiry(recorder);
    while (ls_reader_read(recorder->reader), !try_to_close(recorder))
        ls_reader_sleep(recorder->reader, LONGEST_SLEEP_SECONDS);
    const char *problem = ls_recording_find_problem(recording);
    if (problem) {
        ls_recorder_set_problem(recorder, problem);
        /* What it starts from now on goes unseen, so even a shell's trouble puts the result in doubt. Under a
         * seccomp filter, it still lists what it starts. */
        LS_LOCK_UNTIL_RETURN(recorder);
        recorder->status.bystander &= ls_stream_get_header(recording->stream)->trouble == LS_TROUBLE_SECCOMP;
    }
    finish(recorder, recording);
}

/* A new thread, with its stack and its caches of memory, would add to the cost of each short process. */
static gpointer new_pool(gpointer unused)
{
    return g_thread_pool_new(record, NULL, -1, FALSE, NULL);
}

gboolean ls_recorder_start_with(LsRecorder *recorder, LsStream *stream)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    if (recorder->phase != LS_PHASE_WAITING) {
        ls_stream_free(stream);
        return FALSE;
    }
    ls_stream_get_facts(stream)->forks = recorder->run->options->follow_fork ? recorder->forks : NULL;
    recorder->reader =
        ls_reader_new(recorder->run, stream, recorder->parent ? ls_recorder_claim_fork : NULL, recorder);
    recorder->follower = ls_follower_new(recorder->run, recorder->reader, recorder->status.pid);
    recorder->phase = LS_PHASE_RECORDING;
    static GOnce pool = G_ONCE_INIT;
    g_autoptr(GError) error = NULL;
    if (!g_thread_pool_push(g_once(&pool, new_pool, NULL), ls_recorder_ref(recorder), &error))
        g_error("%s", error->message);
    return TRUE;
}

int ls_recorder_start(LsRecorder *recorder, const LsSettings *settings, const LsLinkedAllocator *linked)
{
    g_autoptr(GError) error = NULL;
    LsStream *stream = ls_stream_new(recorder->status.pid, recorder->status.forked, recorder->executable,
                                     settings, recorder->run->symbolizer, &error);
    if (!stream) {
        ls_recorder_set_problem(recorder, error->message);
        return -1;
    }
    ls_stream_set_linked_allocator(stream, linked);
    int file = fcntl(ls_stream_get_facts(stream)->file, F_DUPFD_CLOEXEC, 0);
    if (ls_recorder_start_with(recorder, stream))
        return file;
    close(file);
    return -1;
}

void ls_recorder_end(LsRecorder *recorder, LsProcessState state, int status)
{
    g_mutex_lock(&recorder->lock);
    LsPhase before = recorder->phase;
    if (before < LS_PHASE_ENDING) {
        recorder->phase = before == LS_PHASE_WAITING ? LS_PHASE_CLOSING : LS_PHASE_ENDING;
        recorder->end_state = state;
        recorder->end_status = status;
        recorder->status.end_time = ls_run_now(recorder->run);
    }
    if (before == LS_PHASE_RECORDING) {
        ls_stream_wake(ls_reader_get_stream(recorder->reader));
        ls_follower_close(recorder->follower);
    }
    g_mutex_unlock(&recorder->lock);
    if (before == LS_PHASE_WAITING)
        finish(recorder, NULL);
}

void ls_recorder_join(LsRecorder *recorder)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    while (recorder->phase != LS_PHASE_FINISHED)
        g_cond_wait(&recorder->changed, &recorder->lock);
}
