#include "explain/stride.h"

#include "explain/history.h"

enum { FIRST_ALONE_MS = 30, LAST_ALONE_MS = 240, UNWINDER_FRAMES = 6 };

guint ls_stride_count_targets(const LsPursuit *pursuit)
{
    return ls_pursuit_count_breakpoints(pursuit) - (ls_probe_find_landing_hook(pursuit->probe) != 0);
}

/* After a cleanup, the same exception goes on through _Unwind_Resume. */
static void note_throw(LsPursuit *pursuit, LsActivation *activation)
{
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    for (guint i = 0; i < MIN(frames->len - 1, UNWINDER_FRAMES); i++) {
        if (g_strcmp0(ls_probe_name_frame(pursuit->probe, ls_frame_at(frames, i)->pc, 0)->symbol,
                      "_Unwind_RaiseException") == 0) {
            activation->thrown = (LsStep){0};
            ls_step_blame(pursuit, &activation->thrown, g_array_remove_range(frames, 0, i));
            return;
        }
    }
}

static gboolean is_among(guint64 pc, const LsPlan *plan)
{
    for (int i = 0; i < LS_MOST_BREAKPOINTS; i++) {
        if (plan->breakpoints[i] == pc)
            return TRUE;
    }
    return FALSE;
}

/* Where the thread is, as seen from the activation: LS_STRIDE_HALTED if it is still deeper. */
static LsStride locate_thread(const LsPursuit *pursuit, const LsActivation *activation)
{
    const guint64 *registers = pursuit->stop.registers;
    if (registers[LS_DWARF_SP] == activation->end && registers[LS_DWARF_PC] == activation->return_address)
        return LS_STRIDE_RETURNED;
    g_autoptr(GArray) frames = ls_probe_unwind(pursuit->probe, registers, 2);
    guint64 end = ls_frame_at(frames, 0)->end;
    return end == activation->end  ? LS_STRIDE_THERE
           : end > activation->end ? LS_STRIDE_LEFT
                                   : LS_STRIDE_HALTED;
}

/* The thread may wait for a lock that another has. So they take turns, and the others get theirs only while
 * no memory that they could reach holds the pointer. Returns FALSE if some does. */
static gboolean take_turns(LsPursuit *pursuit, LsPlan *plan, LsFinding *finding)
{
    if (plan->kind == LS_MOVE_OTHERS) {
        plan->kind = LS_MOVE_ALONE;
        plan->milliseconds *= 4;
        return TRUE;
    }
    gboolean goes_on = pursuit->stop.n_threads > 1 && ls_search_is_affordable(pursuit);
    if (goes_on) {
        ls_search(pursuit, finding);
        if (finding->kind == LS_FOUND_LASTING)
            return FALSE;
    }
    goes_on &= plan->milliseconds < LAST_ALONE_MS;
    plan->kind = goes_on ? LS_MOVE_OTHERS : LS_MOVE_ALL;
    plan->milliseconds = goes_on ? plan->milliseconds / 2 : 0;
    return TRUE;
}

LsStride ls_stride(LsPursuit *pursuit, LsActivation *activation, const guint64 *targets, gboolean shares,
                   LsFinding *finding, LsHalt *halt)
{
    LsPlan plan = {shares ? LS_MOVE_ALONE : LS_MOVE_ALL, activation->tid, .guard = activation->return_slot,
                   shares ? FIRST_ALONE_MS : 0};
    guint64 hook = ls_probe_find_landing_hook(pursuit->probe), landing = 0;
    for (;;) {
        memset(plan.breakpoints, 0, sizeof plan.breakpoints);
        guint count = 0;
        for (; !landing && targets[count]; count++)
            plan.breakpoints[count] = targets[count];
        if (count < LS_MOST_BREAKPOINTS)
            plan.breakpoints[count] = landing ?: hook;
        *halt = ls_pursuit_move(pursuit, &plan);
        guint64 pc = pursuit->stop.registers[LS_DWARF_PC];
        if (*halt == LS_HALT_TIMEOUT && !take_turns(pursuit, &plan, finding))
            return LS_STRIDE_FOUND;
        if (*halt == LS_HALT_TIMEOUT)
            continue;
        if (*halt == LS_HALT_THREAD_ENDED || (*halt == LS_HALT_ARRIVED && !is_among(pc, &plan)))
            return LS_STRIDE_LEFT;
        if (*halt != LS_HALT_ARRIVED)
            return LS_STRIDE_HALTED;
        if (pc == hook) {
            landing = pursuit->stop.registers[LS_SECOND_ARGUMENT];
            note_throw(pursuit, activation);
            continue;
        }
        LsStride place = locate_thread(pursuit, activation);
        if (place != LS_STRIDE_HALTED) {
            activation->has_landed |= landing != 0;
            return place;
        }
        landing = 0;
    }
}
