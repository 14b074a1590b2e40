/* The JSON report, whose keys docs/formats.md lists. */
#include "config.h"

#include "analysis/access.h"
#include "analysis/call-tree.h"
#include "analysis/leak-groups.h"
#include "analysis/outcome.h"
#include "analysis/stack-sums.h"
#include "report/json-explanation.h"
#include "report/stack-choice.h"
#include "report/writers.h"

enum { JSON_FORMAT = 1 };

typedef struct {
    LsJson json;
    const LsReport *report;
    const LsProcess *process;
    GHashTable *indices;   /* of each process in the run's list */
    guint share_of_frames; /* of each process whose stacks are listed */
    guint most_frames;     /* of its sites */
    const guint8 *chained; /* for each of its stacks, whether a chain is listed even without a leak */
    GPtrArray *frames;     /* the JSON of each frame, once it has been needed */
} Writer;

static void write_strings(LsJson *json, const char *key, char *const *strings, guint count)
{
    ls_json_open(json, key, '[');
    for (guint i = 0; i < count; i++)
        ls_json_string(json, NULL, strings[i]);
    ls_json_close(json, ']');
}

static void write_amount(LsJson *json, const char *key, LsAmount amount)
{
    ls_json_open(json, key, '{');
    ls_json_count(json, "bytes", amount.bytes);
    ls_json_count(json, "blocks", amount.blocks);
    ls_json_close(json, '}');
}

static void write_frame(Writer *writer, const char *key, const LsFrame *frame)
{
    if (ls_frame_unrecorded_size(writer->report->symbols, frame)) {
        ls_json_string(&writer->json, key, NULL);
        return;
    }
    gpointer *text =
        &g_ptr_array_index(writer->frames, ls_functions_frame_index(writer->report->functions, frame));
    if (!*text)
        *text = ls_json_describe_frame(writer->report->symbols, frame);
    ls_json_literal(&writer->json, key, *text);
}

static const LsFrame *find_site(const Writer *writer, LsStackId stack)
{
    return ls_functions_site(writer->report->functions, writer->process->stacks, stack);
}

static void write_stack(Writer *writer, LsStackId stack)
{
    const GArray *stacks = writer->process->stacks;
    g_autoptr(GPtrArray) frames = ls_stack_frames(writer->report->symbols, stacks, stack);
    const LsFrame *site = find_site(writer, stack);
    guint64 unrecorded_size = ls_frame_unrecorded_size(writer->report->symbols, site);
    write_frame(writer, "site", site);
    ls_json_count_or_null(&writer->json, "block_size", unrecorded_size > 0, unrecorded_size);
    ls_json_open(&writer->json, "stack", '[');
    for (guint i = 0; !unrecorded_size && i < frames->len; i++)
        write_frame(writer, NULL, g_ptr_array_index(frames, i));
    ls_json_close(&writer->json, ']');
    ls_json_boolean(&writer->json, "stack_cut", ls_stack_is_cut(stacks, stack));
}

static void write_holder(Writer *writer, gconstpointer element)
{
    const LsHolder *holder = element;
    static const char *const kinds[LS_N_HOLDER_KINDS] = {"global",  "stack",   "register", "thread-local",
                                                         "mapping", "several", "block"};
    ls_json_string(&writer->json, "kind", kinds[holder->kind]);
    ls_json_string(&writer->json, "type", holder->type);
    ls_json_string(&writer->json, "field", holder->field);
    if (holder->kind != LS_HOLDER_BLOCK) {
        ls_json_string(&writer->json, "name", holder->name);
        return;
    }
    const LsFrame *site = find_site(writer, holder->stack);
    g_autofree char *name = ls_frame_label(writer->report->symbols, site);
    ls_json_string(&writer->json, "name", name);
    ls_json_string(&writer->json, "role", holder->name);
    write_frame(writer, "site", site);
    ls_json_count(&writer->json, "count", holder->count);
}

