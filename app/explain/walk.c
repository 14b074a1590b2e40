#include "explain/walk.h"

#include "explain/copies.h"
#include "explain/history.h"
#include "explain/loops.h"
#include "explain/scopes.h"
#include "explain/stride.h"
#include "symbols/demangle.h"

enum {
    WORD = sizeof(guint64),
    LARGEST_OPERAND = 64,
    VISITS_OF_A_LOOP = 3,
    LARGEST_LOOP = 1 << 16,
    MOST_OWN_STEPS = 6000,
    MOST_LIBRARY_STEPS = 1500,
};

/* How long optimised code, which has let go of the pointer, may keep its variable in scope. */
#define LONGEST_ABANDONMENT (G_USEC_PER_SEC * 16L)

typedef struct {
    LsPursuit *pursuit;
    LsFinding *finding;
    LsActivation activation;
    LsScope scope;
    guint64 function;
    gboolean is_own;
    GHashTable *visits; /* a pc to how often it was stepped since the last loop was skipped */
    guint n_steps;
    LsUnwoundFrame frame; /* as it is now */
} Walk;

static gboolean has_variable(const Walk *walk)
{
    return walk->scope.copy.variable.name != NULL;
}

gboolean ls_take_result(LsPursuit *pursuit, gboolean is_result, LsFinding *finding)
{
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    const LsUnwoundFrame *frame = ls_frame_at(frames, 0);
    guint64 value = pursuit->stop.registers[LS_RESULT_REGISTER];
    pursuit->is_at_call = TRUE;
    if (is_result && ls_points_into(pursuit->block, value) && value < pursuit->block.end) {
        ls_add_handle(pursuit, value);
        ls_drop_as_result(pursuit, frames, frame->pc - 1, G_MAXUINT);
    }
    ls_finding_clear(finding);
    *finding = (LsFinding){LS_FOUND_TEMPORARY, .tid = pursuit->stop.tid, frame->end, .is_new = TRUE};
    return frame->end && ls_find_copy(pursuit, frame, FALSE).value;
}

/* After code that may have stored the pointer. */
static LsTurn look_for_escape(Walk *walk)
{
    LsPursuit *pursuit = walk->pursuit;
    LsFinding *finding = walk->finding;
    if ((has_variable(walk) || !walk->is_own) && !ls_search_is_affordable(pursuit))
        return LS_TURN_GO_ON;
    ls_search(pursuit, finding);
    finding->is_new = TRUE;
    gboolean is_outer = finding->tid == walk->activation.tid ? finding->frame_end > walk->activation.end
                                                             : !has_variable(walk);
    gboolean is_better = finding->kind == LS_FOUND_LASTING ||
                         (finding->kind == LS_FOUND_VARIABLE && is_outer) ||
                         (finding->kind == LS_FOUND_BACK_POINTER && !has_variable(walk) && !walk->is_own);
    return is_better ? LS_TURN_TO_FINDING : LS_TURN_GO_ON;
}

static LsTurn take_return(Walk *walk)
{
    LsPursuit *pursuit = walk->pursuit;
    const LsStep *drop = ls_explanation_drop(pursuit->explanation);
    LsResult result = ls_probe_find_result(pursuit->probe, walk->function, 0);
    /* Without debug information, any function seems to return what it left in that register. */
    gboolean is_result =
        ls_points_into(pursuit->block, pursuit->stop.registers[LS_RESULT_REGISTER]) &&
        result.may_be_pointer &&
        (has_variable(walk) || !drop || ls_step_is_tentative(drop) || (result.is_known && walk->is_own));
    if (has_variable(walk) &&
        !(is_result && ls_is_handle(pursuit, pursuit->stop.registers[LS_RESULT_REGISTER])))
        ls_scope_end_with_frame(&walk->scope);
    return ls_take_result(pursuit, is_result, walk->finding) && is_result ? LS_TURN_TO_FINDING
                                                                          : LS_TURN_TO_SEARCH;
}

