/* Has a thread of another process call functions, in a way that needs no tracer to be undone.
 *
 * One change of its registers sends the thread into a routine, with all of its state saved below its stack
 * pointer. The routine maps a stack, and then pauses before each call by making a system call, at which the
 * tracer gives it the next one. If it is given none, it closes the files that the calls opened, unmaps the
 * stack, and returns to the program by itself.
 *
 * One thread at a time is on loan. It is in a ptrace stop when these are called. */
#pragma once

#include "preload/protocol.h"

#include <stdbool.h>
#include <sys/types.h>

enum {
    LS_LOAN_CODE_SIZE = 320,
    LS_LOAN_SCRATCH_SIZE = 4 * LS_SMALLEST_PAGE, /* for the calls' arguments */
    LS_LOAN_MOST_FILES = 8,
};

typedef struct {
    uint64_t function;
    uint64_t arguments[LS_N_CALL_ARGUMENTS];
    uint64_t opens_file; /* the result is a descriptor, to be closed when the loan ends */
} LsRemoteCall;

/* `code` is LS_LOAN_CODE_SIZE bytes of executable memory that nothing uses, and `find_errno` the process's
 * __errno_location. Returns false, with the thread as it was, if it has no room on its stack. */
bool ls_tracee_begin_loan(pid_t tid, uint64_t code, uint64_t find_errno);

typedef enum { LS_LOAN_RUNNING, LS_LOAN_PAUSED, LS_LOAN_FINISHED } LsLoanPoint;

/* For a thread that is leaving a system call at `pc`. */
LsLoanPoint ls_tracee_locate_in_loan(uint64_t pc);

/* While it is paused. */
bool ls_tracee_give_call(pid_t tid, const LsRemoteCall *call);
uint64_t ls_tracee_read_result(pid_t tid);
uint64_t ls_tracee_find_scratch(pid_t tid);

/* Once it has finished, and has been sent an interruption. The routine could only make an
 * interrupted call again; this way, a signal that came meanwhile still ends that call. */
void ls_tracee_end_loan(pid_t tid);

/* For a call that is left to finish by itself: lets the thread take signals again. */
void ls_tracee_abandon_loan(pid_t tid);
