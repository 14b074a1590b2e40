#include "record/checker.h"

#include "analysis/growth.h"
#include "base/error.h"
#include "graph/cycles.h"
#include "graph/holders.h"
#include "graph/inherited.h"
#include "graph/marker.h"
#include "process/live-image.h"
#include "record/births.h"
#include "record/check-job.h"
#include "record/contents.h"
#include "scan/root-names.h"
#include "suppress/leak-filter.h"
#include "types/totals.h"
#include "types/typing.h"

#include <glib/gi18n.h>

struct LsChecker {
    LsRun *run;
    int pid;
    LsProcessRules *rules;
    LsAskParent ask_parent;
    gpointer parent;

    GMutex check_lock; /* held throughout a check, and taken before `results_lock` */
    LsGrowthTracker *growth_tracker;
    LsSites *sites;
    LsCheck *types_base; /* the mark, or else the first check with types; or NULL */
    LsScan *last_scan;
    gboolean has_made_last_check; /* at the program's request */
    LsLostBlocks for_children;    /* by the last complete check, published or not */
    gboolean has_final_check;     /* that check was one */

    GMutex results_lock;
    GPtrArray *checks;
    guint32 n_checks, mark;
    GArray *marks, *growth;
    LsLostBlocks lost;
};

LsChecker *ls_checker_new(LsRun *run, int pid, LsProcessRules *rules)
{
    LsChecker *checker = g_new(LsChecker, 1);
    *checker = (LsChecker){
        .run = run,
        .pid = pid,
        .rules = rules,
        .growth_tracker = ls_growth_tracker_new(),
        .sites = ls_sites_new(run->symbolizer),
        .checks = g_ptr_array_new_with_free_func((GDestroyNotify)ls_check_unref),
        .marks = g_array_new(FALSE, FALSE, sizeof(LsCheckMark)),
        .growth = ls_growth_array_new(),
    };
    return checker;
}

void ls_checker_set_parent(LsChecker *checker, LsAskParent ask, gpointer parent)
{
    checker->ask_parent = ask;
    checker->parent = parent;
}

void ls_checker_close(LsChecker *checker, gboolean has_forked)
{
    g_mutex_lock(&checker->check_lock);
    if (!has_forked)
        g_clear_pointer(&checker->for_children.blocks, g_array_unref);
    g_mutex_unlock(&checker->check_lock);
    g_clear_pointer(&checker->growth_tracker, ls_growth_tracker_free);
    g_clear_pointer(&checker->sites, ls_sites_free);
    g_clear_pointer(&checker->types_base, ls_check_unref);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->results_lock);
    g_clear_pointer(&checker->lost.blocks, g_array_unref);
}

void ls_checker_free(LsChecker *checker)
{
    ls_checker_close(checker, FALSE);
    g_clear_pointer(&checker->last_scan, ls_scan_free);
    g_ptr_array_unref(checker->checks);
    g_array_unref(checker->marks);
    g_array_unref(checker->growth);
    g_free(checker);
}

static const LsCheck *last_complete_check(const LsChecker *checker)
{
    for (guint i = checker->checks->len; i-- > 0;) {
        const LsCheck *check = g_ptr_array_index(checker->checks, i);
        if (check->complete)
            return check;
    }
    return NULL;
}

/* The program's call of exit is then that of _start, whose frame is smaller than this. */
static gboolean has_left_main(const LsCheckJob *job)
{
    const guint64 start_frame_bytes = 128;
    return job->check->trigger == LS_TRIGGER_EXIT &&
           job->layout.stack_end - job->request->state.stack_pointer < start_frame_bytes;
}

static void excuse_inherited_blocks(const LsCheckJob *job)
{
    LsGraph *graph = job->scan->graph;
    g_autoptr(LsCheck) trial = ls_check_new();
    g_autofree guint8 *verdicts = ls_mark_and_sweep(graph, NULL, NULL, NULL, trial);
    g_autoptr(GArray) dropped =
        ls_list_dropped(graph, verdicts, has_left_main(job) ? NULL : job->origin->event.locals);
    if (!ls_job_may_ask_parent(job) || job->origin->event.withholds_pages ||
        job->scan->hints->has_discarded_pages)
        g_array_set_size(dropped, 0);
    if (dropped->len)
        job->checker->ask_parent(job->checker->parent, job->origin, dropped);
    graph->excused = ls_list_excused(graph, verdicts, dropped);
}

