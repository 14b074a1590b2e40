/* A trap fires before its instruction, and would again. So the thread is taken past it with that trap off.
 * The processor's own stepping is not used: the kernel leaves it on if the tracer is killed, which kills the
 * program. */
#include "arch/traps.h"

#include "arch/aarch64/saved-state.h"

#include <errno.h>

enum { LONGEST_EXCLUSIVE_SEQUENCE = 16, IS_LOAD = 1 << 22 };
enum { ENABLED_FOR_PROGRAM = 1 | 2 << 1, ON_READ = 1 << 3, ON_WRITE = 2 << 3, BYTES_SHIFT = 5 };

static const LsTrap no_traps[LS_N_TRAPS];

/* Writes the breakpoints among `traps`, or else the watchpoints. */
static int write_registers(pid_t tid, int note, const LsTrap traps[LS_N_TRAPS])
{
    struct user_hwdebug_state state = {0};
    if (!ls_tracee_get(tid, note, &state, offsetof(struct user_hwdebug_state, dbg_regs)))
        return errno;
    size_t n_present = state.dbg_info & 0xff, count = 0;
    for (const LsTrap *trap = traps; trap < traps + LS_N_TRAPS; trap++) {
        if (!trap->address || (trap->size != 0) != (note == NT_ARM_HW_WATCH))
            continue;
        unsigned access = trap->size ? ON_WRITE | (trap->sees_reads ? ON_READ : 0) : 0;
        unsigned bytes = (1U << (trap->size ?: LS_INSTRUCTION_SIZE)) - 1;
        state.dbg_regs[count].addr = trap->address;
        state.dbg_regs[count++].ctrl = ENABLED_FOR_PROGRAM | access | bytes << BYTES_SHIFT;
    }
    size_t size =
        offsetof(struct user_hwdebug_state, dbg_regs[n_present < LS_N_TRAPS ? n_present : LS_N_TRAPS]);
    return count > n_present ? ENOSPC : ls_tracee_set(tid, note, &state, size) ? 0 : errno;
}

int ls_tracee_set_traps(pid_t tid, LsThreadTraps *traps, const LsTrap wanted[LS_N_TRAPS])
{
    if (!traps->is_changed && memcmp(traps->set, wanted, sizeof traps->set) == 0)
        return 0;
    memcpy(traps->set, wanted, sizeof traps->set);
    traps->is_changed = false;
    traps->due = 0;
    return write_registers(tid, NT_ARM_HW_BREAK, wanted) ?: write_registers(tid, NT_ARM_HW_WATCH, wanted);
}

static uint64_t read_pc(pid_t tid)
{
    LsGeneralRegisters r = {0};
    ls_tracee_get_general(tid, &r);
    return r.pc;
}

static unsigned list_breakpoints_at(const LsThreadTraps *traps, uint64_t pc)
{
    unsigned found = 0;
    for (int i = 0; i < LS_N_TRAPS; i++)
        found |= (!traps->set[i].size && traps->set[i].address == pc) << i;
    return found;
}

bool ls_tracee_needs_step(pid_t tid, const LsThreadTraps *traps)
{
    return traps->passes_at && list_breakpoints_at(traps, traps->passes_at) &&
           read_pc(tid) == traps->passes_at;
}

/* An exclusive load, its store, and the branch that repeats the two count as one instruction. */
static void find_ends_of_sequence(pid_t tid, uint64_t pc, LsTrap next[2])
{
    uint64_t way_out = 0;
    for (int i = 0; i < LONGEST_EXCLUSIVE_SEQUENCE; i++) {
        uint64_t at = pc + (uint64_t)i * LS_INSTRUCTION_SIZE, after = at + LS_INSTRUCTION_SIZE;
        uint32_t instruction = ls_tracee_read_instruction(tid, at);
        way_out = ls_direct_target(instruction, at) > at ? ls_direct_target(instruction, at) : way_out;
        if (ls_is_exclusive(instruction) && !(instruction & IS_LOAD)) {
            uint32_t branch = ls_tracee_read_instruction(tid, after);
            bool repeats = ls_is_conditional(branch) && ls_direct_target(branch, after) <= pc;
            next[0].address = after + (repeats ? LS_INSTRUCTION_SIZE : 0);
            next[1].address = way_out > at ? way_out : 0;
            return;
        }
    }
}

