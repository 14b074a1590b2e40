/* Hardware breakpoints and watchpoints. The functions take a thread that the caller traces, in a ptrace stop.
 */
#pragma once

#include "arch/abi.h"

#include <signal.h>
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

/* What one thread has. It starts as zeroes. */
typedef struct {
    LsTrap set[LS_N_TRAPS];
    /* Where a trap fires before its instruction, and steps are made with breakpoints: */
    uint64_t passes_at;           /* the breakpoint that it stands at */
    uint64_t watched[LS_N_TRAPS]; /* the words as they were before the access */
    unsigned due;                 /* the traps to report once that instruction has run */
    bool is_changed;              /* the registers differ from `set` */
} LsThreadTraps;

/* Returns 0 or an errno. */
int ls_tracee_set_traps(pid_t tid, LsThreadTraps *traps, const LsTrap wanted[LS_N_TRAPS]);

/* Whether it stands at a breakpoint that it can only pass by a step. */
bool ls_tracee_needs_step(pid_t tid, const LsThreadTraps *traps);

/* Lets it run, or run one instruction. */
void ls_tracee_resume(pid_t tid, LsThreadTraps *traps, bool steps, int signal);

enum { LS_FIRED_STEP = 1 << LS_N_TRAPS };

/* At a stop for SIGTRAP. Sets a bit for each trap that has fired, and LS_FIRED_STEP. Returns false if it has
 * instead let the thread go on to the end of the access, after which comes another such stop. */
bool ls_tracee_take_fired(pid_t tid, LsThreadTraps *traps, const siginfo_t *info, unsigned *fired);

/* At a stop for a SIGTRAP of the program's: whether one of our traps may have fired, and left no sign. */
bool ls_tracee_may_hide_trap(pid_t tid, const LsThreadTraps *traps, const siginfo_t *info);

/* A thread that stands at a breakpoint passes it once, unless this is called. */
void ls_tracee_rearm_breakpoint(pid_t tid, LsThreadTraps *traps);

/* By DWARF's numbers. */
void ls_tracee_read_registers(pid_t tid, uint64_t values[LS_N_DWARF_REGISTERS]);

/* Has the thread run a routine of the helper's up to the end of its one system call, and puts it back. If the
 * tracer dies meanwhile, the routine returns by itself. `run_to_call` returns false if the thread is gone. */
void ls_tracee_run_routine(pid_t tid, uint64_t routine, bool (*run_to_call)(pid_t tid));
