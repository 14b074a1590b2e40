/* A leak check from end to end: stop, read, resume, link, mark, explain, publish. */
#include "record/recorder-private.h"

#include "base/error.h"
#include "graph/holders.h"
#include "graph/marker.h"
#include "process/live-image.h"
#include "process/proc-files.h"
#include "process/tracer.h"
#include "scan/root-names.h"

#include <glib/gi18n.h>

enum { MOST_TRIES = 12 };

typedef struct {
    LsRecorder *recorder;
    const LsRequest *request; /* or NULL */
    LsCheck *check;
    LsScan *scan;
    gboolean was_killed;
    GArray *stacks;     /* a copy, as the reader goes on adding to the tree */
    LsSymbols *symbols; /* named only if a suppression needs them */
} Job;

static void add_blind_spot(const Job *job, const char *sentence)
{
    g_ptr_array_add(job->check->blind_spots, g_strdup(sentence));
}

/* Whether a thread is in a realloc. Its block is then neither in the table nor in any one place. */
static gboolean is_resizing(const Job *job, const GArray *threads)
{
    g_autoptr(GArray) resizes = ls_stream_list_resizes(job->recorder->stream);
    for (guint i = 0; i < resizes->len; i++) {
        for (guint j = 0; j < threads->len; j++) {
            if (g_array_index(threads, LsStoppedThread, j).descriptor == g_array_index(resizes, guint64, i))
                return TRUE;
        }
    }
    return FALSE;
}

static void read_stopped_process(Job *job, GArray *threads, GError **error)
{
    LsRecorder *recorder = job->recorder;
    const LsTarget *target = ls_stream_refresh_target(recorder->stream);
    g_autoptr(LsHints) hints = ls_target_make_hints(target);
    if (job->request)
        hints->asker = (LsAsker){job->request->descriptor, job->request->state};
    job->check->threads_stopped = threads->len;
    g_autoptr(LsImage) image = ls_live_image_open(target->pid, threads, error);
    g_autoptr(LsBlockList) blocks = image ? ls_block_list_from_heap(target->heap, error) : NULL;
    if (blocks)
        job->scan = ls_scan_read(image, blocks, hints, &recorder->run->check_progress, error);
}

/* Returns FALSE, with the reason in `error`, if another try may do better. */
static gboolean try_to_read(Job *job, GError **error)
{
    LsRecorder *recorder = job->recorder;
    LsStreamFacts *facts = ls_stream_get_facts(recorder->stream);
    ls_recorder_catch_up(recorder);
    g_autoptr(GArray) threads =
        ls_tracer_stop(recorder->run->supervisor, facts->target.pid, &facts->target.layout,
                       ls_trigger_is_final(job->check->trigger) ? LS_WAKE_ALL : LS_WAKE_UNKNOWN, error);
    if (!threads)
        return TRUE;
    double stopped = ls_run_now(recorder->run);
    ls_recorder_catch_up(recorder);
    const char *obstacle = NULL;
    gboolean is_lasting = TRUE;
    if (facts->is_garbled || ls_stream_get_trouble(recorder->stream) != LS_TROUBLE_NONE) {
        obstacle = _("The recording broke off before this check.");
    } else if (!job->request && facts->last_word.kind == LS_REQUEST_EXEC) {
        obstacle = _("The program was being replaced by another.");
    } else if (is_resizing(job, threads)) {
        obstacle = _("A thread was interrupted in the middle of realloc, so its block could not be read.");
        is_lasting = FALSE;
    } else {
        read_stopped_process(job, threads, error);
    }
    LsHold hold = ls_tracer_resume(recorder->run->supervisor);
    job->was_killed = hold == LS_HOLD_KILLED;
    if (hold == LS_HOLD_KILLED && job->scan) {
        g_clear_pointer(&job->scan, ls_scan_free);
        obstacle = _("The program was killed during the check.");
    } else if (hold != LS_HOLD_KEPT && job->scan) {
        g_clear_pointer(&job->scan, ls_scan_free);
        obstacle = _("Leakscope was paused during the check, so the program was let go. Check again.");
        is_lasting = FALSE;
    }
    job->check->pause_seconds += ls_run_now(recorder->run) - stopped;
    if (obstacle)
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, obstacle);
    return is_lasting;
}

