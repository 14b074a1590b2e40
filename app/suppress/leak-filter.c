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
    LsBlame *blame;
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
    g_clear_pointer(&filter->blame, ls_blame_free);
    g_clear_pointer(&filter->symbols, ls_symbols_unref);
    g_free(filter);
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
    gboolean is_from_libffi = FALSE;
    for (guint i = 0; i < frames->len; i++) {
        const LsModule *module = ls_frame_module(symbols, g_ptr_array_index(frames, i));
        if (module && (!module->system || (is_from_libffi && ls_module_path_is_ffi_binding(module->path))))
            return TRUE;
        is_from_libffi = module && ls_module_path_is_libffi(module->path);
    }
    return FALSE;
}

static char *name_reason(const LsModule *library, const char *why)
{
    return g_strconcat(basename(library->path), ": ", why, NULL);
}

static void load_symbols(LsLeakFilter *filter)
{
    if (filter->symbols)
        return;
    filter->symbols = ls_symbolizer_name_all(filter->input.symbolizer);
    filter->losses = ls_library_losses_new(filter->symbols, filter->input.stacks);
}

LsMaker ls_leak_filter_find_maker(LsStackId stack, gpointer data)
{
    LsLeakFilter *filter = data;
    load_symbols(filter);
    filter->blame = filter->blame ?: ls_blame_new(filter->symbols, NULL);
    g_autoptr(GPtrArray) frames = ls_stack_frames(filter->symbols, filter->input.stacks, stack);
    return ls_blame_find_maker(filter->blame, frames);
}

/* A popover of GTK's takes a reference to each section of its menu, and never gives that back. */
static const LsModule *find_menu_keeper(const LsSymbols *symbols, const LsSuspect *suspect)
{
    gboolean was_shown = suspect->weakness && g_strcmp0(suspect->type, "GMenu") == 0;
    for (guint i = 0; was_shown && i < symbols->modules->len; i++) {
        const LsModule *module = &g_array_index(symbols->modules, LsModule, i);
        if (strstr(module->path, "/libgtk-3.so") || strstr(module->path, "/libgtk-4.so"))
            return module;
    }
    return NULL;
}

/* Why the block is not the user's, or NULL. An indirect one goes with the block that holds it. */
static char *find_other_owner(LsLeakFilter *filter, const LsSuspect *suspect, const GPtrArray *frames)
{
    const LsLeakFilterInput *input = &filter->input;
    guint unloads = count_unloads(filter, frames, ls_count_library_frames(filter->symbols, frames));
    const LsModule *holder = g_hash_table_lookup(filter->orphaned_by, GUINT_TO_POINTER(suspect->stack));
    if (suspect->block->flags & LS_BLOCK_ORPHANED && holder && holder->system && unloads &&
        ls_process_rules_find_orphans(input->rules, suspect->stack).times == 1)
        return name_reason(holder, _("held by this library until it was unloaded"));
    if (suspect->verdict == LS_VERDICT_INDIRECT)
        return NULL;

    if (suspect->weakness && suspect->n_lost < LS_FEWEST_REPEATS &&
        ls_leak_filter_find_maker(suspect->stack, filter) < LS_MAKER_CALL)
        return g_strdup(_("an object that a library keeps by its signal handlers or a weak reference"));

    const LsModule *keeper = find_menu_keeper(filter->symbols, suspect);
    if (keeper)
        return name_reason(keeper, _("a menu, which this library’s popovers never release"));

    LsLoss loss = {suspect->stack, suspect->block->call, suspect->n_lost == 1, unloads > 1};
    gboolean is_lost = suspect->verdict == LS_VERDICT_LOST;
    const LsModule *library = is_lost ? ls_library_losses_find(filter->losses, loss)
                                      : ls_library_losses_find_private(filter->losses, suspect->stack);
    if (library)
        return name_reason(library, is_lost ? _("lost by this library while it started up")
                                            : _("held by this library through a pointer into the block"));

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

const char *ls_leak_filter_match(const LsSuspect *suspect, gpointer data)
{
    LsLeakFilter *filter = data;
    const LsLeakFilterInput *input = &filter->input;
    load_symbols(filter);
    if (suspect->block->flags & LS_BLOCK_ORPHANED)
        note_orphan(filter, suspect->stack);

    g_autoptr(GPtrArray) frames = ls_stack_frames(filter->symbols, input->stacks, suspect->stack);
    LsCall call = suspect->block->call;
    char *reason = ls_process_rules_match(input->rules, filter->symbols, frames, call, suspect->verdict);
    if (!reason && input->suppressions)
        reason = g_strdup(
            ls_suppressions_match(input->suppressions, filter->symbols, frames, call, suspect->verdict));
    if (!reason && input->suppressions && ls_suppressions_have_defaults(input->suppressions))
        reason = find_other_owner(filter, suspect, frames);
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