typedef void (*EntryFunc)(Writer *writer, gconstpointer element);

/* An array with an object for each element. `array` may be NULL. */
static void write_list(Writer *writer, const char *key, GArray *array, EntryFunc write_entry)
{
    ls_json_open(&writer->json, key, '[');
    for (gsize i = 0; array && i < array->len; i++) {
        ls_json_open(&writer->json, NULL, '{');
        write_entry(writer, array->data + i * g_array_get_element_size(array));
        ls_json_close(&writer->json, '}');
    }
    ls_json_close(&writer->json, ']');
}

static void write_leak(Writer *writer, gconstpointer element)
{
    const LsLeak *leak = element;
    LsJson *json = &writer->json;
    ls_json_string(json, "kind", ls_verdict_key(leak->verdict));
    ls_json_string(json, "type", leak->type.name);
    ls_json_count_or_null(json, "reference_count", leak->type.references > 0, leak->type.references);
    ls_json_boolean(json, "cycle", leak->cycle && leak->cycle->len);
    write_list(writer, "cycle_members", leak->cycle, write_holder);
    ls_json_count(json, "bytes", leak->amount.bytes);
    ls_json_count(json, "blocks", leak->amount.blocks);
    ls_json_count(json, "indirect_bytes", leak->indirect.bytes);
    ls_json_count(json, "indirect_blocks", leak->indirect.blocks);
    write_amount(json, "new", leak->fresh);
    ls_json_string(json, "suppression", leak->suppression);
    ls_json_string(json, "unloaded_holder", leak->unloaded_holder);
    ls_json_write_explanation(
        json, writer->report,
        ls_snapshot_find_leak_explanation(writer->report->snapshot, writer->process, leak));
    write_stack(writer, leak->stack);
}

static void write_finding(Writer *writer, gconstpointer element)
{
    const LsLeakGroup *group = element;
    writer->process = group->process;
    write_leak(writer, &group->sum);
    ls_json_count(&writer->json, "stacks", group->n_stacks);
    ls_json_open(&writer->json, "processes", '[');
    for (guint i = 0; i < group->processes->len; i++) {
        gpointer index = g_hash_table_lookup(writer->indices, group->processes->pdata[i]);
        ls_json_count(&writer->json, NULL, GPOINTER_TO_UINT(index));
    }
    ls_json_close(&writer->json, ']');
}

static void write_chain(Writer *writer, gconstpointer element)
{
    const LsChain *chain = element;
    ls_json_boolean(&writer->json, "cycle", chain->cycle);
    write_list(writer, "held_by", chain->steps, write_holder);
    write_stack(writer, chain->stack);
}

/* A desktop program has a chain for each of its tens of thousands of stacks. */
static void write_chains(Writer *writer, const LsCheck *check)
{
    g_autoptr(GHashTable) leaky = g_hash_table_new(NULL, NULL);
    for (guint i = 0; check->chains->len && i < check->leaks->len; i++)
        g_hash_table_add(leaky, GUINT_TO_POINTER(g_array_index(check->leaks, LsLeak, i).stack));
    g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(LsChain));
    for (guint i = 0; i < check->chains->len; i++) {
        const LsChain *chain = &g_array_index(check->chains, LsChain, i);
        if (writer->chained[chain->stack] || g_hash_table_contains(leaky, GUINT_TO_POINTER(chain->stack)))
            g_array_append_vals(listed, chain, 1);
    }
    write_list(writer, "chains", listed, write_chain);
    ls_json_count(&writer->json, "chains_omitted", check->chains->len - listed->len);
}

static void write_retained(Writer *writer, gconstpointer element)
{
    const LsRetained *node = element;
    ls_json_count_or_null(&writer->json, "parent", node->parent != LS_NO_PARENT, node->parent);
    write_holder(writer, &node->holder);
    write_amount(&writer->json, "own", node->own);
    write_amount(&writer->json, "retained", node->retained);
}

