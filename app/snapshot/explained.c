#include "snapshot/explained.h"

static gboolean find_position(const LsSnapshot *snapshot, guint32 process_id, LsStackId subject, guint *at)
{
    for (*at = 0; *at < snapshot->explanations->len; ++*at) {
        const LsExplanation *explanation = g_ptr_array_index(snapshot->explanations, *at);
        if (explanation->process_id == process_id && explanation->subject == subject)
            return TRUE;
    }
    return FALSE;
}

const LsExplanation *ls_snapshot_find_explanation(const LsSnapshot *snapshot, guint32 process_id,
                                                  LsStackId subject)
{
    guint at = 0;
    return find_position(snapshot, process_id, subject, &at) ? snapshot->explanations->pdata[at] : NULL;
}

const LsExplanation *ls_snapshot_find_leak_explanation(const LsSnapshot *snapshot, const LsProcess *process,
                                                       const LsLeak *leak)
{
    return leak->verdict == LS_VERDICT_LOST
               ? ls_snapshot_find_explanation(snapshot, process->status.id, leak->stack)
               : NULL;
}

const LsFrame *ls_explanation_frame(const LsSymbols *symbols, const LsExplanation *explanation,
                                    LsStackId stack, guint32 site)
{
    g_autoptr(GPtrArray) frames = ls_stack_frames(symbols, explanation->stacks, stack);
    return site < frames->len ? g_ptr_array_index(frames, site) : NULL;
}

static LsExplanation *copy_explanation(const LsExplanation *explanation)
{
    LsExplanation *copy = ls_explanation_new(0, 0), blank = *copy;
    *copy = *explanation;
    copy->problem = g_strdup(explanation->problem);
    copy->stacks = g_array_append_vals(g_array_set_size(blank.stacks, 0), explanation->stacks->data,
                                       explanation->stacks->len);
    copy->references =
        g_array_append_vals(blank.references, explanation->references->data, explanation->references->len);
    copy->history = g_array_append_vals(blank.history, explanation->history->data, explanation->history->len);
    for (guint i = 0; i < copy->history->len; i++) {
        LsStep *step = &g_array_index(copy->history, LsStep, i);
        step->holder = g_strdup(step->holder);
        step->owner = g_strdup(step->owner);
    }
    return copy;
}

/* ls_symbols_copy() shares the store of strings, to which a running session may be adding. */
static LsSymbols *copy_with_strings(const LsSymbols *symbols)
{
    LsSymbols *copy = ls_symbols_new();
    for (guint i = 0; i < symbols->modules->len; i++)
        ls_symbols_add_module(copy, g_array_index(symbols->modules, LsModule, i));
    for (guint i = 0; i < symbols->locations->len; i++)
        ls_symbols_add_location(copy, symbols, *ls_symbols_location(symbols, i));
    return copy;
}

static guint32 import_module(LsSymbols *table, const LsModule *module)
{
    for (guint i = 0; i < table->modules->len; i++) {
        const LsModule *known = &g_array_index(table->modules, LsModule, i);
        if (g_str_equal(known->path, module->path) && g_strcmp0(known->build_id, module->build_id) == 0)
            return i;
    }
    ls_symbols_add_module(table, *module);
    return table->modules->len - 1;
}

/* Makes the nodes of `stacks`, whose locations are those of `from`, use copies in `table`. */
static void import_locations(LsSymbols *table, const LsSymbols *from, GArray *stacks)
{
    g_autofree guint32 *imported = g_new0(guint32, from->locations->len + 1); /* the new number plus 1 */
    for (LsStackId id = LS_FIRST_STACK; id < stacks->len; id++) {
        LsStackNode *node = &g_array_index(stacks, LsStackNode, id);
        if (!imported[node->location]) {
            LsLocation location = *ls_symbols_location(from, node->location);
            if (location.module != LS_NO_MODULE)
                location.module =
                    import_module(table, &g_array_index(from->modules, LsModule, location.module));
            ls_symbols_add_location(table, from, location);
            imported[node->location] = table->locations->len;
        }
        node->location = imported[node->location] - 1;
    }
}