static void link_graph(const LsCheckJob *job)
{
    if (job->scan->clues && job->scan->clues->gobject.end) {
        g_autoptr(LsSymbols) symbols = ls_symbolizer_name_all(job->run->symbolizer);
        ls_scan_drop_bookkeeping(job->scan, symbols, job->stacks);
    }
    ls_scan_link(job->scan);
    g_atomic_int_set(&job->run->check_progress, LS_CHECK_LINKED);
    if (job->origin)
        excuse_inherited_blocks(job);
}

/* Gives the scan's blocks their verdicts. It changes nothing but the job. */
static void mark(LsCheckJob *job)
{
    LsRun *run = job->run;
    g_autoptr(LsLeakFilter) filter = ls_leak_filter_new(&(LsLeakFilterInput){
        run->options->suppressions, job->checker->rules, run->symbolizer, job->stacks, job->has_own_code});
    LsMarkRules rules = {ls_leak_filter_match, ls_leak_filter_find_maker, filter};
    job->verdicts = ls_mark_by_rules(job->scan->graph, job->is_for_child ? (LsMarkRules){0} : rules,
                                     last_complete_check(job->checker), job->check);
    ls_leak_filter_annotate(filter, job->check);
    ls_type_leaks(job->scan->graph, job->verdicts, job->check);
    ls_find_cycles(job->scan->graph, job->verdicts, job->check);
    ls_scan_describe_coverage(job->scan, job->check);
    g_atomic_int_set(&run->check_progress, LS_CHECK_MARKED);
}

static void find_births(const guint32 *blocks, guint count, float *births, gpointer data)
{
    const LsCheckJob *job = data;
    ls_reader_find_births(job->reader, job->scan->graph, blocks, count, job->heap_time, births);
}

static void find_owners(const LsCheckJob *job)
{
    LsRun *run = job->run;
    g_autoptr(LsSymbols) symbols = ls_symbolizer_name_all(run->symbolizer);
    g_autoptr(LsBlame) blame = ls_blame_new(symbols, (const char *const *)run->options->skip);
    ls_growth_tracker_attribute(job->checker->growth_tracker,
                                &(LsGainEvidence){job->scan->graph, job->verdicts, symbols, job->stacks,
                                                  blame, find_births, (gpointer)job});
}

static void sum_types(const LsCheckJob *job, LsCheckFlags flags)
{
    LsChecker *checker = job->checker;
    if (flags & LS_CHECK_MARK)
        g_clear_pointer(&checker->types_base, ls_check_unref);
    ls_sum_types(job->scan->graph, checker->types_base, job->check);
    checker->types_base = checker->types_base ?: ls_check_ref(job->check);
}

static void follow_growth(const LsCheckJob *job, LsCheckFlags flags)
{
    LsChecker *checker = job->checker;
    LsGrowthTracker *tracker = checker->growth_tracker;
    ls_growth_tracker_add_check(tracker, job->heap_time, job->allocations, job->scan->graph, job->verdicts);
    if (flags & LS_CHECK_MARK)
        ls_growth_tracker_mark(tracker);
    gboolean is_asked = flags & LS_CHECK_FIND_HOLDERS || checker->run->options->find_holders;
    if (!is_asked && !ls_growth_tracker_has_growth(tracker))
        return;
    job->check->holders_unasked = !is_asked;
    double start = ls_run_now(checker->run);
    if (ls_growth_tracker_has_growth(tracker))
        find_owners(job);
    g_autoptr(LsRootNamer) namer = ls_root_namer_new(job->scan, checker->run->symbolizer);
    ls_find_holders(job->scan->graph, job->verdicts, ls_root_namer_name, namer, job->check);
    ls_growth_tracker_keep_holders(tracker, job->check);
    job->check->holders_seconds = ls_run_now(checker->run) - start;
}

/* The caller unrefs its array. */
static LsLostBlocks list_unreached(const LsCheckJob *job)
{
    LsChecker *checker = job->checker;
    LsLostBlocks unreached = {ls_list_unreached(job->scan->graph, job->verdicts), job->heap_time};
    if (job->check->blind_spots->len == 0) {
        g_clear_pointer(&checker->for_children.blocks, g_array_unref);
        checker->for_children = (LsLostBlocks){g_array_ref(unreached.blocks), unreached.time};
        checker->has_final_check = ls_trigger_is_final(job->check->trigger);
    }
    return unreached;
}

