/* Hardware breakpoints and watchpoints. The functions take a thread that the caller traces, in a ptrace stop.
 */
#pragma once

#include "arch/x86_64/abi.h"

#include <stdbool.h>
#include <sys/types.h>

enum { LS_N_TRAPS = 4 };

typedef struct {
    uint64_t address; /* or 0 */
    /* The bytes to watch for writes: 1, 2, 4 or 8, and aligned. 0 makes it a breakpoint. */
    uint32_t size;
    uint16_t is_for_all; /* threads */
    uint16_t sees_reads; /* too */
} LsTrap;

/* `present` is what the thread has, and is kept up to date. Returns 0 or an errno. */
int ls_tracee_set_traps(pid_t tid, LsTrap present[LS_N_TRAPS], const LsTrap wanted[LS_N_TRAPS]);

enum { LS_FIRED_STEP = 1 << LS_N_TRAPS };

/* A bit for each trap that has fired since they were last forgotten, and LS_FIRED_STEP. */
unsigned ls_tracee_list_fired(pid_t tid);
void ls_tracee_forget_fired(pid_t tid);

/* A thread that stands at a breakpoint passes it once, unless this is called. */
void ls_tracee_rearm_breakpoint(pid_t tid);

/* By DWARF's numbers. */
void ls_tracee_read_registers(pid_t tid, uint64_t values[LS_N_DWARF_REGISTERS]);

/* Has the thread run a routine of the helper's up to the end of its one system call, and puts it back. If the
 * tracer dies meanwhile, the routine returns by itself. `run_to_call` returns false if the thread is gone. */
void ls_tracee_run_routine(pid_t tid, uint64_t routine, bool (*run_to_call)(pid_t tid));