static void break_at_next_instruction(pid_t tid, LsThreadTraps *traps)
{
    LsGeneralRegisters r = {0};
    ls_tracee_get_general(tid, &r);
    uint32_t instruction = ls_tracee_read_instruction(tid, r.pc);
    LsTrap next[LS_N_TRAPS] = {{r.pc + LS_INSTRUCTION_SIZE}};
    if (ls_indirect_kind(instruction) != LS_NOT_INDIRECT)
        next[0].address =
            ls_strip_signature(r.regs[ls_indirect_register(instruction)]) & -LS_INSTRUCTION_SIZE;
    else if (ls_distance_width(instruction))
        next[ls_is_conditional(instruction)].address = ls_direct_target(instruction, r.pc);
    else if (ls_is_exclusive(instruction))
        find_ends_of_sequence(tid, r.pc, next);
    write_registers(tid, NT_ARM_HW_BREAK, next);
    traps->is_changed = true;
}

void ls_tracee_resume(pid_t tid, LsThreadTraps *traps, bool steps, int signal)
{
    if (steps) {
        break_at_next_instruction(tid, traps);
        traps->due = LS_FIRED_STEP;
    }
    ptrace(PTRACE_CONT, tid, 0, (long)signal);
}

static uint64_t read_watched(pid_t tid, const LsTrap *trap)
{
    uint64_t value = 0;
    if (trap->address && trap->size)
        ls_tracee_read(tid, trap->address, &value, trap->size);
    return value;
}

/* The address is that of the access, which may begin before the watched bytes, and cover more of them. */
static void finish_access(pid_t tid, LsThreadTraps *traps, uint64_t address)
{
    uint64_t least_distance = UINT64_MAX;
    unsigned nearest = 0;
    for (int i = 0; i < LS_N_TRAPS; i++) {
        const LsTrap *trap = &traps->set[i];
        uint64_t last = trap->address + trap->size - 1;
        uint64_t distance = address < trap->address ? trap->address - address
                            : address > last        ? address - last
                                                    : 0;
        traps->watched[i] = read_watched(tid, trap);
        if (trap->address && trap->size && distance <= least_distance) {
            nearest = (distance == least_distance ? nearest : 0) | 1U << i;
            least_distance = distance;
        }
    }
    traps->due |= nearest;
    write_registers(tid, NT_ARM_HW_WATCH, no_traps);
    break_at_next_instruction(tid, traps);
    ptrace(PTRACE_CONT, tid, 0, 0);
}

bool ls_tracee_take_fired(pid_t tid, LsThreadTraps *traps, const siginfo_t *info, unsigned *fired)
{
    *fired = 0;
    if (info->si_code != TRAP_HWBKPT)
        return true;
    uint64_t pc = read_pc(tid), address = ls_untag((uintptr_t)info->si_addr);
    if (address != pc) {
        finish_access(tid, traps, address);
        return false;
    }
    *fired = traps->due ?: list_breakpoints_at(traps, pc);
    for (int i = 0; traps->due & ~LS_FIRED_STEP && i < LS_N_TRAPS; i++)
        *fired |= (read_watched(tid, &traps->set[i]) != traps->watched[i]) << i;
    traps->passes_at = traps->due ? 0 : pc;
    traps->due = 0;
    return true;
}

/* Only a signal that was sent can have been pending. One that a thread raises comes at the end of a call. */
bool ls_tracee_may_hide_trap(pid_t tid, const LsThreadTraps *traps, const siginfo_t *info)
{
    uint64_t pc = read_pc(tid);
    bool is_watching = false;
    for (int i = 0; i < LS_N_TRAPS; i++)
        is_watching |= traps->set[i].address && traps->set[i].size;
    return info->si_code <= 0 &&
           (traps->due || list_breakpoints_at(traps, pc) ||
            (is_watching && ls_tracee_read_instruction(tid, pc - LS_INSTRUCTION_SIZE) != LS_SVC));
}

void ls_tracee_rearm_breakpoint(pid_t tid, LsThreadTraps *traps)
{
    traps->passes_at = 0;
}

void ls_tracee_read_registers(pid_t tid, uint64_t values[LS_N_DWARF_REGISTERS])
{
    LsGeneralRegisters r = {0};
    ls_tracee_get_general(tid, &r);
    memcpy(values, &r, LS_N_DWARF_REGISTERS * sizeof *values);
}

void ls_tracee_run_routine(pid_t tid, uint64_t routine, bool (*run_to_call)(pid_t tid))
{
    LsSavedState state;
    uint64_t pushed = ls_state_save(tid, &state) ? ls_state_push(tid, &state) : 0;
    LsGeneralRegisters r = state.general;
    r.pc = routine;
    r.sp = pushed;
    /* One stop as the call begins, and one as it ends. */
    if (pushed && ls_tracee_divert(tid, r) && run_to_call(tid) && run_to_call(tid))
        ls_state_restore(tid, &state, false);
}