/* With the model locked. */
static void read_process(Job *job)
{
    LsStream *stream = job->recorder->stream;
    g_autoptr(GError) error = NULL;
    ls_stream_hold_resizes(stream, TRUE);
    for (int tries = 1; !try_to_read(job, &error) && tries < MOST_TRIES; tries++) {
        g_clear_error(&error);
        ls_recorder_catch_up(job->recorder);
        g_usleep(250UL << tries);
    }
    ls_stream_hold_resizes(stream, FALSE);
    if (error)
        add_blind_spot(job, error->message);
    else if (job->scan && job->scan->graph->n_blocks && job->recorder->run->options->suppressions)
        job->stacks = g_array_copy(ls_stream_get_facts(stream)->target.heap->stacks.nodes);
}

static const char *find_suppression(LsStackId stack, LsCall call, LsVerdict verdict, gpointer data)
{
    Job *job = data;
    const LsRun *run = job->recorder->run;
    if (!job->symbols)
        job->symbols = ls_symbolizer_name_all(run->symbolizer);
    g_autoptr(GPtrArray) frames = ls_stack_frames(job->symbols, job->stacks, stack);
    return ls_suppressions_match(run->options->suppressions, job->symbols, frames, call, verdict);
}

static void describe_coverage(const Job *job)
{
    LsCheck *check = job->check;
    ls_amount_add(&check->totals[LS_VERDICT_REACHABLE], job->scan->graph->list->in_pools);
    check->bytes_scanned = job->scan->bytes_scanned;
    check->bytes_unreadable = job->scan->bytes_unreadable;
    if (check->bytes_unreadable) {
        g_autofree char *size = g_format_size(check->bytes_unreadable);
        g_ptr_array_add(
            check->blind_spots,
            g_strdup_printf(_("%s of the program’s memory could not be read. A block that is held only "
                              "from there shows as lost."),
                            size));
    }
}

static void follow_growth(const Job *job, const guint8 *verdicts, LsCheckFlags flags)
{
    LsRecorder *recorder = job->recorder;
    LsGrowthTracker *tracker = recorder->growth_tracker;
    ls_growth_tracker_add_check(tracker, job->check->time, job->scan->graph, verdicts);
    if (flags & LS_CHECK_MARK)
        ls_growth_tracker_mark(tracker);
    if (!(flags & LS_CHECK_FIND_HOLDERS || recorder->run->options->find_holders ||
          ls_growth_tracker_has_growth(tracker)))
        return;
    double start = ls_run_now(recorder->run);
    g_autoptr(LsRootNamer) namer = ls_root_namer_new(job->scan, recorder->run->symbolizer);
    ls_find_holders(job->scan->graph, verdicts, ls_root_namer_name, namer, job->check);
    ls_growth_tracker_keep_holders(tracker, job->check);
    job->check->holders_seconds = ls_run_now(recorder->run) - start;
}

static void clear_lost_flags(const guint64 *addresses, LsBlock *blocks, guint count, gpointer unused)
{
    for (guint i = 0; i < count; i++)
        blocks[i].lost = FALSE;
}

/* For the map. A block that has been freed since was not lost after all, and its successor is younger. */
static void flag_lost_blocks(const Job *job, const guint8 *verdicts)
{
    const LsGraph *graph = job->scan->graph;
    const LsHeap *heap = ls_stream_get_facts(job->recorder->stream)->target.heap;
    if (job->recorder->checks->len)
        ls_heap_foreach(heap, clear_lost_flags, NULL);
    for (guint32 i = 0; job->check->totals[LS_VERDICT_LOST].blocks && i < graph->n_blocks; i++) {
        if (verdicts[i] != LS_VERDICT_LOST && verdicts[i] != LS_VERDICT_INDIRECT)
            continue;
        LsBlock *block = ls_heap_find(heap, graph->blocks[i].address);
        if (block && ls_heap_site(heap, block->site)->stack == graph->stacks[i])
            block->lost = TRUE;
    }
}

static void publish(const Job *job, const guint8 *verdicts)
{
    LsRecorder *recorder = job->recorder;
    LsCheck *check = job->check;
    guint64 lost_bytes = check->totals[LS_VERDICT_LOST].bytes + check->totals[LS_VERDICT_INDIRECT].bytes;
    check->complete = check->blind_spots->len == 0;
    ls_recorder_lock_model(recorder);
    ls_timeline_add_check(recorder->timeline, &(LsCheckMark){check->time, lost_bytes});
    if (verdicts)
        flag_lost_blocks(job, verdicts);
    ls_recorder_unlock_model(recorder);

    GArray *growth = verdicts ? ls_growth_tracker_list(recorder->growth_tracker, check) : NULL;
    g_mutex_lock(&recorder->state_lock);
    if (growth) {
        g_array_unref(recorder->growth);
        recorder->growth = growth;
    }
    if (recorder->checks->len == LS_KEPT_CHECKS)
        g_ptr_array_remove_index(recorder->checks, 0);
    g_ptr_array_add(recorder->checks, ls_check_ref(check));
    check->number = ++recorder->status.n_checks;
    recorder->status.lost_bytes = lost_bytes;
    g_mutex_unlock(&recorder->state_lock);
    recorder->run->tell(recorder, LS_RECORDER_CHECKED, recorder->run->data);
}