/* The walk's frame in a stack of its thread, or NULL. */
static const LsUnwoundFrame *find_frame(const Walk *walk, const GArray *frames)
{
    const LsUnwoundFrame *frame = ls_find_frame(frames, walk->activation.end);
    return frame && frame->return_address == walk->activation.return_address ? frame : NULL;
}

static LsTurn take_written_slot(Walk *walk)
{
    LsPursuit *pursuit = walk->pursuit;
    g_autoptr(GArray) writer = ls_pursuit_unwind(pursuit);
    int writers_tid = pursuit->stop.tid;
    if (!has_variable(walk) || !ls_pursuit_select_thread(pursuit, walk->activation.tid, 0))
        return LS_TURN_TO_SEARCH;
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    const LsUnwoundFrame *frame = find_frame(walk, frames);
    if (frame && ls_judge_variable(pursuit, frame, &walk->scope.copy) != LS_VARIABLE_CHANGED) {
        walk->scope.copy.slot = 0;
        return LS_TURN_GO_ON;
    }
    if (frame) {
        LsStep step = ls_name_copy(&walk->scope.copy);
        step.kind = LS_STEP_OVERWRITTEN;
        ls_step_blame(pursuit, &step, writer);
        ls_history_add_drop(pursuit, step);
    } else {
        ls_scope_end_abruptly(&walk->scope, NULL);
    }
    ls_pursuit_select_thread(pursuit, writers_tid, 0);
    return LS_TURN_TO_SEARCH;
}

static LsTurn take_overdue(Walk *walk)
{
    LsPursuit *pursuit = walk->pursuit;
    ls_search(pursuit, walk->finding);
    LsFoundKind kind = walk->finding->kind;
    if (kind == LS_FOUND_LASTING)
        return LS_TURN_TO_FINDING;
    if (kind != LS_FOUND_NOTHING)
        return walk->finding->has_later_loss ? LS_TURN_OVERTAKEN : LS_TURN_GO_ON;
    if (has_variable(walk) && pursuit->patience < LONGEST_ABANDONMENT)
        return LS_TURN_GO_ON;
    ls_scope_abandon(&walk->scope);
    return LS_TURN_TO_FINDING;
}

/* LS_TURN_GO_ON means that the move is to be made again. */
static LsTurn take_halt(Walk *walk, LsHalt halt)
{
    LsPursuit *pursuit = walk->pursuit;
    switch (halt) {
    case LS_HALT_WORD_CHANGED:
        return take_written_slot(walk);
    case LS_HALT_OVERDUE:
        return take_overdue(walk);
    case LS_HALT_RELEASED:
        return LS_TURN_RELEASED;
    case LS_HALT_GAP: {
        /* Only a frame that has stayed in one call has done nothing unseen. */
        g_autoptr(GArray) frames =
            ls_pursuit_select_thread(pursuit, walk->activation.tid, 0) ? ls_pursuit_unwind(pursuit) : NULL;
        const LsUnwoundFrame *frame = frames ? find_frame(walk, frames) : NULL;
        if (frame && frame != ls_frame_at(frames, 0) && frame->pc - walk->frame.pc < LS_LONGEST_CALL)
            return LS_TURN_GO_ON;
        pursuit->is_outrun = TRUE;
        return LS_TURN_OVER;
    }
    default:
        ls_scope_abandon(&walk->scope);
        return LS_TURN_OVER;
    }
}

/* LS_TURN_GO_ON means that the frame is the innermost again. */
static LsTurn stride(Walk *walk, const guint64 *targets, gboolean shares)
{
    LsPursuit *pursuit = walk->pursuit;
    for (;; shares = FALSE) {
        LsHalt halt;
        pursuit->words[0] =
            (LsWord){walk->scope.copy.slot, pursuit->block,
                     .has_neighbours = has_variable(walk) &&
                                       ls_type_kind(walk->scope.copy.variable.type) == LS_TYPE_STRUCT};
        LsStride outcome = ls_stride(pursuit, &walk->activation, targets, shares, walk->finding, &halt);
        pursuit->words[0] = (LsWord){0};
        switch (outcome) {
        case LS_STRIDE_THERE:
            return LS_TURN_GO_ON;
        case LS_STRIDE_RETURNED:
            return take_return(walk);
        case LS_STRIDE_LEFT:
            ls_scope_end_abruptly(&walk->scope,
                                  walk->activation.has_landed ? &walk->activation.thrown : NULL);
            return LS_TURN_TO_SEARCH;
        case LS_STRIDE_FOUND:
            return LS_TURN_TO_FINDING;
        default: {
            LsTurn turn = take_halt(walk, halt);
            if (turn != LS_TURN_GO_ON)
                return turn;
        }
        }
    }
}