static void write_type(Writer *writer, gconstpointer element)
{
    const LsTypeTotal *type = element;
    ls_json_string(&writer->json, "type", type->name);
    ls_json_count(&writer->json, "blocks", type->amount.blocks);
    ls_json_count(&writer->json, "bytes", type->amount.bytes);
    write_amount(&writer->json, "before", type->before);
}

static void write_check(Writer *writer, const LsCheck *check)
{
    static const char *const triggers[LS_N_TRIGGERS] = {"user",   "schedule",     "program", "exit",  "exec",
                                                        "signal", "program-last", "core",    "detach"};
    LsJson *json = &writer->json;
    ls_json_open(json, NULL, '{');
    ls_json_count(json, "number", check->number);
    ls_json_string(json, "trigger", triggers[check->trigger]);
    ls_json_real(json, "time", check->time);
    ls_json_boolean(json, "complete", check->complete);
    write_strings(json, "blind_spots", (char **)check->blind_spots->pdata, check->blind_spots->len);
    ls_json_real(json, "pause_seconds", check->pause_seconds);
    ls_json_real(json, "seconds", check->seconds);
    ls_json_real(json, "holders_seconds", check->holders_seconds);
    ls_json_count(json, "threads_stopped", check->threads_stopped);
    ls_json_boolean(json, "from_copy", check->from_copy);
    ls_json_count(json, "bytes_scanned", check->bytes_scanned);
    ls_json_count(json, "bytes_unreadable", check->bytes_unreadable);
    ls_json_open(json, "totals", '{');
    for (LsVerdict verdict = 0; verdict < LS_N_VERDICTS; verdict++)
        write_amount(json, ls_verdict_key(verdict), check->totals[verdict]);
    ls_json_close(json, '}');
    write_list(writer, "leaks", check->leaks, write_leak);
    ls_json_count_or_null(json, "types_base", check->types_base > 0, check->types_base);
    write_list(writer, "types", check->types, write_type);
    write_chains(writer, check);
    write_list(writer, "retained", check->retained, write_retained);
    ls_json_close(json, '}');
}

static void write_checks(Writer *writer, const GPtrArray *checks)
{
    guint n_with_chains = 0;
    for (guint i = 0; i < checks->len; i++)
        n_with_chains += ((const LsCheck *)checks->pdata[i])->chains->len > 0;
    g_autofree guint8 *chained = n_with_chains ? ls_choose_stacks(writer->process, LS_MEASURE_LIVE_BYTES,
                                                                  writer->most_frames / n_with_chains)
                                               : NULL;
    writer->chained = chained;
    ls_json_open(&writer->json, "checks", '[');
    for (guint i = 0; i < checks->len; i++)
        write_check(writer, checks->pdata[i]);
    ls_json_close(&writer->json, ']');
    writer->chained = NULL;
}

static void write_use(Writer *writer, const LsStackSum *sum)
{
    LsJson *json = &writer->json;
    LsStackUse use =
        ls_access_describe(writer->report->functions, writer->process, sum->bucket.stack, &sum->access);
    ls_json_count(json, "accesses", use.access.accesses);
    ls_json_real(json, "accesses_per_byte", use.per_byte);
    ls_json_string(json, "use", ls_use_key(use.use));
    ls_json_count_or_null(json, "untouched_blocks",
                          writer->process->instrumented && use.use != LS_USE_UNKNOWN,
                          use.access.untouched_blocks);
    ls_json_open(json, "lifetime", '{');
    ls_json_real(json, "least", use.access.least_lifetime);
    ls_json_real(json, "mean", use.mean_lifetime);
    ls_json_real(json, "most", use.access.most_lifetime);
    ls_json_close(json, '}');
}

