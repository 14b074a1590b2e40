/* Holds a loaded snapshot to the promises of snapshot.h, so that no other code needs to doubt it. */
#include "snapshot/capture-format.h"

#include <math.h>

/* Inlined calls make a stack longer than its nodes, and a call tree larger; these bound by how much. */
enum { MOST_FRAMES_IN_STACK = 1 << 18, MOST_FRAMES_IN_TREE = 1 << 28 };

#define LONGEST_SECONDS 1e10

/* False for NaN. */
static gboolean is_time(double seconds)
{
    return fabs(seconds) <= LONGEST_SECONDS;
}

static gboolean has_frames(const LsProcess *process, LsStackId stack)
{
    return stack >= LS_FIRST_STACK && stack < process->stacks->len;
}

static gboolean modules_are_valid(const LsSymbols *symbols)
{
    for (guint n = 0; n < symbols->modules->len; n++) {
        const LsModule *module = &g_array_index(symbols->modules, LsModule, n);
        /* A build id becomes part of a path when debug files are looked for. */
        const char *id = module->build_id ? module->build_id : "";
        if (!module->path || (guint)module->names > LS_NAMES_MISMATCH ||
            id[strspn(id, "0123456789abcdefABCDEF")])
            return FALSE;
    }
    return TRUE;
}

/* Each frame belongs to exactly the location that it names. */
static gboolean locations_are_valid(const LsSymbols *symbols)
{
    guint64 n_frames = 0;
    for (guint i = 0; i < symbols->locations->len; i++) {
        const LsLocation *location = ls_symbols_location(symbols, i);
        if ((location->module != LS_NO_MODULE && location->module >= symbols->modules->len) ||
            !location->n_frames || (guint64)location->first_frame + location->n_frames > symbols->frames->len)
            return FALSE;
        for (guint32 j = 0; j < location->n_frames; j++) {
            if (ls_symbols_frame(symbols, location->first_frame + j)->location != i)
                return FALSE;
        }
        n_frames += location->n_frames;
    }
    return n_frames == symbols->frames->len;
}

static gboolean stacks_are_valid(const LsSymbols *symbols, const GArray *stacks)
{
    if (stacks->len < LS_FIRST_STACK)
        return FALSE;
    g_autofree guint32 *depths = g_new0(guint32, stacks->len);
    guint64 n_frames = 0;
    for (LsStackId id = LS_FIRST_STACK; id < stacks->len; id++) {
        const LsStackNode *node = &g_array_index(stacks, LsStackNode, id);
        if (node->parent >= id || node->location >= symbols->locations->len)
            return FALSE;
        guint32 own = ls_symbols_location(symbols, node->location)->n_frames;
        depths[id] = depths[node->parent] + own;
        n_frames += own;
        if (depths[id] > MOST_FRAMES_IN_STACK)
            return FALSE;
    }
    return n_frames <= MOST_FRAMES_IN_TREE;
}

static gboolean threads_are_valid(const LsProcess *process)
{
    for (guint n = 0; n < process->threads->len; n++) {
        const LsThread *thread = &g_array_index(process->threads, LsThread, n);
        if (!memchr(thread->name, '\0', sizeof thread->name))
            return FALSE;
    }
    return process->threads->len <= LS_MAX_THREAD_LABELS;
}

static gboolean sites_are_valid(const LsProcess *process, const GArray *sites)
{
    for (guint n = 0; n < sites->len; n++) {
        const LsSite *site = &g_array_index(sites, LsSite, n);
        if (!has_frames(process, site->stack) || site->thread >= process->threads->len ||
            site->call >= LS_N_CALLS)
            return FALSE;
    }
    return TRUE;
}

static gboolean accesses_are_valid(const LsProcess *process)
{
    for (guint n = 0; n < process->accesses->len; n++) {
        const LsAccess *access = &g_array_index(process->accesses, LsAccess, n);
        if (!is_time(access->least_lifetime) || !is_time(access->most_lifetime) ||
            !is_time(access->total_lifetime / (double)MAX(access->blocks, 1)))
            return FALSE;
    }
    return process->accesses->len == 0 || process->accesses->len == process->sites->len;
}

static gboolean timeline_is_valid(const LsProcess *process)
{
    for (guint n = 0; n < process->timeline->len; n++) {
        const LsTimelinePoint *point = &g_array_index(process->timeline, LsTimelinePoint, n);
        for (guint i = 0; i < LS_TIMELINE_TOP; i++) {
            LsStackId stack = point->top[i].stack;
            if (point->top[i].bytes ? !has_frames(process, stack) : stack >= process->stacks->len)
                return FALSE;
        }
        if (!is_time(point->time))
            return FALSE;
    }
    for (guint n = 0; n < process->check_marks->len; n++) {
        const LsCheckMark *mark = &g_array_index(process->check_marks, LsCheckMark, n);
        if (!is_time(mark->time))
            return FALSE;
    }
    /* The newest cohorts may belong to the point that is yet to come. */
    for (guint n = 0; n < process->cohorts->len; n++) {
        const LsCohort *cohort = &g_array_index(process->cohorts, LsCohort, n);
        if (!has_frames(process, cohort->stack) || cohort->point > process->timeline->len)
            return FALSE;
    }
    return TRUE;
}

