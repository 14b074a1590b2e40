/* All that a thread gets back after it was borrowed: from the supervisor, or else from a signal's frame. */
#pragma once

#include "arch/aarch64/registers.h"
#include "arch/abi.h"

#include <asm/ptrace.h>

typedef struct {
    LsSignalFrame frame;
    size_t size; /* of the part of the frame that is in use */
    LsGeneralRegisters general;
    struct user_fpsimd_struct vectors;
    struct {
        struct user_sve_header header;
        char registers[LS_SMALLEST_PAGE];
    } scalable;
} LsSavedState;

/* Returns false if the thread has state that the frame could not restore. */
bool ls_state_save(pid_t tid, LsSavedState *state);

/* Writes the frame below the thread's stack pointer. Returns its address, or 0. */
uint64_t ls_state_push(pid_t tid, const LsSavedState *state);

/* The kernel's copy of a call's first argument is needed to restart that call, or to finish it. A last call
 * with the same argument puts it back. This sets it in the frame, for a thread that is in `call`, or else
 * NULL. */
void ls_state_plan_last_call(LsSavedState *state, const LsSystemCall *call);

/* At the end of a call, x7 stays as it was at the start of that. */
void ls_state_restore(pid_t tid, const LsSavedState *state, bool follows_last_call);
