/* Holds a loaded snapshot to the promises of snapshot.h, so that no other code needs to doubt it.
 * What concerns one field alone is a rule in capture-schema.c; what relates several is here. */
#include "snapshot/capture-format.h"

#include "snapshot/explanation.h"

#include <math.h>

/* Inlined calls make a stack longer than its nodes, and a call tree larger; these bound by how much. */
enum { MOST_FRAMES_IN_STACK = 1 << 18, MOST_FRAMES_IN_TREE = 1 << 28 };

#define LONGEST_SECONDS 1e10

/* False for NaN. */
static gboolean is_time(double seconds)
{
    return fabs(seconds) <= LONGEST_SECONDS;
}

static gboolean modules_are_valid(const LsSymbols *symbols)
{
    for (guint n = 0; n < symbols->modules->len; n++) {
        const LsModule *module = &g_array_index(symbols->modules, LsModule, n);
        /* A build id becomes part of a path when debug files are looked for. */
        const char *id = module->build_id ? module->build_id : "";
        if (!module->path || id[strspn(id, "0123456789abcdefABCDEF")])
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

/* The number of frames in each stack, or NULL if the tree is not valid. */
static guint32 *measure_stacks(const LsSymbols *symbols, const GArray *stacks)
{
    if (stacks->len < LS_FIRST_STACK)
        return NULL;
    g_autofree guint32 *depths = g_new0(guint32, stacks->len);
    guint64 n_frames = 0;
    for (LsStackId id = LS_FIRST_STACK; id < stacks->len; id++) {
        const LsStackNode *node = &g_array_index(stacks, LsStackNode, id);
        if (node->parent >= id || node->location >= symbols->locations->len)
            return NULL;
        guint32 own = ls_symbols_location(symbols, node->location)->n_frames;
        depths[id] = depths[node->parent] + own;
        n_frames += own;
        if (depths[id] > MOST_FRAMES_IN_STACK)
            return NULL;
    }
    return n_frames <= MOST_FRAMES_IN_TREE ? g_steal_pointer(&depths) : NULL;
}

static gboolean keeps_rule(const LsField *field, gconstpointer row, const GArray *stacks)
{
    if (field->rule == LS_RULE_TIME)
        return is_time(LS_FIELD_VALUE(const double, field, row));
    guint64 value = ls_field_number(field, row);
    if (field->limit)
        return value < field->limit;
    return (field->rule == LS_RULE_STACK_OR_ROOT || value >= LS_FIRST_STACK) && value < stacks->len;
}

/* The first field that breaks a rule, itself or in its rows; or NULL. */
static const LsField *find_broken_rule(const LsSchema *table, LsRows rows, const GArray *stacks)
{
    for (const LsField *field = table->fields; field < table->fields + table->n_fields; field++) {
        for (guint i = 0; (field->rule || field->limit) && i < rows.count; i++) {
            if (!keeps_rule(field, ls_rows_at(rows, i), stacks))
                return field;
        }
        /* The rows of a process or an explanation are tested with its own stacks at hand. */
        for (guint i = 0; field->table && table != &ls_run_schema && i < rows.count; i++) {
            if (find_broken_rule(field->table, ls_field_rows(field, ls_rows_at(rows, i)), stacks))
                return field;
        }
    }
    return NULL;
}

static gboolean buckets_are_valid(const LsProcess *process, const GArray *buckets)
{
    for (guint n = 0; n < buckets->len; n++) {
        if (g_array_index(buckets, LsBucket, n).thread >= process->threads->len)
            return FALSE;
    }
    return TRUE;
}

static gboolean accesses_are_valid(const LsProcess *process)
{
    for (guint n = 0; n < process->accesses->len; n++) {
        const LsAccess *access = &g_array_index(process->accesses, LsAccess, n);
        if (!is_time(access->total_lifetime / (double)MAX(access->blocks, 1)))
            return FALSE;
    }
    return process->accesses->len == 0 || process->accesses->len == process->buckets->len;
}

static gboolean timeline_is_valid(const LsProcess *process)
{
    for (guint n = 0; n < process->timeline->len; n++) {
        const LsTimelinePoint *point = &g_array_index(process->timeline, LsTimelinePoint, n);
        for (guint i = 0; i < LS_TIMELINE_TOP; i++) {
            if (point->top[i].bytes && point->top[i].stack < LS_FIRST_STACK)
                return FALSE;
        }
    }
    /* The newest cohorts may belong to the point that is yet to come. */
    for (guint n = 0; n < process->cohorts->len; n++) {
        if (g_array_index(process->cohorts, LsCohort, n).point > process->timeline->len)
            return FALSE;
    }
    return TRUE;
}

static gboolean map_is_valid(const LsProcess *process)
{
    for (guint n = 0; n < process->map->len; n++) {
        const LsMapRun *run = &g_array_index(process->map, LsMapRun, n);
        if (run->length > G_MAXUINT64 - run->address)
            return FALSE;
    }
    return TRUE;
}

static gboolean holder_is_valid(const LsHolder *holder)
{
    return holder->kind == LS_HOLDER_BLOCK ? holder->stack >= LS_FIRST_STACK : holder->name != NULL;
}

static gboolean holders_are_valid(const GArray *holders)
{
    for (guint n = 0; n < holders->len; n++) {
        if (!holder_is_valid(&g_array_index(holders, LsHolder, n)))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_is_valid(const LsCheck *check)
{
    for (guint n = 0; n < check->leaks->len; n++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, n);
        if (leak->verdict == LS_VERDICT_REACHABLE || leak->blocks->len > LS_LISTED_BLOCKS ||
            (leak->cycle && !holders_are_valid(leak->cycle)))
            return FALSE;
    }
    for (guint n = 0; n < check->chains->len; n++) {
        if (!holders_are_valid(g_array_index(check->chains, LsChain, n).steps))
            return FALSE;
    }
    for (guint i = 0; i < check->retained->len; i++) {
        const LsRetained *node = &g_array_index(check->retained, LsRetained, i);
        if ((node->parent != LS_NO_PARENT && node->parent >= i) || !holder_is_valid(&node->holder))
            return FALSE;
    }
    return TRUE;
}

static const char *find_process_fault(const LsSymbols *symbols, const LsProcess *process)
{
    g_autofree guint32 *depths = measure_stacks(symbols, process->stacks);
    if (!depths)
        return "stacks";
    const LsSchema *table = ls_schema_find_field(&ls_run_schema, "processes")->table;
    const LsField *broken = find_broken_rule(table, ls_one_row(process), process->stacks);
    if (broken)
        return broken->table ? broken->name : "process";
    if (process->threads->len > LS_MAX_THREAD_LABELS || process->checks->len > LS_KEPT_CHECKS)
        return "process";
    if (!buckets_are_valid(process, process->buckets) ||
        !buckets_are_valid(process, process->mapping_buckets) || !accesses_are_valid(process))
        return "sites";
    if (!timeline_is_valid(process))
        return "timeline";
    if (!map_is_valid(process))
        return "map";
    for (guint i = 0; i < process->checks->len; i++) {
        if (!check_is_valid(g_ptr_array_index(process->checks, i)))
            return "checks";
    }
    for (guint n = 0; n < process->growth->len; n++) {
        const LsGrowth *growth = &g_array_index(process->growth, LsGrowth, n);
        if (!holders_are_valid(growth->held_by) || !(growth->bytes_per_second >= 0) ||
            growth->bytes_per_second >= (double)G_MAXINT64)
            return "growth";
    }
    return NULL;
}

static gboolean explanation_is_valid(const LsSnapshot *snapshot, const LsExplanation *explanation)
{
    const LsProcess *process = ls_snapshot_find_process(snapshot, explanation->process_id);
    if (!process || explanation->subject < LS_FIRST_STACK || explanation->subject >= process->stacks->len)
        return FALSE;
    g_autofree guint32 *depths = measure_stacks(snapshot->symbols, explanation->stacks);
    const LsSchema *table = ls_schema_find_field(&ls_run_schema, "explanations")->table;
    if (!depths || find_broken_rule(table, ls_one_row(explanation), explanation->stacks))
        return FALSE;
    for (guint i = 0; i < explanation->history->len; i++) {
        const LsStep *step = &g_array_index(explanation->history, LsStep, i);
        if (step->site && step->site >= depths[step->stack])
            return FALSE;
    }
    for (guint i = 0; i < explanation->references->len; i++) {
        const LsReference *reference = &g_array_index(explanation->references, LsReference, i);
        if (reference->site && reference->site >= depths[reference->stack])
            return FALSE;
    }
    return explanation->drop == LS_NO_STEP || (explanation->drop < explanation->history->len &&
                                               ls_explanation_drop(explanation)->kind >= LS_STEP_OVERWRITTEN);
}

const char *ls_snapshot_find_fault(const LsSnapshot *snapshot)
{
    if (find_broken_rule(&ls_run_schema, ls_one_row(snapshot), NULL) || !snapshot->processes->len)
        return "run";
    if (find_broken_rule(&ls_symbols_schema, ls_one_row(snapshot->symbols), NULL) ||
        !modules_are_valid(snapshot->symbols) || !locations_are_valid(snapshot->symbols))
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
    for (guint i = 0; i < snapshot->explanations->len; i++) {
        if (!explanation_is_valid(snapshot, g_ptr_array_index(snapshot->explanations, i)))
            return "explanations";
    }
    return NULL;
}
