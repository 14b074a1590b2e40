#include "arch/traps.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

enum { STATUS = 6, CONTROL = 7, STATUS_STEPPED = 1 << 14, RESUME_FLAG = 1 << 16 };

static size_t offset_of_debug_register(int number)
{
    return offsetof(struct user, u_debugreg) + number * sizeof(uint64_t);
}

static int poke(pid_t tid, int number, uint64_t value)
{
    return ptrace(PTRACE_POKEUSER, tid, offset_of_debug_register(number), value) == 0 ? 0 : errno;
}

static uint64_t encode_control(const LsTrap traps[LS_N_TRAPS])
{
    static const uint8_t conditions[] = {[1] = 0x1, [2] = 0x5, [4] = 0xd, [8] = 0x9};
    uint64_t control = 0;
    for (int i = 0; i < LS_N_TRAPS; i++) {
        if (traps[i].address)
            control |= 1UL << 2 * i | (uint64_t)(conditions[traps[i].size] | (traps[i].sees_reads ? 0x2 : 0))
                                          << (16 + 4 * i);
    }
    return control;
}

int ls_tracee_set_traps(pid_t tid, LsThreadTraps *traps, const LsTrap wanted[LS_N_TRAPS])
{
    LsTrap *present = traps->set;
    if (memcmp(present, wanted, LS_N_TRAPS * sizeof *present) == 0)
        return 0;
    /* The kernel tests a new address against the length that its register has, so all are turned off first.
     */
    int error = poke(tid, CONTROL, 0);
    for (int i = 0; i < LS_N_TRAPS && !error; i++) {
        if (wanted[i].address && wanted[i].address != present[i].address)
            error = poke(tid, i, wanted[i].address);
    }
    if (!error && encode_control(wanted))
        error = poke(tid, CONTROL, encode_control(wanted));
    memcpy(present, wanted, LS_N_TRAPS * sizeof *present);
    return error;
}

bool ls_tracee_needs_step(pid_t tid, const LsThreadTraps *traps)
{
    return false;
}

void ls_tracee_resume(pid_t tid, LsThreadTraps *traps, bool steps, int signal)
{
    ptrace(steps ? PTRACE_SINGLESTEP : PTRACE_CONT, tid, 0, (long)signal);
}

bool ls_tracee_take_fired(pid_t tid, LsThreadTraps *traps, const siginfo_t *info, unsigned *fired)
{
    long status = ptrace(PTRACE_PEEKUSER, tid, offset_of_debug_register(STATUS), 0);
    *fired =
        status == -1 ? 0 : (status & (LS_FIRED_STEP - 1)) | (status & STATUS_STEPPED ? LS_FIRED_STEP : 0);
    if (*fired)
        poke(tid, STATUS, 0);
    return true;
}

bool ls_tracee_may_hide_trap(pid_t tid, const LsThreadTraps *traps, const siginfo_t *info)
{
    return false;
}

void ls_tracee_rearm_breakpoint(pid_t tid, LsThreadTraps *traps)
{
    const size_t flags = offsetof(struct user_regs_struct, eflags);
    ptrace(PTRACE_POKEUSER, tid, flags, ptrace(PTRACE_PEEKUSER, tid, flags, 0) & ~RESUME_FLAG);
}

void ls_tracee_read_registers(pid_t tid, uint64_t values[LS_N_DWARF_REGISTERS])
{
    struct user_regs_struct r = {0};
    ptrace(PTRACE_GETREGS, tid, 0, &r);
    const uint64_t ordered[LS_N_DWARF_REGISTERS] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
                                                    r.rbp, r.rsp, r.r8,  r.r9,  r.r10, r.r11,
                                                    r.r12, r.r13, r.r14, r.r15, r.rip};
    memcpy(values, ordered, sizeof ordered);
}

void ls_tracee_run_routine(pid_t tid, uint64_t routine, bool (*run_to_call)(pid_t tid))
{
    struct user_regs_struct before;
    if (ptrace(PTRACE_GETREGS, tid, 0, &before) != 0)
        return;
    struct user_regs_struct called = before;
    called.rsp -= LS_RED_ZONE + sizeof before.rip;
    called.rip = routine;
    if (ptrace(PTRACE_POKEDATA, tid, called.rsp, before.rip) != 0 ||
        ptrace(PTRACE_SETREGS, tid, 0, &called) != 0)
        return;
    const int stops_in_a_call = 2;
    for (int i = 0; i < stops_in_a_call; i++) {
        if (!run_to_call(tid))
            return;
    }
    ptrace(PTRACE_SETREGS, tid, 0, &before);
}
