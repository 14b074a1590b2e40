#include "explain/scopes.h"

#include "explain/history.h"
#include "explain/moves.h"
#include "symbols/demangle.h"

/* The scheduler mixes the instructions of a scope with those around it. */
enum { LONGEST_EXCURSION = 40, LATEST_BINDING = 3 };

static char *name_function(LsProbe *probe, guint64 pc, guint inline_depth)
{
    const char *name = ls_probe_name_frame(probe, pc, inline_depth)->function;
    return name ? g_strndup(name, ls_function_name_length(name)) : NULL;
}

void ls_drop_as_result(LsPursuit *pursuit, const GArray *frames, guint64 pc, guint inline_depth)
{
    LsProbe *probe = pursuit->probe;
    guint32 location = ls_probe_locate(probe, pc);
    guint innermost = ls_symbols_location(ls_probe_get_symbols(probe), location)->n_frames - 1;
    guint depth = MIN(inline_depth - 1, innermost);
    while (depth > 0 &&
           (ls_probe_find_result(probe, pc, depth).may_be_pointer || !ls_probe_is_own(probe, pc, depth)))
        depth--;
    /* The code may have a variable all the same, of which the debug information says nothing. */
    LsStep step = {LS_STEP_OUT_OF_SCOPE, .precision = LS_IN_FUNCTION};
    gboolean has_line = ls_probe_is_own(probe, pc, depth) && ls_probe_name_frame(probe, pc, depth)->line;
    if (has_line && ls_line_assigns(probe, pc, depth)) {
        step.precision = LS_AFTER_LINE;
    } else if (has_line) {
        LsEffect call;
        guint64 callee = depth == innermost && ls_probe_decode_call(probe, pc, &call)
                             ? ls_probe_find_target(probe, &call, NULL)
                             : 0;
        step = (LsStep){LS_STEP_DISCARDED};
        step.holder = depth < innermost ? name_function(probe, pc, depth + 1)
                      : callee          ? name_function(probe, callee, 0)
                                        : NULL;
    }
    ls_step_place(pursuit, &step, frames, 0, pc, depth);
    ls_history_add_drop(pursuit, step);
}

const LsTrailPoint *ls_scope_last_point(const LsScope *scope)
{
    return &g_array_index(scope->trail, LsTrailPoint, scope->trail->len - 1);
}

void ls_scope_add_point(LsScope *scope, LsEffect effect)
{
    g_array_append_vals(scope->trail, &(LsTrailPoint){effect.address, effect.flow, effect.written}, 1);
    scope->last = effect;
    if (scope->state != LS_VARIABLE_OUT_OF_SCOPE)
        scope->n_in_scope = scope->trail->len;
}

/* A count may be a member of the type that the variable points to. */
static void look_for_count(const LsScope *scope)
{
    LsPursuit *pursuit = scope->pursuit;
    const LsType *pointer = ls_type_find_member(scope->copy.variable.type, scope->copy.offset, NULL);
    const LsType *type = pointer && ls_type_kind(pointer) == LS_TYPE_POINTER ? ls_type_target(pointer) : NULL;
    guint64 start = scope->copy.value - pursuit->block.start;
    guint64 offset;
    const LsType *count = type ? ls_type_find_count(type, &offset) : NULL;
    guint width = count ? ls_type_size(count) : 0;
    if (!pursuit->count_address && width && width <= sizeof(guint64) &&
        scope->copy.value + offset + width <= pursuit->block.end && (scope->copy.value + offset) % width == 0)
        ls_pursuit_watch_count(pursuit, start + offset, width,
                               ls_history_import_stack(pursuit, pursuit->stack));
}

static void adopt(LsScope *scope, const LsCopy *copy, guint64 pc, gboolean is_new)
{
    LsPursuit *pursuit = scope->pursuit;
    const LsStep *drop = ls_explanation_drop(pursuit->explanation);
    gboolean is_same_function =
        drop && (drop->kind == LS_STEP_OVERWRITTEN || drop->kind == LS_STEP_HOLDER_FREED) &&
        drop->keeper != LS_KEPT_IN_LOCAL &&
        g_strcmp0(ls_probe_name_frame(pursuit->probe, pc, copy->variable.inline_depth)->function,
                  ls_step_find_function(pursuit, drop)) == 0;
    scope->copy = *copy;
    scope->state = LS_VARIABLE_HOLDS;
    scope->last_held = pc;
    scope->is_optimised |= !copy->slot;
    LsStep step = ls_name_copy(copy);
    step.precision = is_new && !copy->variable.is_parameter ? LS_AT_LINE : LS_IN_FUNCTION;
    gboolean is_by_last = is_new && scope->last.address && !copy->variable.inline_depth;
    ls_step_place(pursuit, &step, scope->frames, 0, is_by_last ? scope->last.address : pc,
                  copy->variable.inline_depth);
    ls_history_add_holder(pursuit, step);
    scope->earlier_drop = is_same_function ? pursuit->explanation->history->len - 2 : LS_NO_STEP;
    look_for_count(scope);
}