static gboolean map_is_valid(const LsProcess *process)
{
    for (guint n = 0; n < process->map->len; n++) {
        const LsMapRun *run = &g_array_index(process->map, LsMapRun, n);
        if (!has_frames(process, run->stack) || run->length > G_MAXUINT64 - run->address)
            return FALSE;
    }
    return TRUE;
}

static gboolean holder_is_valid(const LsProcess *process, const LsHolder *holder)
{
    if (holder->kind == LS_HOLDER_BLOCK)
        return has_frames(process, holder->stack);
    return (guint)holder->kind < LS_N_HOLDER_KINDS && holder->name && holder->stack < process->stacks->len;
}

static gboolean holders_are_valid(const LsProcess *process, const GArray *holders)
{
    for (guint n = 0; n < holders->len; n++) {
        const LsHolder *holder = &g_array_index(holders, LsHolder, n);
        if (!holder_is_valid(process, holder))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_is_valid(const LsProcess *process, const LsCheck *check)
{
    for (guint n = 0; n < check->leaks->len; n++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, n);
        if ((guint)leak->verdict >= LS_N_VERDICTS || leak->verdict == LS_VERDICT_REACHABLE ||
            (guint)leak->call >= LS_N_CALLS || !has_frames(process, leak->stack) ||
            leak->blocks->len > LS_LISTED_BLOCKS)
            return FALSE;
    }
    for (guint n = 0; n < check->chains->len; n++) {
        const LsChain *chain = &g_array_index(check->chains, LsChain, n);
        if (!has_frames(process, chain->stack) || !holders_are_valid(process, chain->steps))
            return FALSE;
    }
    for (guint i = 0; i < check->retained->len; i++) {
        const LsRetained *node = &g_array_index(check->retained, LsRetained, i);
        if ((node->parent != LS_NO_PARENT && node->parent >= i) || !holder_is_valid(process, &node->holder))
            return FALSE;
    }
    return (guint)check->trigger < LS_N_TRIGGERS && is_time(check->time) && is_time(check->pause_seconds) &&
           is_time(check->seconds) && is_time(check->holders_seconds);
}

static gboolean growth_is_valid(const LsProcess *process, const LsGrowth *growth)
{
    for (guint n = 0; n < growth->history->len; n++) {
        const LsGrowthPoint *point = &g_array_index(growth->history, LsGrowthPoint, n);
        if (!is_time(point->time))
            return FALSE;
    }
    return has_frames(process, growth->stack) && holders_are_valid(process, growth->held_by) &&
           growth->bytes_per_second >= 0 && growth->bytes_per_second < (double)G_MAXINT64;
}

static const char *find_process_fault(const LsSymbols *symbols, const LsProcess *process)
{
    const LsProcessStatus *status = &process->status;
    if ((guint)status->state >= LS_N_PROCESS_STATES || !is_time(status->start_time) ||
        !is_time(status->end_time) || !is_time(status->heap.peak_time) || !threads_are_valid(process))
        return "process";
    if (!stacks_are_valid(symbols, process->stacks))
        return "stacks";
    if (!sites_are_valid(process, process->sites) || !sites_are_valid(process, process->mapping_sites) ||
        !accesses_are_valid(process))
        return "sites";
    if (!timeline_is_valid(process))
        return "timeline";
    if (!map_is_valid(process))
        return "map";
    for (guint i = 0; i < process->checks->len; i++) {
        if (!check_is_valid(process, g_ptr_array_index(process->checks, i)))
            return "checks";
    }
    for (guint n = 0; n < process->growth->len; n++) {
        const LsGrowth *growth = &g_array_index(process->growth, LsGrowth, n);
        if (!growth_is_valid(process, growth))
            return "growth";
    }
    return NULL;
}

const char *ls_snapshot_find_fault(const LsSnapshot *snapshot)
{
    if ((guint)snapshot->profile >= LS_N_PROFILES || !snapshot->processes->len)
        return "run";
    if (!modules_are_valid(snapshot->symbols) || !locations_are_valid(snapshot->symbols))
        return "symbols";
    guint32 last_id = 0;
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(snapshot->processes, i);
        const char *fault =
            process->status.id > last_id ? find_process_fault(snapshot->symbols, process) : "run";
        if (fault)
            return fault;
        last_id = process->status.id;
    }
    return NULL;
}