static void write_counters(Writer *writer, const LsBucket *bucket)
{
    LsJson *json = &writer->json;
    gboolean sampled = ls_profile_is_sampled(writer->report->snapshot->profile);
    if (sampled)
        ls_json_count(json, "samples", bucket->samples);
    ls_json_count(json, "allocations", sampled ? 0 : bucket->allocations);
    ls_json_count(json, "bytes", bucket->bytes);
    ls_json_count(json, "temporaries", bucket->temporaries);
    ls_json_count(json, "live_bytes", bucket->live_bytes);
    ls_json_count(json, "live_blocks", bucket->live_blocks);
    ls_json_count(json, "peak_bytes", bucket->peak_bytes);
}

static void write_site(Writer *writer, const LsStackSum *sum)
{
    LsJson *json = &writer->json;
    ls_json_open(json, NULL, '{');
    write_counters(writer, &sum->bucket);
    if (sum->has_access)
        write_use(writer, sum);
    else
        ls_json_string(json, "accesses", NULL);
    write_stack(writer, sum->bucket.stack);
    ls_json_close(json, '}');
}

/* Returns how many stacks they have. */
static guint write_sites(Writer *writer, const char *key, LsMeasure measure)
{
    g_autofree guint8 *chosen = ls_choose_stacks(writer->process, measure, writer->most_frames);
    guint n_stacks = 0, n_omitted = 0;
    LsBucket omitted = {0};
    ls_json_open(&writer->json, key, '[');
    for (g_auto(LsStackWalk) walk = ls_stack_walk(writer->process, measure); ls_stack_walk_next(&walk);) {
        n_stacks++;
        if (chosen[walk.sum.bucket.stack]) {
            write_site(writer, &walk.sum);
        } else {
            ls_bucket_add(&omitted, &walk.sum.bucket);
            n_omitted++;
        }
    }
    ls_json_close(&writer->json, ']');

    g_autofree char *rest = g_strconcat(key, "_omitted", NULL);
    ls_json_open(&writer->json, rest, '{');
    ls_json_count(&writer->json, "stacks", n_omitted);
    write_counters(writer, &omitted);
    ls_json_close(&writer->json, '}');
    return n_stacks;
}

static void write_function(Writer *writer, gconstpointer element)
{
    const LsFunctionCost *cost = element;
    const LsFunction *function = ls_functions_get(writer->report->functions, cost->function);
    ls_json_string(&writer->json, "function", function->name);
    ls_json_string(&writer->json, "file", function->file);
    ls_json_string(&writer->json, "module", function->module ? function->module->path : NULL);
    ls_json_count(&writer->json, "self", cost->self);
    ls_json_count(&writer->json, "total", cost->total);
}

static void write_functions(Writer *writer)
{
    const LsReport *report = writer->report;
    LsMeasure measure =
        ls_profile_is_sampled(report->snapshot->profile) ? LS_MEASURE_SAMPLES : LS_MEASURE_LIVE_BYTES;
    g_autoptr(LsCallTree) tree =
        ls_call_tree_new_for_measure(report->functions, writer->process, measure, LS_ALL_THREADS, NULL);
    g_autoptr(GArray) list = ls_call_tree_list_functions(tree);
    write_list(writer, "functions", list, write_function);
}

static void write_growth_point(Writer *writer, gconstpointer element)
{
    const LsGrowthPoint *point = element;
    ls_json_real(&writer->json, "time", point->time);
    ls_json_count(&writer->json, "bytes", point->bytes);
}

static void write_growth_part(Writer *writer, gconstpointer element)
{
    const LsGrowthPart *part = element;
    ls_json_string(&writer->json, "type", part->type);
    ls_json_count(&writer->json, "bytes", part->gain.bytes);
    ls_json_count(&writer->json, "blocks", part->gain.blocks);
    write_frame(writer, "site", find_site(writer, part->stack));
}

