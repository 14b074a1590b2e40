/* Makes a recorder's checks, and answers the program's requests. */
#include "record/recorder-private.h"

#include "process/proc-files.h"
#include "record/accesses.h"
#include "record/notices.h"
#include "record/reader-export.h"

enum { MOST_TASKS = 256, MOST_BLOCKS_TO_CHECK_AT_ONCE = 20000 };

/* Within a task. */
static LsCheck *make_check(LsRecorder *recorder, LsTrigger trigger, LsCheckFlags flags,
                           const LsRequest *request)
{
    LsRun *run = recorder->run;
    if (run->options->keep_graph && !ls_recorder_get_status(recorder).bystander)
        flags |= LS_CHECK_KEEP_GRAPH;
    LsCheck *check = ls_checker_check(recorder->checker, recorder->reader, trigger, flags, request);
    if (check)
        run->tell(recorder, LS_RECORDER_CHECKED, run->data);
    return check;
}

gboolean ls_recorder_check(LsRecorder *recorder, LsTrigger trigger, LsCheckFlags flags)
{
    if (!ls_recorder_begin_task(recorder, LS_PHASE_RECORDING))
        return FALSE;
    g_autoptr(LsCheck) check = make_check(recorder, trigger, flags, NULL);
    ls_recorder_end_task(recorder);
    return check != NULL;
}

static void measure(LsRecording *recording, gpointer unused)
{
    ls_recording_measure(recording);
}

static void answer_request(LsRecorder *recorder, const LsRequest *request, LsCheckFlags flags)
{
    static const LsTrigger triggers[] = {
        [LS_REQUEST_CHECK] = LS_TRIGGER_PROGRAM,
        [LS_REQUEST_EXIT] = LS_TRIGGER_EXIT,
        [LS_REQUEST_EXEC] = LS_TRIGGER_EXEC,
        [LS_REQUEST_SIGNAL] = LS_TRIGGER_SIGNAL,
    };
    const LsRun *run = recorder->run;
    if (request->kind == LS_REQUEST_NAME_STACK) {
        g_autofree char *text = ls_describe_stack(recorder->reader, run->symbolizer, request->stack);
        ls_stream_answer_with_text(request, text);
        return;
    }
    if (request->kind == LS_REQUEST_OFFER || request->kind == LS_REQUEST_RELEASE) {
        ls_follower_take_request(recorder->follower, request);
        return;
    }
    if (request->kind == LS_REQUEST_NOTICE && request->state.value == LS_NOTICE_ISLAND) {
        ls_stream_answer_with_plan(ls_reader_get_stream(recorder->reader), request);
        return;
    }
    if (request->kind == LS_REQUEST_NOTICE) {
        ls_take_notice(recorder->reader, recorder->status.pid, &request->state, recorder->rules);
        ls_stream_answer(request, 0);
        return;
    }
    gboolean is_final = request->kind != LS_REQUEST_CHECK;
    guint64 purpose = is_final ? LS_PURPOSE_CHECK : request->state.value;
    LsTrigger trigger = purpose == LS_PURPOSE_LAST_CHECK ? LS_TRIGGER_PROGRAM_LAST : triggers[request->kind];
    if (is_final && run->options->profile == LS_PROFILE_ACCESS)
        ls_accesses_keep(recorder->reader);
    if (run->options->leak_check) {
        g_autoptr(LsCheck) check =
            make_check(recorder, trigger, flags | (purpose == LS_PURPOSE_MARK ? LS_CHECK_MARK : 0), request);
        if (!is_final)
            ls_stream_answer(request, check && check->totals[LS_VERDICT_LOST].blocks);
        return;
    }
    if (is_final)
        ls_reader_call(recorder->reader, measure, NULL);
    ls_stream_answer(request, 0);
}

typedef struct {
    LsRecorder *recorder;
    LsRequest *request;
} RequestTask;

static gpointer run_request_task(gpointer data)
{
    g_autofree RequestTask *task = data;
    g_autoptr(LsRecorder) recorder = task->recorder;
    g_autofree LsRequest *request = task->request;
    answer_request(recorder, request, 0);
    ls_recorder_end_task(recorder);
    return NULL;
}

/* Each on a thread of its own, as the program's other threads go on sending events meanwhile. */
static void start_request_tasks(LsRecorder *recorder, GQueue *requests)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    for (; requests->length && recorder->phase == LS_PHASE_RECORDING && recorder->n_tasks < MOST_TASKS;
         recorder->n_tasks++) {
        RequestTask task = {ls_recorder_ref(recorder), g_queue_pop_head(requests)};
        g_thread_unref(g_thread_new("request", run_request_task, g_memdup2(&task, sizeof task)));
    }
}

/* Handing the last check of a small process to another thread would take longer than the check. With its one
 * thread waiting, no events come meanwhile; only the kernel knows of a thread that libc has just started. Nor
 * may a child be about to call this reader for its blocks, as the check may wait for that child's. */
static void try_last_check_at_once(LsRecorder *recorder, LsRecording *recording)
{
    GQueue *requests = &recording->facts->requests;
    const LsRequest *next = g_queue_peek_head(requests);
    if (!next || (next->kind != LS_REQUEST_EXIT && next->kind != LS_REQUEST_EXEC) ||
        recording->facts->target.older_blocks != LS_OLDER_NONE || recording->facts->threads_total > 1 ||
        recording->facts->threads->len > 1 || recording->heap->journal ||
        recording->heap->totals.live_blocks > MOST_BLOCKS_TO_CHECK_AT_ONCE ||
        ls_run_has_inquiry(recorder->run) || ls_count_threads(recorder->status.pid) != 1 ||
        !ls_checker_try_lock(recorder->checker))
        return;
    g_autofree LsRequest *request = g_queue_pop_head(requests);
    answer_request(recorder, request, LS_CHECK_HAS_LOCK | LS_CHECK_IS_ALONE);
    ls_checker_unlock(recorder->checker);
}

void ls_recorder_take_requests(LsRecorder *recorder, LsRecording *recording)
{
    try_last_check_at_once(recorder, recording);
    start_request_tasks(recorder, &recording->facts->requests);
}
