#include "suppress/leak-filter.h"

#include "suppress/library-losses.h"

#include <glib/gi18n.h>

struct LsLeakFilter {
    LsLeakFilterInput input;
    GPtrArray *reasons;
    GHashTable *orphaned_by; /* stack -> LsModule */

    /* NULL until needed. */
    LsSymbols *symbols;
    LsLibraryLosses *losses;
    guint32 *block_counts; /* of each stack */
};

LsLeakFilter *ls_leak_filter_new(const LsLeakFilterInput *input)
{
    LsLeakFilter *filter = g_new0(LsLeakFilter, 1);
    filter->input = *input;
    filter->reasons = g_ptr_array_new_with_free_func(g_free);
    filter->orphaned_by = g_hash_table_new(NULL, NULL);
    return filter;
}

void ls_leak_filter_free(LsLeakFilter *filter)
{
    g_ptr_array_unref(filter->reasons);
    g_hash_table_unref(filter->orphaned_by);
    g_clear_pointer(&filter->losses, ls_library_losses_free);
    g_clear_pointer(&filter->symbols, ls_symbols_unref);
    g_free(filter->block_counts);
    g_free(filter);
}

static void prepare(LsLeakFilter *filter)
{
    const LsLeakFilterInput *input = &filter->input;
    filter->symbols = ls_symbolizer_name_all(input->symbolizer);
    filter->losses = ls_library_losses_new(filter->symbols, input->stacks);
    filter->block_counts = g_new0(guint32, input->stacks->len);
    for (guint32 i = 0; i < input->blocks->n_blocks; i++)
        filter->block_counts[input->blocks->stacks[i]]++;
}

/* The most times that the module of any of the first `n_frames` was unloaded. */
static guint count_unloads(const LsLeakFilter *filter, const GPtrArray *frames, guint n_frames)
{
    guint most = 0;
    for (guint i = 0; i < n_frames; i++) {
        const LsFrame *frame = g_ptr_array_index(frames, i);
        guint32 module = ls_symbols_location(filter->symbols, frame->location)->module;
        guint unloads = ls_process_rules_count_unloads(filter->input.rules, module);
        most = MAX(most, unloads);
    }
    return most;
}

static gboolean has_own_frame(const LsSymbols *symbols, const GPtrArray *frames)
{
    for (guint i = 0; i < frames->len; i++) {
        const LsModule *module = ls_frame_module(symbols, g_ptr_array_index(frames, i));
        if (module && !module->system)
            return TRUE;
    }
    return FALSE;
}

/* Why the block is not the user's, or NULL. An indirect one goes with the block that holds it. */
static char *find_other_owner(LsLeakFilter *filter, const LsGraphBlock *block, LsStackId stack,
                              const GPtrArray *frames, LsVerdict verdict)
{
    const LsLeakFilterInput *input = &filter->input;
    guint unloads = count_unloads(filter, frames, ls_count_library_frames(filter->symbols, frames));
    const LsModule *holder = block->flags & LS_BLOCK_ORPHANED
                                 ? g_hash_table_lookup(filter->orphaned_by, GUINT_TO_POINTER(stack))
                                 : NULL;
    if (holder && holder->system && unloads &&
        ls_process_rules_find_orphans(input->rules, stack).times == 1) {
        g_autofree char *name = g_path_get_basename(holder->path);
        return g_strdup_printf(_("%s: held by this library until it was unloaded"), name);
    }
    if (verdict == LS_VERDICT_INDIRECT)
        return NULL;

    LsLoss loss = {stack, block->call, filter->block_counts[stack] == 1, unloads > 1};
    const LsModule *library = ls_library_losses_find(filter->losses, loss);
    if (library) {
        g_autofree char *name = g_path_get_basename(library->path);
        return verdict == LS_VERDICT_LOST
                   ? g_strdup_printf(_("%s: lost by this library while it started up"), name)
                   : g_strdup_printf(_("%s: kept by this library since it started up"), name);
    }
    /* A tool that ran none of the user's code does not count at all, so its leaks need no hiding. */
    if (ls_process_rules_is_system_tool(input->rules) && input->has_own_code &&
        !has_own_frame(filter->symbols, frames))
        return g_strdup(_("the system tool’s own, with none of your code on its stack"));
    return NULL;
}

static void note_orphan(LsLeakFilter *filter, LsStackId stack)
{
    LsOrphans orphans = ls_process_rules_find_orphans(filter->input.rules, stack);
    if (orphans.times && orphans.module < filter->symbols->modules->len)
        g_hash_table_insert(filter->orphaned_by, GUINT_TO_POINTER(stack),
                            &g_array_index(filter->symbols->modules, LsModule, orphans.module));
}

const char *ls_leak_filter_match(const LsGraphBlock *block, LsStackId stack, LsVerdict verdict, gpointer data)
{
    LsLeakFilter *filter = data;
    LsSuppressions *suppressions = filter->input.suppressions;
    if (!filter->symbols)
        prepare(filter);
    if (block->flags & LS_BLOCK_ORPHANED)
        note_orphan(filter, stack);

    g_autoptr(GPtrArray) frames = ls_stack_frames(filter->symbols, filter->input.stacks, stack);
    char *reason = ls_process_rules_match(filter->input.rules, filter->symbols, frames, block->call, verdict);
    if (!reason && suppressions)
        reason = g_strdup(ls_suppressions_match(suppressions, filter->symbols, frames, block->call, verdict));
    if (!reason && suppressions && ls_suppressions_have_defaults(suppressions))
        reason = find_other_owner(filter, block, stack, frames, verdict);
    if (reason)
        g_ptr_array_add(filter->reasons, reason);
    return reason;
}

void ls_leak_filter_annotate(LsLeakFilter *filter, LsCheck *check)
{
    for (guint i = 0; i < check->leaks->len; i++) {
        LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        const LsModule *module = g_hash_table_lookup(filter->orphaned_by, GUINT_TO_POINTER(leak->stack));
        if (module && leak->verdict == LS_VERDICT_LOST)
            leak->unloaded_holder = g_strdup(module->path);
    }
    ls_process_rules_list_errors(filter->input.rules, check->blind_spots);
}
