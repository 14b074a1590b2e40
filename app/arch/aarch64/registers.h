/* A traced thread's registers. */
#pragma once

#include "arch/aarch64/encoding.h"
#include "arch/tracee-private.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/user.h>

typedef struct user_regs_struct LsGeneralRegisters;

enum { LS_CALL_NUMBER_REGISTER = 8, LS_NO_CALL = -1 };

static inline bool ls_tracee_get(pid_t tid, int note, void *contents, size_t size)
{
    return ptrace(PTRACE_GETREGSET, tid, (long)note, &(struct iovec){contents, size}) == 0;
}

static inline bool ls_tracee_set(pid_t tid, int note, const void *contents, size_t size)
{
    return ptrace(PTRACE_SETREGSET, tid, (long)note, &(struct iovec){(void *)contents, size}) == 0;
}

/* A thread of a 32-bit program has fewer. */
static inline bool ls_tracee_get_general(pid_t tid, LsGeneralRegisters *registers)
{
    struct iovec room = {registers, sizeof *registers};
    return ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &room) == 0 && room.iov_len == sizeof *registers;
}

static inline bool ls_tracee_set_general(pid_t tid, const LsGeneralRegisters *registers)
{
    return ls_tracee_set(tid, NT_PRSTATUS, registers, sizeof *registers);
}

/* The kernel remembers a call only up to the stop at its end, and not in one for a signal or an interruption.
 */
static inline int ls_tracee_get_call_number(pid_t tid)
{
    int number = LS_NO_CALL;
    ls_tracee_get(tid, NT_ARM_SYSTEM_CALL, &number, sizeof number);
    return number;
}

static inline void ls_tracee_set_call_number(pid_t tid, int number)
{
    ls_tracee_set(tid, NT_ARM_SYSTEM_CALL, &number, sizeof number);
}

/* Sends it elsewhere, with nothing to be restarted. */
static inline bool ls_tracee_divert(pid_t tid, LsGeneralRegisters registers)
{
    /* Just after an indirect jump, the processor would expect an instruction that is marked as a target. */
    const uint64_t kind_of_jump = 3 << 10;
    registers.pstate &= ~kind_of_jump;
    ls_tracee_set_call_number(tid, LS_NO_CALL);
    return ls_tracee_set_general(tid, &registers);
}

static inline uint32_t ls_tracee_read_instruction(pid_t tid, uint64_t address)
{
    const uint64_t word = sizeof(long);
    return (uint64_t)ptrace(PTRACE_PEEKTEXT, tid, address & -word, 0) >> 8 * (address % word);
}
