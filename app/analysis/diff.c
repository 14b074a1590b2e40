#include "analysis/diff.h"

#include "analysis/functions.h"
#include "base/error.h"
#include "base/text-safe.h"
#include "symbols/wrappers.h"

#include <glib/gi18n.h>

typedef struct {
    LsDiffEntry entry;
    guint64 weight; /* of the stack that `entry` shows */
} Match;

/* Of Match, by key. */
typedef struct {
    GHashTable *leaks, *possible, *growth, *sites;
    GHashTable *types; /* of LsDiffType, by name */
} Matches;

/* The state for adding one of the two runs. */
typedef struct {
    const LsSnapshot *snapshot;
    gboolean is_new;
    LsFunctions *functions;
    const Matches *matches;
} Pass;

/* An offset changes with every build, so code without a name is matched by its module. */
static char *match_name(const LsSymbols *symbols, const LsFrame *frame)
{
    const LsModule *module = ls_frame_module(symbols, frame);
    if (frame->function)
        return g_strdup(frame->function);
    return module ? g_path_get_basename(module->path) : g_strdup("?");
}

/* The names from the site outwards, each once, since the depth of a recursion may differ from run to run.
 * Libraries, which differ from machine to machine, count only where the site is in one. */
static char *path_key(const Pass *pass, const LsProcess *process, LsStackId stack)
{
    const LsBlame *blame = pass->functions->blame;
    g_autoptr(GPtrArray) frames = ls_stack_frames(pass->snapshot->symbols, process->stacks, stack);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint site = ls_blame_find_site(blame, frames);
    LsFrameRole role = ls_blame_role(blame, g_ptr_array_index(frames, site));
    GString *key = g_string_new(NULL);
    for (guint i = site; i < frames->len; i++) {
        const LsFrame *frame = g_ptr_array_index(frames, i);
        if (ls_blame_role(blame, frame) != role)
            continue;
        char *name = match_name(pass->snapshot->symbols, frame);
        if (g_hash_table_add(seen, name))
            g_string_append_printf(key, "%s\n", name);
    }
    return g_string_free(key, FALSE);
}

static Match *find_match(GHashTable *matches, const char *key)
{
    Match *match = g_hash_table_lookup(matches, key);
    if (!match) {
        match = g_new0(Match, 1);
        match->entry.change = LS_CHANGE_SAME;
        g_hash_table_insert(matches, g_strdup(key), match);
    }
    return match;
}

/* Returns the match's side for this pass, and makes the stack the one to show if it is the largest yet.
 */
static LsDiffSide *offer_stack(const Pass *pass, Match *match, const LsProcess *process, LsStackId stack,
                               guint64 weight)
{
    LsDiffEntry *entry = &match->entry;
    if (entry->snapshot != pass->snapshot || weight > match->weight) {
        match->weight = weight;
        entry->snapshot = pass->snapshot;
        entry->process = process;
        entry->stack = stack;
        entry->site = ls_functions_site(pass->functions, process->stacks, stack);
    }
    return pass->is_new ? &entry->after : &entry->before;
}

static void add_leaks(const Pass *pass, const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    for (guint i = 0; check && i < check->leaks->len; i++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        if (leak->verdict != LS_VERDICT_LOST && leak->verdict != LS_VERDICT_POSSIBLE)
            continue;
        GHashTable *matches =
            leak->verdict == LS_VERDICT_LOST ? pass->matches->leaks : pass->matches->possible;
        g_autofree char *key = path_key(pass, process, leak->stack);
        Match *match = find_match(matches, key);
        match->entry.verdict = leak->verdict;
        LsDiffSide *side = offer_stack(pass, match, process, leak->stack, ls_leak_total(leak).bytes);
        ls_amount_add(&side->lost, ls_leak_total(leak));
    }
}