void ls_scope_begin(LsScope *scope, LsPursuit *pursuit, GArray *frames, gboolean is_in_call, gboolean is_new)
{
    const LsUnwoundFrame *frame = ls_frame_at(frames, 0);
    *scope = (LsScope){pursuit, g_array_ref(frames), .trail = g_array_new(FALSE, FALSE, sizeof(LsTrailPoint)),
                       .earlier_drop = LS_NO_STEP};
    ls_scope_add_point(scope, (LsEffect){0});
    /* The frame has come to here by a call, or by the instruction that fired a watchpoint. */
    if (is_in_call || ls_probe_find_function(pursuit->probe, frame->pc) != frame->pc)
        ls_scope_add_point(scope,
                           (LsEffect){frame->pc - !is_in_call,
                                      .flow = is_in_call || pursuit->is_at_call ? LS_FLOW_CALL : LS_FLOW_ON});
    LsCopy copy = scope->copy = ls_find_copy(pursuit, frame, !is_in_call && !pursuit->is_at_call);
    if (copy.variable.name)
        adopt(scope, &copy, frame->pc, is_new);
}

void ls_scope_clear(LsScope *scope)
{
    g_array_unref(scope->frames);
    g_array_unref(scope->trail);
}

gboolean ls_scope_lends_slot(const LsScope *scope, const guint64 registers[LS_N_DWARF_REGISTERS])
{
    const LsCopy *copy = &scope->copy;
    guint64 start = copy->slot - copy->offset,
            size = copy->variable.name ? ls_type_size(copy->variable.type) : 0;
    for (guint i = 0; copy->slot && i < LS_DWARF_PC; i++) {
        if (LS_ARGUMENT_REGISTERS >> i & 1 && registers[i] - start < size)
            return TRUE;
    }
    return copy->slot && !size;
}

/* A variable that goes straight after an unlinking was only the means to it. */
static gboolean has_done_nothing(const LsScope *scope)
{
    for (guint i = 2; i < scope->trail->len; i++) {
        const LsTrailPoint *point = &g_array_index(scope->trail, LsTrailPoint, i);
        if (!point->pc || point->flow == LS_FLOW_CALL || point->flow == LS_FLOW_BRANCH)
            return FALSE;
    }
    return TRUE;
}

static void record_drop(const LsScope *scope, LsStep step)
{
    LsPursuit *pursuit = scope->pursuit;
    LsStep name = ls_name_copy(&scope->copy);
    step.keeper = name.keeper;
    step.holder = name.holder;
    step.owner = name.owner;
    ls_history_add_drop(pursuit, step);
    if (scope->earlier_drop == pursuit->explanation->history->len - 3 && has_done_nothing(scope))
        pursuit->explanation->drop = scope->earlier_drop;
}

static void drop_at(const LsScope *scope, LsStep step, guint64 pc)
{
    ls_step_place(scope->pursuit, &step, scope->frames, 0, pc ?: scope->last_held,
                  scope->copy.variable.inline_depth);
    record_drop(scope, step);
}

static void drop_by_throw(const LsScope *scope, const LsStep *thrown)
{
    LsStep step = *thrown;
    step.kind = LS_STEP_OUT_OF_SCOPE;
    step.leaving = LS_LEFT_BY_THROW;
    record_drop(scope, step);
}

static LsExit find_exit(const LsScope *scope, guint count, gboolean ends_function)
{
    return ls_find_exit(scope->pursuit->probe,
                        &(LsTrail){(const LsTrailPoint *)scope->trail->data, count, &scope->copy.variable,
                                   ends_function, scope->is_optimised});
}

static void drop_at_exit(const LsScope *scope, LsExit exit)
{
    drop_at(scope,
            (LsStep){LS_STEP_OUT_OF_SCOPE, .leaving = exit.leaving,
                     .precision = exit.pc ? exit.precision : LS_IN_FUNCTION},
            exit.pc);
}

static void leave_scope(const LsScope *scope, const LsStep *thrown)
{
    const LsLocal *variable = &scope->copy.variable;
    if (thrown && thrown->stack) {
        drop_by_throw(scope, thrown);
        return;
    }
    LsExit exit = find_exit(scope, scope->n_in_scope, FALSE);
    /* An inlined `return` of the variable takes no instruction. */
    if (variable->inline_depth && exit.pc &&
        (exit.returns_variable ||
         (!exit.is_statement && ls_type_kind(variable->type) == LS_TYPE_POINTER && scope->is_kept_at_exit)) &&
        ls_probe_find_result(scope->pursuit->probe, exit.pc, variable->inline_depth).may_be_pointer)
        ls_drop_as_result(scope->pursuit, scope->frames, exit.pc, variable->inline_depth);
    else
        drop_at_exit(scope, exit);
}

