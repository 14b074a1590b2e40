#include "explain/history.h"

#include "snapshot/snapshot.h"

enum { LONGEST_HISTORY = 16, KEPT_FIRST_STEPS = 4, MOST_TAIL_CALLS = 3, LONGEST_FUNCTION = 1 << 16 };

/* `pcs` run innermost first. */
static LsStackId add_pcs(LsPursuit *pursuit, const GArray *pcs)
{
    LsStackId stack = LS_STACK_ROOT;
    for (guint i = pcs->len; i-- > 0;) {
        guint64 pc = g_array_index(pcs, guint64, i);
        if (!ls_probe_is_in_helper(pursuit->probe, pc))
            stack = ls_stack_tree_child(&pursuit->stacks, stack, ls_probe_locate(pursuit->probe, pc));
    }
    return stack;
}

typedef struct {
    LsStackId stack;
    GArray *locations; /* innermost first */
} Import;

static void list_locations(const LsHeap *heap, gpointer data)
{
    Import *import = data;
    while (import->stack >= LS_FIRST_STACK) {
        const LsStackNode *node = &g_array_index(heap->stacks.nodes, LsStackNode, import->stack);
        g_array_append_val(import->locations, node->location);
        import->stack = node->parent;
    }
}

LsStackId ls_history_import_stack(LsPursuit *pursuit, LsStackId stack)
{
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(guint32));
    Import import = {stack, locations};
    pursuit->traced->class->visit_heap(pursuit->traced, list_locations, &import);
    for (guint i = locations->len; i-- > 0;) {
        ls_probe_include_location(pursuit->probe, g_array_index(locations, guint32, i));
        import.stack =
            ls_stack_tree_child(&pursuit->stacks, import.stack, g_array_index(locations, guint32, i));
    }
    return import.stack;
}

static GPtrArray *name_frames(LsPursuit *pursuit, LsStackId stack)
{
    return ls_stack_frames(ls_probe_get_symbols(pursuit->probe), pursuit->stacks.nodes, stack);
}

void ls_step_place(LsPursuit *pursuit, LsStep *step, const GArray *frames, guint depth, guint64 pc,
                   guint inline_depth)
{
    g_autoptr(GArray) pcs = g_array_new(FALSE, FALSE, sizeof pc);
    for (guint i = depth; i < frames->len; i++)
        g_array_append_vals(pcs, i == depth && pc ? &pc : &ls_frame_at(frames, i)->pc, 1);
    step->stack = add_pcs(pursuit, pcs);
    step->site = 0;
    if (step->stack < LS_FIRST_STACK)
        return;
    guint32 location = g_array_index(pursuit->stacks.nodes, LsStackNode, step->stack).location;
    guint outermost = ls_symbols_location(ls_probe_get_symbols(pursuit->probe), location)->n_frames - 1;
    step->site = outermost - MIN(inline_depth, outermost);
}

/* Appends the jumps by which `function` leads to `callee`, the last one first. Returns how many ways there
 * are. All ways into the helper count, as its hooks pass calls on to each other. */
static guint find_tail_calls(LsProbe *probe, guint64 function, guint64 callee, guint most, GArray *jumps)
{
    if (function == callee ||
        (ls_probe_is_in_helper(probe, function) && ls_probe_is_in_helper(probe, callee)))
        return 1;
    guint n_ways = 0;
    LsEffect effect = {.next = function};
    while (most && effect.next - function < LONGEST_FUNCTION &&
           ls_probe_find_function(probe, effect.next) == function) {
        ls_probe_decode(probe, effect.next, &effect);
        guint64 target = effect.flow >= LS_FLOW_JUMP ? ls_probe_find_target(probe, &effect, NULL) : 0;
        if (!target || target == function || ls_probe_find_function(probe, target) != target)
            continue;
        guint n_before = jumps->len, n_more = find_tail_calls(probe, target, callee, most - 1, jumps);
        if (n_ways)
            g_array_set_size(jumps, n_before);
        else if (n_more)
            g_array_append_val(jumps, effect.address);
        n_ways += n_more > 0;
    }
    return n_ways;
}