static LsTurn stride_to(Walk *walk, guint64 pc, gboolean shares)
{
    return stride(walk, (const guint64[]){pc, 0}, shares);
}

/* Runs the instruction that the thread is at. */
static LsTurn step(Walk *walk)
{
    LsPursuit *pursuit = walk->pursuit;
    for (;;) {
        LsHalt halt = ls_pursuit_move(pursuit, &(LsPlan){LS_MOVE_STEP, walk->activation.tid});
        if (halt != LS_HALT_ARRIVED) {
            pursuit->is_outrun |= halt == LS_HALT_GAP;
            return halt == LS_HALT_RELEASED ? LS_TURN_RELEASED : LS_TURN_OVER;
        }
        if (pursuit->stop.fired & LS_FIRED_STEP)
            return LS_TURN_GO_ON;
        /* A signal comes first. The instruction has run only if it raised that. */
        guint64 pc = pursuit->stop.registers[LS_DWARF_PC];
        LsTurn turn = stride_to(walk, pc, FALSE);
        if (turn != LS_TURN_GO_ON || pc != walk->frame.pc)
            return turn;
    }
}

static LsRegisterSet list_arguments_with_pointer(const LsPursuit *pursuit)
{
    LsRegisterSet arguments = 0;
    for (guint i = 0; i < LS_DWARF_PC; i++)
        arguments |= (LsRegisterSet)ls_points_into(pursuit->block, pursuit->stop.registers[i]) << i;
    return arguments & LS_ARGUMENT_REGISTERS;
}

/* A callee may keep the pointer in a variable, where the caller has it in none. */
static gboolean is_worth_entering(const Walk *walk, const LsEffect *call, guint64 callee,
                                  LsRegisterSet arguments)
{
    LsProbe *probe = walk->pursuit->probe;
    if (has_variable(walk) || !arguments || ls_probe_find_function(probe, callee) != callee)
        return FALSE;
    if (!ls_probe_is_own(probe, callee, 0))
        return !walk->is_own && !call->target &&
               (call->target_register != LS_NO_REGISTER || call->base != LS_NO_REGISTER);
    const GArray *locals = ls_probe_list_scope(probe, callee);
    return locals->len && !(arguments == LS_REGISTER_BIT(LS_FIRST_ARGUMENT) &&
                            g_str_equal(g_array_index(locals, LsLocal, 0).name, "this"));
}

static LsTurn enter(Walk *walk, guint64 callee)
{
    LsPursuit *pursuit = walk->pursuit;
    guint64 end = pursuit->stop.registers[LS_DWARF_SP];
    /* On a slow machine, even one instruction can be overdue. */
    LsHalt halt = LS_HALT_OVERDUE;
    while (halt == LS_HALT_OVERDUE)
        halt = ls_pursuit_move(pursuit, &(LsPlan){LS_MOVE_ALL, walk->activation.tid, {callee}});
    if (halt != LS_HALT_ARRIVED)
        return halt == LS_HALT_RELEASED ? LS_TURN_RELEASED : LS_TURN_OVER;
    ls_finding_clear(walk->finding);
    *walk->finding = (LsFinding){LS_FOUND_TEMPORARY, .tid = walk->activation.tid, end, .is_new = TRUE};
    return LS_TURN_TO_FINDING;
}