static void publish(const LsCheckJob *job, LsCheckFlags flags)
{
    LsChecker *checker = job->checker;
    LsCheck *check = job->check;
    if (job->error)
        g_ptr_array_add(check->blind_spots, g_strdup(job->error->message));
    check->complete = check->blind_spots->len == 0;
    GArray *growth = job->scan ? ls_growth_tracker_list(checker->growth_tracker, check) : NULL;
    LsLostBlocks lost = job->scan ? list_unreached(job) : (LsLostBlocks){0};

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->results_lock);
    if (job->scan) {
        g_array_unref(checker->growth);
        g_clear_pointer(&checker->lost.blocks, g_array_unref);
        checker->growth = growth;
        checker->lost = lost;
    }
    if (checker->checks->len == LS_KEPT_CHECKS)
        g_ptr_array_remove_index(checker->checks, 0);
    g_ptr_array_add(checker->checks, ls_check_ref(check));
    check->number = ++checker->n_checks;
    if (job->scan && flags & LS_CHECK_MARK)
        checker->mark = check->number;
    ls_check_marks_add(checker->marks, (LsCheckMark){check->time, ls_check_lost(check).bytes});
}

static void clear_findings(LsCheckJob *job)
{
    g_clear_pointer(&job->scan, ls_scan_free);
    g_clear_pointer(&job->classes, ls_classes_free);
    g_clear_pointer(&job->verdicts, g_free);
    g_clear_pointer(&job->stacks, g_array_unref);
    g_clear_error(&job->error);
}

static gboolean read_and_mark(LsCheckJob *job)
{
    if (!ls_job_read_process(job))
        return FALSE;
    if (job->scan)
        link_graph(job);
    gboolean is_waiting = ls_trigger_ends_process(job->check->trigger) && ls_job_answers_late(job);
    gboolean shows_contents = job->run->options->show_contents && !job->is_for_child;
    if (is_waiting && !shows_contents)
        ls_stream_answer(job->request, 0);
    if (job->classes)
        ls_find_types(job->scan, job->classes, job->stacks, job->checker->sites, job->run->symbolizer);
    if (job->scan)
        mark(job);
    g_autoptr(LsImage) image = shows_contents ? ls_live_image_open(job->pid, NULL, NULL) : NULL;
    if (image)
        ls_check_add_contents(job->check, image);
    if (is_waiting && shows_contents)
        ls_stream_answer(job->request, 0);
    return TRUE;
}

/* A register that was not read may hold any block that no earlier check has found lost. */
static gboolean needs_all_registers(const LsCheckJob *job)
{
    gboolean is_first = !last_complete_check(job->checker);
    for (guint i = 0; job->lacks_registers && i < job->check->leaks->len; i++) {
        const LsLeak *leak = &g_array_index(job->check->leaks, LsLeak, i);
        if (leak->verdict != LS_VERDICT_SUPPRESSED && (is_first || leak->fresh.blocks))
            return TRUE;
    }
    return FALSE;
}

static gboolean repeat_with_all_registers(LsCheckJob *job)
{
    g_autoptr(LsCheck) first = job->check;
    job->check = ls_check_new();
    job->check->trigger = first->trigger;
    job->check->time = first->time;
    job->check->pause_seconds = first->pause_seconds;
    job->waking = LS_WAKE_UNKNOWN;
    clear_findings(job);
    return read_and_mark(job);
}

static gboolean run_check(LsCheckJob *job, LsCheckFlags flags)
{
    job->waking = ls_trigger_ends_process(job->check->trigger) ? LS_WAKE_ALL : LS_WAKE_FEW;
    if (!read_and_mark(job) || (needs_all_registers(job) && !repeat_with_all_registers(job)))
        return FALSE;
    if (job->scan)
        sum_types(job, flags);
    job->check->seconds = ls_run_now(job->run) - job->check->time;
    if (job->scan)
        follow_growth(job, flags);
    publish(job, flags);
    return TRUE;
}

LsCheck *ls_checker_check(LsChecker *checker, LsReader *reader, LsTrigger trigger, LsCheckFlags flags,
                          const LsRequest *request)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker =
        flags & LS_CHECK_HAS_LOCK ? NULL : g_mutex_locker_new(&checker->check_lock);
    LsRun *run = checker->run;
    if (checker->has_made_last_check) {
        if (ls_trigger_ends_process(trigger))
            ls_stream_answer(request, 0);
        return NULL;
    }
    checker->has_made_last_check = trigger == LS_TRIGGER_PROGRAM_LAST;
    g_clear_pointer(&checker->last_scan, ls_scan_free);
    LsCheckJob job = {checker, checker->run, checker->pid, reader, request, ls_check_new()};
    job.check->trigger = trigger;
    job.is_alone = (flags & LS_CHECK_IS_ALONE) != 0;
    g_atomic_int_set(&run->check_progress, 0);
    g_atomic_int_inc(&run->checks_running);
    if (!run_check(&job, flags))
        g_clear_pointer(&job.check, ls_check_unref);
    g_atomic_int_add(&run->checks_running, -1);
    if (flags & LS_CHECK_KEEP_GRAPH)
        checker->last_scan = g_steal_pointer(&job.scan);
    clear_findings(&job);
    return job.check;
}