/* Returns how sure it is that the last of `pcs`, or else the caller's own, is the call of `callee`. */
static LsPrecision add_tail_calls(LsProbe *probe, const LsUnwoundFrame *callee, const LsUnwoundFrame *caller,
                                  GArray *pcs)
{
    LsEffect call;
    if (!ls_probe_decode_call(probe, caller->pc, &call))
        return LS_AT_LINE;
    guint64 called = ls_probe_find_target(probe, &call, &caller->registers);
    if (!called || ls_probe_find_function(probe, called) != called)
        return call.target ? LS_AT_LINE : LS_IN_CALL;
    guint n_before = pcs->len;
    if (find_tail_calls(probe, called, ls_probe_find_function(probe, callee->pc), MOST_TAIL_CALLS, pcs) == 1)
        return LS_AT_LINE;
    /* There are several ways, or only some through a pointer. */
    g_array_append_val(g_array_set_size(pcs, n_before), called);
    return LS_IN_FUNCTION;
}

/* Such as xfree(void *): it knows nothing of what the block holds. */
static gboolean is_free_wrapper(LsProbe *probe, guint64 pc, guint inline_depth)
{
    const GArray *locals = ls_probe_list_scope(probe, pc);
    gboolean takes_memory = FALSE, knows_contents = FALSE;
    for (guint i = 0; i < locals->len; i++) {
        const LsLocal *local = &g_array_index(locals, LsLocal, i);
        if (local->inline_depth != inline_depth || ls_type_kind(local->type) != LS_TYPE_POINTER)
            continue;
        const LsType *target = ls_type_target(local->type);
        takes_memory |=
            local->is_parameter && !target && local->function &&
            g_regex_match_simple("free|alloc|delete", local->function, G_REGEX_CASELESS | G_REGEX_RAW, 0);
        knows_contents |= !local->is_parameter && target && ls_type_kind(target) == LS_TYPE_STRUCT;
    }
    return takes_memory && !knows_contents;
}

/* It is meant to overwrite what it is given. The fault is with the caller, which gives it something in use.
 */
static gboolean is_initialiser(const LsStep *step, const LsFrame *frame)
{
    return step->kind == LS_STEP_OVERWRITTEN && step->keeper != LS_KEPT_IN_GLOBAL && frame->function &&
           g_regex_match_simple("(^|[_:])[iI]nit(ialize|ialise)?($|[_(])|[a-z]Init", frame->function,
                                G_REGEX_RAW, 0);
}

static guint find_site(LsPursuit *pursuit, const LsStep *step, const GArray *pcs, const GPtrArray *named)
{
    LsProbe *probe = pursuit->probe;
    const LsBlame *blame = ls_probe_get_blame(probe);
    guint first = ls_blame_find_site(blame, named), site = 0;
    for (guint i = 0; i < pcs->len; i++) {
        guint64 pc = g_array_index(pcs, guint64, i);
        if (ls_probe_is_in_helper(probe, pc))
            continue;
        const LsFrame *frame = g_ptr_array_index(named, site);
        for (guint depth = ls_symbols_location(ls_probe_get_symbols(probe), frame->location)->n_frames;
             depth-- > 0; site++) {
            if (site >= first && ls_blame_role(blame, g_ptr_array_index(named, site)) == LS_FRAME_OWN &&
                !is_free_wrapper(probe, pc, depth) &&
                !(site == first && is_initialiser(step, g_ptr_array_index(named, site))))
                return site;
        }
    }
    return first;
}

/* The first frame that may stand for one that a tail call has removed. */
typedef struct {
    guint64 pc; /* or 0 */
    LsPrecision precision;
} Doubt;

static GArray *list_pcs_with_tail_calls(const LsPursuit *pursuit, const GArray *frames, Doubt *doubt)
{
    LsProbe *probe = pursuit->probe;
    guint first = 0;
    while (first + 1 < frames->len && ls_probe_is_in_helper(probe, ls_frame_at(frames, first + 1)->pc))
        first++;
    GArray *pcs = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint i = first; i < frames->len; i++) {
        /* A watchpoint fires after its instruction. */
        guint64 pc = ls_frame_at(frames, i)->pc - (i == 0);
        g_array_append_val(pcs, pc);
        if (i + 1 == frames->len)
            break;
        gpointer call = GSIZE_TO_POINTER(ls_frame_at(frames, i + 1)->pc);
        if (g_hash_table_lookup(pursuit->plain_calls, call) == GSIZE_TO_POINTER(pc))
            continue;
        guint n_before = pcs->len;
        LsPrecision precision =
            add_tail_calls(probe, ls_frame_at(frames, i), ls_frame_at(frames, i + 1), pcs);
        if (precision == LS_AT_LINE && pcs->len == n_before)
            g_hash_table_insert(pursuit->plain_calls, call, GSIZE_TO_POINTER(pc));
        if (precision != LS_AT_LINE && !doubt->pc)
            *doubt = (Doubt){precision == LS_IN_CALL ? ls_frame_at(frames, i + 1)->pc
                                                     : g_array_index(pcs, guint64, pcs->len - 1),
                             precision};
    }
    return pcs;
}