/* In the new run, only what makes its summary say that it is growing. */
static void add_growth(const Pass *pass, const LsProcess *process)
{
    if (pass->is_new && !ls_process_is_growing(process))
        return;
    gboolean any_repeats =
        process->growth->len && ls_growth_repeats(&g_array_index(process->growth, LsGrowth, 0));
    for (guint i = 0; i < process->growth->len; i++) {
        const LsGrowth *growth = &g_array_index(process->growth, LsGrowth, i);
        gboolean is_slight = any_repeats && !ls_growth_repeats(growth) && growth->gain.bytes < LS_LARGE_GAIN;
        if (pass->is_new && (is_slight || growth->pace == LS_PACE_ONCE))
            continue;
        g_autofree char *key = path_key(pass, process, growth->stack);
        Match *match = find_match(pass->matches->growth, key);
        ls_amount_add(&offer_stack(pass, match, process, growth->stack, growth->gain.bytes)->lost,
                      growth->gain);
        if (match->entry.process == process && match->entry.stack == growth->stack)
            match->entry.finding = growth;
    }
}

/* Returns FALSE if it has blocks and no types, as in a capture of format 1. */
static gboolean add_types(const Pass *pass, const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    for (guint i = 0; check && i < check->types->len; i++) {
        const LsTypeTotal *total = &g_array_index(check->types, LsTypeTotal, i);
        if (!total->name)
            continue;
        LsDiffType *type = g_hash_table_lookup(pass->matches->types, total->name);
        if (!type)
            g_hash_table_insert(pass->matches->types, total->name,
                                type = g_memdup2(&(LsDiffType){total->name}, sizeof *type));
        ls_amount_add(pass->is_new ? &type->after : &type->before, total->amount);
    }
    return !check || check->types->len || !(check->totals[LS_VERDICT_REACHABLE].blocks || check->leaks->len);
}

/* `by_function` spares millions of buckets a look-up by name. */
static void add_buckets(const Pass *pass, const LsProcess *process, Match **by_function)
{
    for (guint i = 0; i < process->buckets->len; i++) {
        const LsBucket *bucket = &g_array_index(process->buckets, LsBucket, i);
        const LsFrame *frame = ls_functions_site(pass->functions, process->stacks, bucket->stack);
        Match **match = &by_function[ls_functions_of(pass->functions, frame)];
        if (!*match) {
            g_autofree char *key = match_name(pass->snapshot->symbols, frame);
            *match = find_match(pass->matches->sites, key);
        }
        LsDiffSide *side = offer_stack(pass, *match, process, bucket->stack, bucket->bytes);
        side->peak_bytes += bucket->peak_bytes;
        side->allocations += bucket->allocations;
        side->allocated_bytes += bucket->bytes;
    }
}

/* A wrapper that only one run recognises, by its debug information, would make its leaks look new. */
static char **list_skipped(const LsDiff *diff)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    const LsSymbols *both[] = {diff->old_run->symbols, diff->new_run->symbols};
    for (gsize run = 0; run < G_N_ELEMENTS(both); run++) {
        for (guint i = 0; i < both[run]->frames->len; i++) {
            const LsFrame *frame = ls_symbols_frame(both[run], i);
            if (frame->function && ls_frame_is_own_wrapper(frame))
                g_hash_table_add(names, (gpointer)frame->function);
        }
    }
    for (char **name = diff->new_run->skip; *name; name++)
        g_hash_table_add(names, *name);
    return (char **)g_hash_table_get_keys_as_array(names, NULL);
}

static void add_run(LsDiff *diff, gboolean is_new, const Matches *matches)
{
    const LsSnapshot *snapshot = is_new ? diff->new_run : diff->old_run;
    g_autofree char **skip = list_skipped(diff);
    g_autoptr(LsFunctions) functions = ls_functions_new(snapshot->symbols, (const char *const *)skip);
    g_autofree Match **by_function = g_new0(Match *, functions->list->len + 1);
    Pass pass = {snapshot, is_new, functions, matches};
    LsDiffSide *total = is_new ? &diff->after : &diff->before;
    gboolean *checked = is_new ? &diff->new_checked : &diff->old_checked;
    *checked = ls_snapshot_has_checks(snapshot);
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(snapshot->processes, i);
        if (process->status.bystander)
            continue;
        *checked &= ls_process_is_fully_checked(process);
        ls_amount_add(&total->lost, ls_process_lost(process));
        total->peak_bytes += process->status.heap.peak_bytes;
        total->allocations += process->status.heap.allocations;
        total->allocated_bytes += process->status.heap.bytes;
        add_leaks(&pass, process);
        add_growth(&pass, process);
        diff->has_types &= add_types(&pass, process) && *checked;
        add_buckets(&pass, process, by_function);
    }
}