gboolean ls_checker_try_lock(LsChecker *checker)
{
    return g_mutex_trylock(&checker->check_lock);
}

void ls_checker_unlock(LsChecker *checker)
{
    g_mutex_unlock(&checker->check_lock);
}

typedef struct {
    const LsFork *fork;
    GArray *dropped;
} Question;

static void keep_live(LsRecording *recording, gpointer data)
{
    const Question *question = data;
    ls_dropped_keep_live(question->dropped, recording->heap, question->fork);
}

/* Returns FALSE if the process is ending. */
static gboolean check_for_child(LsChecker *checker, LsReader *reader, Question question)
{
    g_autoptr(LsCheck) check = ls_check_new();
    LsCheckJob job = {checker, checker->run, checker->pid,         reader,
                      NULL,    check,        .is_for_child = TRUE, .waking = LS_WAKE_FEW};
    gboolean is_made = read_and_mark(&job);
    if (job.scan && check->blind_spots->len == 0) {
        g_autoptr(GArray) unreached = list_unreached(&job).blocks;
        ls_dropped_remove_unreached(question.dropped, unreached);
        /* Another thread may have had the only pointer at the fork, and have freed the block since. */
        if (question.fork->had_threads) {
            ls_dropped_keep_shared(question.dropped, job.scan->graph);
            ls_reader_call(reader, keep_live, &question);
        }
    } else if (is_made) {
        g_array_set_size(question.dropped, 0);
    }
    clear_findings(&job);
    return is_made;
}

gboolean ls_checker_confirm_dropped(LsChecker *checker, LsReader *reader, const LsFork *fork, GArray *dropped)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->check_lock);
    LsLostBlocks known = checker->for_children;
    if (known.blocks)
        ls_dropped_remove_unreached(dropped, known.blocks);
    /* The last check of the parent of daemon() comes just before its fork. */
    gboolean is_since_fork =
        known.blocks && (known.time >= fork->time || (!reader && checker->has_final_check));
    if (!dropped->len || (is_since_fork && !fork->had_threads))
        return TRUE;
    return reader && check_for_child(checker, reader, (Question){fork, dropped});
}

static void count_checks(const LsChecker *checker, LsProcessStatus *status)
{
    const GArray *marks = checker->marks;
    status->n_checks = checker->n_checks;
    status->mark = checker->mark;
    status->lost_bytes = marks->len ? g_array_index(marks, LsCheckMark, marks->len - 1).lost_bytes : 0;
}

void ls_checker_count(LsChecker *checker, LsProcessStatus *status)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->results_lock);
    count_checks(checker, status);
}

GArray *ls_checker_list_lost(LsChecker *checker)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->results_lock);
    return checker->lost.blocks ? g_array_ref(checker->lost.blocks) : NULL;
}

LsLostBlocks ls_checker_export(LsChecker *checker, LsProcess *process)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->results_lock);
    count_checks(checker, &process->status);
    g_ptr_array_extend(process->checks, checker->checks, (GCopyFunc)(void (*)(void))ls_check_ref, NULL);
    g_array_append_vals(process->check_marks, checker->marks->data, checker->marks->len);
    g_array_unref(process->growth);
    process->growth = g_array_ref(checker->growth);
    return (LsLostBlocks){checker->lost.blocks ? g_array_ref(checker->lost.blocks) : NULL,
                          checker->lost.time};
}

gboolean ls_checker_find_holders(LsChecker *checker, guint64 address, LsChain *chain, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->check_lock);
    const LsScan *scan = checker->last_scan;
    guint32 block = scan ? ls_graph_find_block(scan->graph, address) : LS_NO_BLOCK;
    if (block == LS_NO_BLOCK) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                            _("The last check did not see this block. Check for leaks, and ask again."));
        return FALSE;
    }
    g_autoptr(LsRootNamer) namer = ls_root_namer_new(scan, checker->run->symbolizer);
    ls_find_block_holders(scan->graph, block, ls_root_namer_name, namer, chain);
    return TRUE;
}