/* The tables of one run share their strings, and each begins with the one before. */
static gboolean begins_with(const LsSymbols *table, const LsSymbols *other)
{
    return table->strings == other->strings && table->locations->len >= other->locations->len;
}

LsSnapshot *ls_snapshot_with_explanation(const LsSnapshot *snapshot, const LsSymbols *symbols,
                                         const LsExplanation *explanation)
{
    LsSnapshot *copy = ls_snapshot_copy(snapshot);
    LsExplanation *added = copy_explanation(explanation);
    if (added->stacks->len > LS_FIRST_STACK && !begins_with(snapshot->symbols, symbols)) {
        ls_symbols_unref(copy->symbols);
        copy->symbols = copy_with_strings(snapshot->symbols);
        import_locations(copy->symbols, symbols, added->stacks);
    }
    guint at = 0;
    if (find_position(copy, added->process_id, added->subject, &at))
        g_ptr_array_remove_index(copy->explanations, at);
    g_ptr_array_insert(copy->explanations, (int)at, added);
    return copy;
}

/* Better names add inlined calls, which move the sites. Each stays in the function where it was. */
static guint32 move_site(const LsSymbols *old, const LsSymbols *new, const GArray *stacks, LsStackId stack,
                         guint32 site)
{
    for (guint32 old_end = 0, new_end = 0; stack >= LS_FIRST_STACK;) {
        const LsStackNode *node = &g_array_index(stacks, LsStackNode, stack);
        guint32 n_frames = ls_symbols_location(new, node->location)->n_frames;
        old_end += ls_symbols_location(old, node->location)->n_frames;
        new_end += n_frames;
        if (site < old_end)
            return new_end - MIN(old_end - site, n_frames);
        stack = node->parent;
    }
    return 0;
}

static LsExplanation *rename_explanation(const LsExplanation *explanation, const LsSymbols *old,
                                         const LsSymbols *new)
{
    LsExplanation *copy = copy_explanation(explanation);
    for (guint i = 0; i < copy->history->len; i++) {
        LsStep *step = &g_array_index(copy->history, LsStep, i);
        const LsFrame *frame = ls_explanation_frame(old, copy, step->stack, step->site);
        /* Without lines, nothing told which return led to the function's last instructions. */
        if (step->kind == LS_STEP_OUT_OF_SCOPE && frame && !frame->line)
            step->precision = LS_IN_FUNCTION;
        step->site = move_site(old, new, copy->stacks, step->stack, step->site);
    }
    for (guint i = 0; i < copy->references->len; i++) {
        LsReference *reference = &g_array_index(copy->references, LsReference, i);
        reference->site = move_site(old, new, copy->stacks, reference->stack, reference->site);
    }
    return copy;
}

LsSnapshot *ls_snapshot_with_names(const LsSnapshot *snapshot, LsSymbols *symbols)
{
    LsSnapshot *copy = ls_snapshot_copy(snapshot);
    ls_symbols_unref(copy->symbols);
    copy->symbols = ls_symbols_ref(symbols);
    g_ptr_array_set_size(copy->explanations, 0);
    for (guint i = 0; i < snapshot->explanations->len; i++)
        g_ptr_array_add(copy->explanations,
                        rename_explanation(snapshot->explanations->pdata[i], snapshot->symbols, symbols));
    return copy;
}

LsSnapshot *ls_snapshot_rename(LsSnapshot *snapshot, LsRenamer *renamer)
{
    if (!renamer)
        return snapshot;
    g_autoptr(LsSnapshot) old = snapshot;
    g_autoptr(LsSymbols) symbols = ls_renamer_apply(renamer, old->symbols);
    return ls_snapshot_with_names(old, symbols);
}