static const LsCheck *last_complete_check(const LsRecorder *recorder)
{
    for (guint i = recorder->checks->len; i-- > 0;) {
        const LsCheck *check = g_ptr_array_index(recorder->checks, i);
        if (check->complete)
            return check;
    }
    return NULL;
}

static void judge(Job *job, LsCheckFlags flags)
{
    LsRecorder *recorder = job->recorder;
    g_autofree guint8 *verdicts = NULL;
    if (job->scan) {
        ls_scan_link(job->scan);
        g_atomic_int_set(&recorder->run->check_progress, LS_CHECK_LINKED);
        verdicts = ls_mark_and_sweep(job->scan->graph, job->stacks ? find_suppression : NULL, job,
                                     last_complete_check(recorder), job->check);
        describe_coverage(job);
        g_atomic_int_set(&recorder->run->check_progress, LS_CHECK_MARKED);
    }
    job->check->seconds = ls_run_now(recorder->run) - job->check->time;
    if (job->scan)
        follow_growth(job, verdicts, flags);
    publish(job, verdicts);
}

static gboolean is_about_to_end(const LsRecorder *recorder)
{
    return ls_stream_get_facts(recorder->stream)->last_word.kind != LS_REQUEST_CHECK ||
           g_atomic_int_get(&recorder->is_ending);
}

/* Returns FALSE if no check was made, because the process's last one has been or is about to be. */
static gboolean run_check(Job *job, LsCheckFlags flags)
{
    LsRecorder *recorder = job->recorder;
    g_clear_pointer(&recorder->last_scan, ls_scan_free);
    ls_recorder_lock_model(recorder);
    ls_recorder_catch_up(recorder);
    gboolean is_final = ls_trigger_is_final(job->check->trigger);
    gboolean is_wanted = is_final || !is_about_to_end(recorder);
    if (is_wanted) {
        ls_recorder_survey(recorder);
        job->check->time = ls_run_now(recorder->run);
        read_process(job);
        is_wanted =
            is_final || job->scan ||
            (!job->was_killed && !is_about_to_end(recorder) && ls_find_live_thread(recorder->status.pid));
    }
    ls_recorder_unlock_model(recorder);
    if (is_final)
        ls_stream_answer(job->request, 0);
    if (is_wanted)
        judge(job, flags);
    return is_wanted;
}

LsCheck *ls_recorder_make_check(LsRecorder *recorder, LsTrigger trigger, LsCheckFlags flags,
                                const LsRequest *request)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->check_lock);
    LsRun *run = recorder->run;
    Job job = {recorder, request, ls_check_new()};
    job.check->trigger = trigger;
    g_atomic_int_set(&run->check_progress, 0);
    g_atomic_int_inc(&run->checks_running);
    if (!run_check(&job, flags))
        g_clear_pointer(&job.check, ls_check_unref);
    g_atomic_int_add(&run->checks_running, -1);

    if (run->options->keep_graph && !recorder->status.bystander)
        recorder->last_scan = g_steal_pointer(&job.scan);
    g_clear_pointer(&job.scan, ls_scan_free);
    g_clear_pointer(&job.stacks, g_array_unref);
    g_clear_pointer(&job.symbols, ls_symbols_unref);
    return job.check;
}

gboolean ls_recorder_check(LsRecorder *recorder, LsTrigger trigger, LsCheckFlags flags)
{
    if (!ls_recorder_begin_task(recorder))
        return FALSE;
    g_autoptr(LsCheck) check = ls_recorder_make_check(recorder, trigger, flags, NULL);
    ls_recorder_end_task(recorder);
    return check != NULL;
}

gboolean ls_recorder_find_holders(LsRecorder *recorder, guint64 address, LsChain *chain, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->check_lock);
    const LsScan *scan = recorder->last_scan;
    guint32 block = scan ? ls_graph_find_block(scan->graph, address) : LS_NO_BLOCK;
    if (block == LS_NO_BLOCK) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                            _("The last check did not see this block. Check for leaks, and ask again."));
        return FALSE;
    }
    g_autoptr(LsRootNamer) namer = ls_root_namer_new(scan, recorder->run->symbolizer);
    ls_find_block_holders(scan->graph, block, ls_root_namer_name, namer, chain);
    return TRUE;
}