void ls_scope_end_with_frame(LsScope *scope)
{
    if (scope->copy.variable.inline_depth ||
        (scope->state == LS_VARIABLE_OUT_OF_SCOPE && !scope->is_optimised))
        leave_scope(scope, NULL);
    else if (scope->copy.variable.name)
        drop_at_exit(scope, find_exit(scope, scope->trail->len, TRUE));
}

void ls_scope_end_abruptly(LsScope *scope, const LsStep *thrown)
{
    if (scope->copy.variable.name && thrown && thrown->stack)
        drop_by_throw(scope, thrown);
    else if (scope->copy.variable.name)
        drop_at(scope, (LsStep){LS_STEP_OUT_OF_SCOPE, .precision = LS_IN_FUNCTION}, 0);
}

void ls_scope_abandon(LsScope *scope)
{
    if (scope->copy.variable.name && scope->state != LS_VARIABLE_HOLDS)
        drop_at(scope, (LsStep){LS_STEP_OUT_OF_SCOPE, .precision = LS_AFTER_LINE}, 0);
}

/* The instruction that gave the variable its new value, or 0. The debug information may place the variable
 * in a register a little after that, or bind it to a value that is there already. */
static guint64 find_assignment(const LsScope *scope)
{
    const LsCopy *copy = &scope->copy;
    if (copy->slot)
        return scope->last.may_store || scope->last.flow == LS_FLOW_ON_SLOWLY ? scope->last.address : 0;
    const LsTrailPoint *last = ls_scope_last_point(scope);
    for (const LsTrailPoint *point = last; point->pc && last - point < LATEST_BINDING; point--) {
        if (point->flow == LS_FLOW_CALL)
            return copy->dwarf_register == LS_RESULT_REGISTER ? point->pc : 0;
        if (copy->dwarf_register != LS_NO_REGISTER && point->written >> copy->dwarf_register & 1)
            return point->pc;
    }
    return 0;
}

static void overwrite(const LsScope *scope)
{
    guint64 pc = find_assignment(scope);
    drop_at(scope, (LsStep){LS_STEP_OVERWRITTEN, .precision = pc ? LS_AT_LINE : LS_IN_FUNCTION}, pc);
}

static LsVariableState judge(LsScope *scope, const LsUnwoundFrame *frame, const LsEffect *next)
{
    LsVariableState state = ls_judge_variable(scope->pursuit, frame, &scope->copy);
    /* The epilogue gives the registers back, while the debug information may still place variables by them.
     */
    gboolean has_popped = scope->sp && frame->registers.values[LS_DWARF_SP] > scope->sp;
    scope->is_in_epilogue |= state == LS_VARIABLE_CHANGED && (has_popped || next->flow == LS_FLOW_RETURN);
    if (scope->is_in_epilogue && state == LS_VARIABLE_CHANGED)
        return scope->state;
    scope->is_optimised |=
        state == LS_VARIABLE_PLACELESS || (state == LS_VARIABLE_HOLDS && !scope->copy.slot);
    return state;
}

gboolean ls_scope_observe(LsScope *scope, const LsUnwoundFrame *frame, const LsEffect *next,
                          const LsStep *thrown)
{
    const LsLocal *variable = &scope->copy.variable;
    LsCopy best = ls_find_copy(scope->pursuit, frame, !scope->pursuit->is_at_call);
    LsVariableState before = scope->state,
                    state = variable->name ? judge(scope, frame, next) : LS_VARIABLE_HOLDS;
    scope->sp = frame->registers.values[LS_DWARF_SP];
    gboolean is_gone = state == LS_VARIABLE_CHANGED || state == LS_VARIABLE_OUT_OF_SCOPE;
    if (best.variable.name &&
        (!variable->name || best.variable.inline_depth < variable->inline_depth || is_gone)) {
        adopt(scope, &best, frame->pc, !is_gone);
        return TRUE;
    }
    if (!variable->name) {
        scope->copy = best;
        return TRUE;
    }
    if (state == LS_VARIABLE_HOLDS)
        scope->last_held = frame->pc;
    else if (state != LS_VARIABLE_CHANGED)
        scope->copy.slot = 0;
    if (state == LS_VARIABLE_OUT_OF_SCOPE && before != state)
        scope->is_kept_at_exit = before == LS_VARIABLE_HOLDS && best.value;
    if (state == LS_VARIABLE_CHANGED && before != LS_VARIABLE_OUT_OF_SCOPE) {
        overwrite(scope);
        return FALSE;
    }
    if (state != LS_VARIABLE_CHANGED)
        scope->state = state;
    gboolean is_final = !scope->is_optimised || next->flow == LS_FLOW_CALL ||
                        scope->trail->len - scope->n_in_scope > LONGEST_EXCURSION;
    if (state != LS_VARIABLE_CHANGED && !(state == LS_VARIABLE_OUT_OF_SCOPE && is_final))
        return TRUE;
    leave_scope(scope, thrown);
    return FALSE;
}
