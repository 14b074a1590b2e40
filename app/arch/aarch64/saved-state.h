/* All that a thread gets back after it was borrowed: from the supervisor, or else from a signal's frame. */
#pragma once

#include "arch/aarch64/registers.h"
#include "arch/abi.h"

#include <asm/ptrace.h>

typedef struct {
    LsSignalFrame frame;
    size_t size; /* of the part of the frame that is in use */
    struct user_fpsimd_struct vectors;
    struct {
        struct user_sve_header header;
        char registers[LS_SMALLEST_PAGE];
    } scalable;
} LsSavedState;

/* Returns false if the thread has state that the frame could not restore. */
bool ls_state_save(pid_t tid, LsSavedState *state);

LsGeneralRegisters ls_state_get_general(const LsSavedState *state);

/* Writes the frame below the thread's stack pointer. Returns its address, or 0. */
uint64_t ls_state_push(pid_t tid, const LsSavedState *state);

/* Only the kernel knows whether a signal is to end the thread's own call or restart it, and it would restart
 * it with the first argument of the last call. So that is best this one. */
LsSystemCall ls_state_plan_last_call(const LsSavedState *state);

/* At the end of a call, x7 stays as it was at the start of that. */
void ls_state_restore(pid_t tid, const LsSavedState *state, bool follows_last_call);