static LsChange judge(LsAmount before, LsAmount after)
{
    if (!before.blocks || !after.blocks)
        return after.blocks ? LS_CHANGE_NEW : LS_CHANGE_FIXED;
    if (before.bytes != after.bytes)
        return after.bytes > before.bytes ? LS_CHANGE_GROWN : LS_CHANGE_SHRUNK;
    return after.blocks > before.blocks ? LS_CHANGE_GROWN : LS_CHANGE_SAME;
}

static guint64 distance(guint64 a, guint64 b)
{
    return a > b ? a - b : b - a;
}

static int compare_entries(gconstpointer one, gconstpointer other)
{
    const LsDiffEntry *a = one, *b = other;
    if (a->change != b->change)
        return a->change < b->change ? -1 : 1;
    const guint64 sizes[][2] = {
        {distance(a->before.lost.bytes, a->after.lost.bytes),
         distance(b->before.lost.bytes, b->after.lost.bytes)},
        {a->after.lost.bytes, b->after.lost.bytes},
        {distance(a->before.peak_bytes, a->after.peak_bytes),
         distance(b->before.peak_bytes, b->after.peak_bytes)},
        {distance(a->before.allocations, a->after.allocations),
         distance(b->before.allocations, b->after.allocations)},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
        if (sizes[i][0] != sizes[i][1])
            return sizes[i][0] > sizes[i][1] ? -1 : 1;
    }
    return strcmp(a->function, b->function);
}

/* Each sets the entry's change, and says whether it is listed. */
typedef gboolean (*Judge)(LsDiff *diff, LsDiffEntry *entry);

static gboolean judge_leak(LsDiff *diff, LsDiffEntry *entry)
{
    entry->change = judge(entry->before.lost, entry->after.lost);
    if (!diff->new_checked && (entry->change == LS_CHANGE_FIXED || entry->change == LS_CHANGE_SHRUNK))
        return FALSE;
    diff->n_leaks[entry->change]++;
    return TRUE;
}

static gboolean judge_possible(LsDiff *diff, LsDiffEntry *entry)
{
    entry->change = judge(entry->before.lost, entry->after.lost);
    return entry->change <= LS_CHANGE_GROWN;
}

/* A gain includes tables that happened to be resized, so it differs a little from run to run. */
static gboolean judge_growth(LsDiff *diff, LsDiffEntry *entry)
{
    guint64 before = entry->before.lost.bytes;
    entry->change = before ? LS_CHANGE_GROWN : LS_CHANGE_NEW;
    return entry->after.lost.bytes > before + before / 10;
}

static gboolean judge_site(LsDiff *diff, LsDiffEntry *entry)
{
    return memcmp(&entry->before, &entry->after, sizeof entry->before) != 0;
}

/* Frees `matches`. */
static GArray *list_matches(LsDiff *diff, GHashTable *matches, Judge is_listed)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(LsDiffEntry));
    GHashTableIter iter;
    gpointer match = NULL;
    for (g_hash_table_iter_init(&iter, matches); g_hash_table_iter_next(&iter, NULL, &match);) {
        LsDiffEntry entry = ((Match *)match)->entry;
        if (!is_listed(diff, &entry))
            continue;
        g_autofree char *label = ls_frame_label(entry.snapshot->symbols, entry.site);
        entry.function = g_string_chunk_insert_const(diff->names, label);
        g_array_append_val(list, entry);
    }
    g_hash_table_unref(matches);
    g_array_sort(list, compare_entries);
    return list;
}

static int compare_types(gconstpointer one, gconstpointer other)
{
    const LsDiffType *a = one, *b = other;
    guint64 a_bytes = distance(a->before.bytes, a->after.bytes),
            b_bytes = distance(b->before.bytes, b->after.bytes);
    return (a_bytes < b_bytes) - (a_bytes > b_bytes) ?: strcmp(a->name, b->name);
}