static void write_growth(Writer *writer, gconstpointer element)
{
    const LsGrowth *growth = element;
    static const char *const paces[LS_N_PACES] = {[LS_PACE_STEADY] = "steady", [LS_PACE_ONCE] = "once"};
    ls_json_string(&writer->json, "type", growth->type.name);
    ls_json_boolean(&writer->json, "hidden_window", growth->is_hidden_window);
    ls_json_count(&writer->json, "owners", growth->owners);
    ls_json_string(&writer->json, "pace", paces[growth->pace]);
    ls_json_count(&writer->json, "bytes", growth->gain.bytes);
    ls_json_count(&writer->json, "blocks", growth->gain.blocks);
    ls_json_real(&writer->json, "bytes_per_second", growth->bytes_per_second);
    write_list(writer, "history", growth->history, write_growth_point);
    write_list(writer, "held_by", growth->held_by, write_holder);
    ls_json_write_explanation(
        &writer->json, writer->report,
        ls_snapshot_find_explanation(writer->report->snapshot, writer->process->status.id, growth->stack));
    write_list(writer, "parts", growth->parts, write_growth_part);
    write_stack(writer, growth->stack);
}

static void write_resident(LsJson *json, const LsResident *resident)
{
    static const char *const parts[LS_N_RESIDENT_PARTS] = {"live_heap", "allocator", "mappings",
                                                           "files",     "stacks",    "helper"};
    ls_json_count_or_null(json, "rss_bytes", resident->rss_bytes > 0, resident->rss_bytes);
    if (!resident->rss_bytes) {
        ls_json_string(json, "resident", NULL);
        return;
    }
    ls_json_open(json, "resident", '{');
    for (LsResidentPart part = 0; part < LS_N_RESIDENT_PARTS; part++)
        ls_json_count(json, parts[part], resident->parts[part]);
    ls_json_close(json, '}');
}

static void write_timeline_point(Writer *writer, gconstpointer element)
{
    const LsTimelinePoint *point = element;
    ls_json_real(&writer->json, "time", point->time);
    ls_json_count(&writer->json, "live_bytes", point->live_bytes);
    ls_json_count(&writer->json, "peak_bytes", point->peak_bytes);
    write_resident(&writer->json, &point->resident);
}

static void write_memory(LsJson *json, const LsProcess *process, guint n_stacks)
{
    ls_json_open(json, "memory", '{');
    write_resident(json, &process->status.resident);
    ls_json_count(json, "threads_live", process->status.threads_live);
    ls_json_count(json, "threads_total", process->status.threads_total);
    ls_json_count(json, "unique_stacks", n_stacks);
    ls_json_count(json, "stack_table_bytes", process->stack_table_bytes);
    ls_json_close(json, '}');
}

static void write_heap(LsJson *json, const LsHeapTotals *heap)
{
    ls_json_open(json, "heap", '{');
    ls_json_count(json, "allocations", heap->allocations);
    ls_json_count(json, "frees", heap->frees);
    ls_json_count(json, "unknown_frees", heap->unknown_frees);
    ls_json_count(json, "bytes", heap->bytes);
    ls_json_count(json, "live_blocks", heap->live_blocks);
    ls_json_count(json, "live_bytes", heap->live_bytes);
    ls_json_count(json, "peak_bytes", heap->peak_bytes);
    ls_json_real(json, "peak_time", heap->peak_time);
    ls_json_close(json, '}');
}