/* The block is still there, though the callee's name says that it would not be. */
static void note_idle_destructor(const Walk *walk, guint64 callee)
{
    LsPursuit *pursuit = walk->pursuit;
    const char *name = ls_probe_is_own(pursuit->probe, callee, 0)
                           ? ls_probe_name_frame(pursuit->probe, callee, 0)->function
                           : NULL;
    g_autofree char *bare = name ? g_strndup(name, ls_function_name_length(name)) : NULL;
    if (pursuit->destructor.stack || !bare ||
        !g_regex_match_simple("free|destroy", bare, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return;
    const GArray *locals = ls_probe_list_scope(pursuit->probe, callee);
    if (locals->len && !ls_may_be_destroyed(&g_array_index(locals, LsLocal, 0), TRUE))
        return;
    g_autoptr(GArray) frames = g_array_copy(walk->scope.frames);
    g_array_index(frames, LsUnwoundFrame, 0).pc = walk->frame.pc;
    g_array_prepend_vals(frames, &(LsUnwoundFrame){callee}, 1);
    pursuit->destructor = (LsStep){.keeper = LS_KEPT_IN_LOCAL, .owner = g_steal_pointer(&bare)};
    ls_step_place(pursuit, &pursuit->destructor, frames, 0, 0, 0);
}

static LsTurn pass_call(Walk *walk, const LsEffect *call)
{
    LsPursuit *pursuit = walk->pursuit;
    LsRegisterSet arguments = list_arguments_with_pointer(pursuit);
    gboolean is_first_argument = pursuit->stop.registers[LS_FIRST_ARGUMENT] == pursuit->block.start;
    guint64 callee = ls_probe_find_target(pursuit->probe, call, &walk->frame.registers);
    if (is_worth_entering(walk, call, callee, arguments))
        return enter(walk, callee);
    /* The callee may also be given the address of a slot, or a copy on the stack. */
    gboolean shares = arguments || ls_scope_lends_slot(&walk->scope, pursuit->stop.registers);
    LsTurn turn = stride_to(walk, call->next, shares);
    if (turn != LS_TURN_GO_ON)
        return turn;
    gboolean has_returned = pursuit->is_at_call = pursuit->stop.registers[LS_DWARF_PC] == call->next;
    /* The linker has bound the call by now. */
    callee = call->target ? ls_probe_find_target(pursuit->probe, call, NULL) : callee;
    if (has_returned && walk->activation.has_landed &&
        g_strcmp0(ls_probe_name_frame(pursuit->probe, callee, 0)->symbol, "__cxa_begin_catch") == 0)
        walk->activation.has_landed = walk->scope.state == LS_VARIABLE_OUT_OF_SCOPE;
    if (has_returned && is_first_argument)
        note_idle_destructor(walk, callee);
    return shares ? look_for_escape(walk) : LS_TURN_GO_ON;
}

static gboolean has_stored_pointer(const Walk *walk, const LsEffect *effect)
{
    const LsPursuit *pursuit = walk->pursuit;
    guint64 address = ls_effect_locate(effect, &walk->frame.registers), words[LARGEST_OPERAND / WORD];
    guint64 bottom = walk->frame.registers.values[LS_DWARF_SP] - LS_RED_ZONE;
    if (effect->flow == LS_FLOW_ON_SLOWLY || (effect->may_store && effect->is_thread_local))
        return TRUE;
    if (!effect->may_store || effect->size < WORD ||
        ls_range_contains((LsRange){bottom, walk->activation.end}, address) ||
        ls_range_contains(pursuit->block, address))
        return FALSE;
    gsize count = MIN(effect->size, LARGEST_OPERAND) / WORD;
    ls_probe_read(pursuit->probe, address, words, count * WORD);
    while (count > 0 && !ls_is_handle(pursuit, words[count - 1]))
        count--;
    return count > 0;
}

/* The code that the frame has run since it first came to `pc`. */
static LsRange find_loop(const Walk *walk, guint64 pc)
{
    const GArray *trail = walk->scope.trail;
    LsRange loop = {pc, pc + 1};
    for (guint i = trail->len, visits = 1; visits < VISITS_OF_A_LOOP && i-- > 0;) {
        guint64 point = g_array_index(trail, LsTrailPoint, i).pc ?: pc;
        visits += g_array_index(trail, LsTrailPoint, i).pc == pc;
        loop = (LsRange){MIN(loop.start, point), MAX(loop.end, point + 1)};
    }
    return loop;
}

/* NULL if it has too many ways out. */
static GArray *list_exits(Walk *walk, LsRange loop)
{
    const LsCopy *copy = &walk->scope.copy;
    gboolean is_complete,
        is_in_register = copy->value && !copy->slot && walk->scope.state == LS_VARIABLE_HOLDS;
    if (loop.end - loop.start > LARGEST_LOOP)
        return NULL;
    g_autoptr(GArray) exits = ls_list_loop_exits(
        walk->pursuit->probe, loop, is_in_register ? LS_REGISTER_BIT(copy->dwarf_register) : 0, &is_complete);
    if (!is_complete)
        g_array_append_val(exits, walk->activation.return_address);
    return exits->len + (copy->slot != 0) <= ls_stride_count_targets(walk->pursuit) ? g_steal_pointer(&exits)
                                                                                    : NULL;
}

/* Sets `has_moved` if it lets the thread run to the end of a loop, or of its function. */
static LsTurn skip_ahead(Walk *walk, gboolean *has_moved)
{
    gpointer pc = GSIZE_TO_POINTER(walk->frame.pc);
    guint visits = GPOINTER_TO_UINT(g_hash_table_lookup(walk->visits, pc)) + 1;
    g_hash_table_insert(walk->visits, pc, GUINT_TO_POINTER(visits));
    gboolean is_weary = ++walk->n_steps > (walk->is_own ? MOST_OWN_STEPS : MOST_LIBRARY_STEPS);
    /* A loop is looked at only where it goes round. */
    const LsTrailPoint *last = ls_scope_last_point(&walk->scope);
    gboolean is_loop =
        visits >= VISITS_OF_A_LOOP && (visits < 2 * VISITS_OF_A_LOOP) && last->pc >= walk->frame.pc;
    g_autoptr(GArray) exits = is_loop && !is_weary ? list_exits(walk, find_loop(walk, walk->frame.pc)) : NULL;
    *has_moved = exits || is_weary;
    if (!*has_moved)
        return LS_TURN_GO_ON;
    ls_scope_add_point(&walk->scope, (LsEffect){0});
    LsTurn turn = exits ? stride(walk, (const guint64 *)exits->data, FALSE)
                        : stride_to(walk, walk->activation.return_address, FALSE);
    /* Its instructions are counted afresh, if an outer loop comes back to it. */
    g_hash_table_insert(walk->visits, pc, GUINT_TO_POINTER(1));
    return turn == LS_TURN_GO_ON ? look_for_escape(walk) : turn;
}

/* After a jump: whether it has gone on to another function, in place of a call and a return. */
static gboolean has_made_tail_call(const Walk *walk)
{
    const guint64 *registers = walk->pursuit->stop.registers;
    return registers[LS_DWARF_SP] + LS_CALL_PUSHES == walk->activation.end &&
           ls_probe_find_function(walk->pursuit->probe, registers[LS_DWARF_PC]) !=
               ls_probe_find_function(walk->pursuit->probe, walk->frame.pc);
}

static LsTurn pass_tail_call(Walk *walk, const LsEffect *jump)
{
    LsPursuit *pursuit = walk->pursuit;
    LsRegisterSet arguments = list_arguments_with_pointer(pursuit);
    guint64 callee = ls_probe_find_target(pursuit->probe, jump, &walk->frame.registers);
    if (is_worth_entering(walk, jump, callee, arguments) && callee == pursuit->stop.registers[LS_DWARF_PC]) {
        ls_finding_clear(walk->finding);
        *walk->finding = (LsFinding){LS_FOUND_TEMPORARY, .tid = walk->activation.tid, walk->activation.end,
                                     .is_new = TRUE};
        return LS_TURN_TO_FINDING;
    }
    gboolean is_first_argument = pursuit->stop.registers[LS_FIRST_ARGUMENT] == pursuit->block.start;
    g_array_index(walk->scope.trail, LsTrailPoint, walk->scope.trail->len - 1).flow = LS_FLOW_CALL;
    walk->scope.copy.slot = 0;
    LsTurn turn = stride_to(walk, walk->activation.return_address, arguments != 0);
    if (turn == LS_TURN_TO_SEARCH && is_first_argument)
        note_idle_destructor(walk, callee);
    return turn;
}

static LsTurn advance(Walk *walk, const LsEffect *effect)
{
    ls_scope_add_point(&walk->scope, *effect);
    if (!effect->may_store)
        ls_note_read(walk->pursuit, ls_effect_locate(effect, &walk->frame.registers));
    if (effect->flow == LS_FLOW_CALL)
        return pass_call(walk, effect);
    LsTurn turn = effect->flow == LS_FLOW_ON_SLOWLY ? stride_to(walk, effect->next, FALSE) : step(walk);
    if (turn != LS_TURN_GO_ON)
        return turn;
    if (effect->flow == LS_FLOW_RETURN)
        return take_return(walk);
    if (effect->flow >= LS_FLOW_JUMP && has_made_tail_call(walk))
        return pass_tail_call(walk, effect);
    return has_stored_pointer(walk, effect) ? look_for_escape(walk) : LS_TURN_GO_ON;
}

static LsTurn take_one_step(Walk *walk)
{
    LsPursuit *pursuit = walk->pursuit;
    g_autoptr(GArray) frames = ls_probe_unwind(pursuit->probe, pursuit->stop.registers, 2);
    walk->frame = *ls_frame_at(frames, 0);
    walk->frame.end = walk->activation.end;
    if (LS_HAS_LINK_REGISTER)
        walk->activation.return_slot = walk->frame.return_slot;
    LsEffect effect;
    ls_probe_decode(pursuit->probe, walk->frame.pc, &effect);
    if (!ls_scope_observe(&walk->scope, &walk->frame, &effect,
                          walk->activation.has_landed ? &walk->activation.thrown : NULL))
        return LS_TURN_TO_SEARCH;
    /* Until the next call, the pointer may still be in a vector register. */
    if (!has_variable(walk) && !walk->scope.copy.value &&
        (pursuit->is_at_call || effect.flow == LS_FLOW_CALL)) {
        pursuit->is_at_call = TRUE;
        return LS_TURN_TO_SEARCH;
    }
    gboolean has_moved;
    LsTurn turn = skip_ahead(walk, &has_moved);
    return has_moved ? turn : advance(walk, &effect);
}

static LsTurn walk_frame(Walk *walk, GArray *frames, guint depth)
{
    LsPursuit *pursuit = walk->pursuit;
    gboolean is_in_call = depth > 0 && ls_frame_at(frames, depth - 1)->end;
    walk->frame = *ls_frame_at(frames, depth);
    walk->function = ls_probe_find_function(pursuit->probe, walk->frame.pc);
    walk->is_own = ls_probe_is_own(pursuit->probe, walk->frame.pc, 0);
    ls_scope_begin(&walk->scope, pursuit, g_array_remove_range(frames, 0, depth), depth > 0,
                   walk->finding->is_new);
    LsTurn turn = depth ? stride_to(walk, walk->frame.pc + is_in_call, FALSE) : LS_TURN_GO_ON;
    if (depth && turn == LS_TURN_GO_ON) {
        pursuit->is_at_call = is_in_call;
        turn = look_for_escape(walk);
    }
    while (turn == LS_TURN_GO_ON)
        turn = take_one_step(walk);
    ls_scope_clear(&walk->scope);
    return turn;
}

LsTurn ls_walk(LsPursuit *pursuit, LsFinding *finding)
{
    if (pursuit->stop.tid != finding->tid && !ls_pursuit_select_thread(pursuit, finding->tid, 0))
        return LS_TURN_OVER;
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    const LsUnwoundFrame *frame = ls_find_frame(frames, finding->frame_end);
    pursuit->is_outrun |= !frame;
    if (!frame)
        return LS_TURN_OVER;
    g_autoptr(GHashTable) visits = g_hash_table_new(NULL, NULL);
    Walk walk = {pursuit,
                 finding,
                 {finding->tid, frame->end, frame->return_address, frame->return_slot},
                 .visits = visits};
    return walk_frame(&walk, frames, frame - ls_frame_at(frames, 0));
}