LsStackId ls_history_add_stack(LsPursuit *pursuit, const GArray *frames)
{
    g_autoptr(GArray) pcs = list_pcs_with_tail_calls(pursuit, frames, &(Doubt){0});
    return add_pcs(pursuit, pcs);
}

void ls_step_blame(LsPursuit *pursuit, LsStep *step, const GArray *frames)
{
    LsProbe *probe = pursuit->probe;
    Doubt doubt = {0};
    g_autoptr(GArray) pcs = list_pcs_with_tail_calls(pursuit, frames, &doubt);
    step->stack = add_pcs(pursuit, pcs);
    if (step->stack < LS_FIRST_STACK)
        return;
    g_autoptr(GPtrArray) named = name_frames(pursuit, step->stack);
    step->site = find_site(pursuit, step, pcs, named);
    const LsFrame *site = g_ptr_array_index(named, step->site);
    if (!site->line)
        step->precision = LS_IN_FUNCTION;
    else if (doubt.pc && site->location == ls_probe_locate(probe, doubt.pc))
        step->precision = doubt.precision;
    /* Any of the functions that are inlined in it may be the one. */
    while (doubt.precision == LS_IN_FUNCTION && step->precision == LS_IN_FUNCTION &&
           ls_frame_is_inlined(ls_probe_get_symbols(probe), g_ptr_array_index(named, step->site)))
        step->site++;
}

const char *ls_step_find_function(LsPursuit *pursuit, const LsStep *step)
{
    g_autoptr(GPtrArray) named = name_frames(pursuit, step->stack);
    return named->len ? ((const LsFrame *)g_ptr_array_index(named, step->site))->function : NULL;
}

LsStep ls_step_copy(const LsStep *step)
{
    LsStep copy = *step;
    copy.holder = g_strdup(step->holder);
    copy.owner = g_strdup(step->owner);
    return copy;
}

void ls_step_clear(LsStep *step)
{
    g_free(step->holder);
    g_free(step->owner);
    *step = (LsStep){0};
}

void ls_history_add(LsPursuit *pursuit, LsStep step)
{
    LsExplanation *explanation = pursuit->explanation;
    if (explanation->history->len >= LONGEST_HISTORY) {
        guint victim = KEPT_FIRST_STEPS + (explanation->drop == KEPT_FIRST_STEPS);
        g_array_remove_index(explanation->history, victim);
        explanation->drop -= explanation->drop != LS_NO_STEP && explanation->drop > victim;
    }
    g_array_append_val(explanation->history, step);
}

void ls_history_undo_drop(LsPursuit *pursuit)
{
    LsExplanation *explanation = pursuit->explanation;
    if (explanation->drop == explanation->history->len - 1 && explanation->history->len)
        g_array_set_size(explanation->history, explanation->drop);
    explanation->drop = LS_NO_STEP;
}

static void forget_discard(LsPursuit *pursuit)
{
    LsExplanation *explanation = pursuit->explanation;
    const LsStep *drop = ls_explanation_drop(explanation);
    if (drop && ls_step_is_tentative(drop))
        g_array_remove_index(explanation->history, explanation->drop);
    explanation->drop = LS_NO_STEP;
}

void ls_history_add_holder(LsPursuit *pursuit, LsStep step)
{
    forget_discard(pursuit);
    pursuit->holders_destructor = (LsStep){0};
    pursuit->has_rival_destructor = FALSE;
    step.kind = LS_STEP_HELD;
    ls_history_add(pursuit, step);
}

void ls_history_add_drop(LsPursuit *pursuit, LsStep step)
{
    forget_discard(pursuit);
    ls_history_add(pursuit, step);
    pursuit->explanation->drop = pursuit->explanation->history->len - 1;
}