static void write_identity(LsJson *json, const LsProcess *process)
{
    static const char *const states[LS_N_PROCESS_STATES] = {"running",  "exited",   "killed",
                                                            "replaced", "detached", "dumped"};
    const LsProcessStatus *status = &process->status;
    ls_json_integer(json, "pid", status->pid);
    ls_json_integer(json, "parent_pid", status->parent_pid);
    write_strings(json, "command", process->command, process->command ? g_strv_length(process->command) : 0);
    ls_json_string(json, "executable", process->executable);
    ls_json_string(json, "state", states[status->state]);
    if (status->state == LS_PROCESS_KILLED || (status->state == LS_PROCESS_EXITED && status->status >= 0))
        ls_json_integer(json, "status", status->status);
    else
        ls_json_string(json, "status", NULL);
    ls_json_boolean(json, "walked", process->is_walked);
    static const char *const older[LS_N_OLDER] = {NULL, "walked", "unknown"};
    ls_json_string(json, "older_blocks", older[process->older_blocks]);
    ls_json_boolean(json, "forked", status->forked);
    ls_json_boolean(json, "bystander", status->bystander);
    ls_json_string(json, "problem", process->problem);
    ls_json_boolean(json, "fully_checked", ls_process_is_fully_checked(process));
    ls_json_real(json, "start_time", status->start_time);
    ls_json_real(json, "end_time", status->end_time);
    ls_json_count(json, "samples", status->samples);
    ls_json_boolean(json, "instrumented", process->instrumented);
}

static void write_process(Writer *writer, const LsProcess *process)
{
    LsJson *json = &writer->json;
    writer->process = process;
    writer->most_frames =
        ls_has_listed_stacks(writer->report->snapshot, process) ? writer->share_of_frames : 0;
    ls_json_open(json, NULL, '{');
    write_identity(json, process);
    write_heap(json, &process->status.heap);
    write_checks(writer, process->checks);
    guint n_stacks = write_sites(writer, "sites", LS_MEASURE_LIVE_BYTES);
    write_sites(writer, "mapping_sites", LS_MEASURE_MAPPED_BYTES);
    if (writer->most_frames)
        write_functions(writer);
    else
        write_list(writer, "functions", NULL, NULL);
    write_list(writer, "growth", process->growth, write_growth);
    write_list(writer, "timeline", process->timeline, write_timeline_point);
    write_memory(json, process, n_stacks);
    ls_json_close(json, '}');
}

static void write_module(Writer *writer, gconstpointer element)
{
    static const char *const qualities[] = {"lines", "functions", "exports", "missing", "mismatch"};
    const LsModule *module = element;
    ls_json_string(&writer->json, "path", module->path);
    ls_json_string(&writer->json, "build_id", module->build_id);
    ls_json_string(&writer->json, "symbols", qualities[module->names]);
    ls_json_boolean(&writer->json, "system", module->system);
}

void ls_write_json(const LsReport *report)
{
    const LsSnapshot *snapshot = report->snapshot;
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(frames, (int)report->symbols->frames->len);
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < snapshot->processes->len; i++)
        g_hash_table_insert(indices, snapshot->processes->pdata[i], GUINT_TO_POINTER(i));
    Writer writer = {.json = {report->out},
                     .report = report,
                     .indices = indices,
                     .share_of_frames = ls_count_listed_frames(snapshot),
                     .frames = frames};
    LsJson *json = &writer.json;

    ls_json_open(json, NULL, '{');
    ls_json_count(json, "format", JSON_FORMAT);
    ls_json_string(json, "summary", report->diagnosis->sentence);
    ls_json_string(json, "diagnosis", ls_diagnosis_key(report->diagnosis->kind));
    ls_json_string(json, "version", PACKAGE_VERSION);
    ls_json_string(json, "profile", ls_profile_key(snapshot->profile));
    if (ls_profile_is_sampled(snapshot->profile))
        ls_json_count(json, "rate", snapshot->rate);
    ls_json_integer(json, "started", snapshot->started);
    ls_json_boolean(json, "finished", snapshot->finished);
    ls_json_integer(json, "exit_status", snapshot->exit_status);
    g_autoptr(GArray) groups = ls_group_leaks(snapshot, report->functions->blame);
    write_list(&writer, "findings", groups, write_finding);
    ls_json_open(json, "processes", '[');
    for (guint i = 0; i < snapshot->processes->len; i++)
        write_process(&writer, g_ptr_array_index(snapshot->processes, i));
    ls_json_close(json, ']');
    write_list(&writer, "modules", report->symbols->modules, write_module);
    ls_json_close(json, '}');
    fputc('\n', report->out);
}