static GArray *list_types(const LsDiff *diff, GHashTable *types)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(LsDiffType));
    GHashTableIter iter;
    gpointer value = NULL;
    for (g_hash_table_iter_init(&iter, types);
         diff->has_types && g_hash_table_iter_next(&iter, NULL, &value);) {
        const LsDiffType *type = value;
        if (type->before.blocks != type->after.blocks || type->before.bytes != type->after.bytes)
            g_array_append_vals(list, type, 1);
    }
    g_array_sort(list, compare_types);
    return list;
}

static GHashTable *new_matches(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

LsDiff *ls_diff_new(LsSnapshot *old_run, LsSnapshot *new_run, GError **error)
{
    if (ls_profile_is_sampled(old_run->profile) || ls_profile_is_sampled(new_run->profile)) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                            _("A profile of time has no memory to compare. Choose two memory profiles."));
        return NULL;
    }
    LsDiff *diff = g_new0(LsDiff, 1);
    diff->old_run = ls_snapshot_ref(old_run);
    diff->new_run = ls_snapshot_ref(new_run);
    diff->names = g_string_chunk_new(4096);
    diff->has_types = TRUE;
    g_autoptr(GHashTable) types = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    Matches matches = {new_matches(), new_matches(), new_matches(), new_matches(), types};
    add_run(diff, FALSE, &matches);
    add_run(diff, TRUE, &matches);
    diff->leaks = list_matches(diff, matches.leaks, judge_leak);
    diff->possible = list_matches(diff, matches.possible, judge_possible);
    diff->growth = list_matches(diff, matches.growth, judge_growth);
    diff->sites = list_matches(diff, matches.sites, judge_site);
    diff->types = list_types(diff, types);
    return diff;
}

void ls_diff_free(LsDiff *diff)
{
    g_array_unref(diff->leaks);
    g_array_unref(diff->possible);
    g_array_unref(diff->growth);
    g_array_unref(diff->sites);
    g_array_unref(diff->types);
    g_string_chunk_free(diff->names);
    ls_snapshot_unref(diff->old_run);
    ls_snapshot_unref(diff->new_run);
    g_free(diff);
}

gboolean ls_diff_is_worse(const LsDiff *diff, LsFailOn fail_on)
{
    return diff->n_leaks[LS_CHANGE_NEW] || diff->n_leaks[LS_CHANGE_GROWN] ||
           (fail_on & LS_FAIL_ON_GROWTH && diff->growth->len) ||
           (fail_on & LS_FAIL_ON_POSSIBLE && diff->possible->len);
}

char *ls_diff_summary(const LsDiff *diff)
{
    guint n_worse = diff->n_leaks[LS_CHANGE_NEW] + diff->n_leaks[LS_CHANGE_GROWN];
    guint n_fixed = diff->n_leaks[LS_CHANGE_FIXED];
    if (n_worse && !diff->old_checked)
        return g_strdup(_("The old run was not fully checked, so the leaks that look new may be old."));
    if (n_worse) {
        guint64 bytes = 0;
        for (guint i = 0; i < n_worse; i++) {
            const LsDiffEntry *entry = &g_array_index(diff->leaks, LsDiffEntry, i);
            bytes += entry->after.lost.bytes - entry->before.lost.bytes;
        }
        g_autofree char *size = ls_format_size(bytes);
        return g_strdup_printf(ngettext("%u leak is new or has grown, by %s.",
                                        "%u leaks are new or have grown, by %s.", n_worse),
                               n_worse, size);
    }
    if (!diff->new_checked)
        return g_strdup(_("The new run was not fully checked, so it may have new leaks."));
    if (diff->growth->len)
        return g_strdup(
            _("No leak is new or has grown, but the memory that is still held grows more than before."));
    if (diff->possible->len)
        return g_strdup(
            _("No certain leak is new or has grown, but more memory is possibly lost than before."));
    if (n_fixed)
        return g_strdup_printf(ngettext("No leak is new or has grown, and %u is fixed.",
                                        "No leak is new or has grown, and %u are fixed.", n_fixed),
                               n_fixed);
    return g_strdup(_("No leak is new or has grown."));
}

const char *ls_change_name(LsChange change)
{
    static const char *const names[LS_N_CHANGES] = {N_("New"), N_("Grown"), N_("Shrunk"), N_("Fixed"),
                                                    N_("Unchanged")};
    return _(names[change]);
}
