/* Calls a hook and restores every register but the result. A compiler that has seen all of a function lets
 * its callers keep values in the registers that it leaves alone, whatever the calling convention says. */
#pragma once

#include "system.h"

/* Returns the code to jump to in place of `hook`, or NULL if there is no more. */
void *ls_preserver_add(void *hook, bool has_result);

#pragma GCC visibility push(hidden)

enum { LS_N_PRESERVERS = 64, LS_PRESERVER_STUB_SIZE = 16 };

typedef struct {
    void *hook;
    uint64_t has_result;
} LsPreservedHook;

/* The processor's own file defines these: the hooks, a stub for each, and the place that they return to. */
extern LsPreservedHook ls_preserved_hooks[LS_N_PRESERVERS];
extern const char ls_preserver_stubs[], ls_preserver_return[];
void ls_preserver_prepare(void);

#pragma GCC visibility pop

LS_INLINE LsCaller ls_caller_past_preserver(LsCaller caller)
{
    if (caller.pc != (uintptr_t)ls_preserver_return)
        return caller;
    /* Where the call has pushed its return address, the stub's number lies between that and the frame
     * pointer. */
    const uintptr_t *frame = (const uintptr_t *)caller.bp, *pc = frame + (LS_HAS_LINK_REGISTER ? 1 : 2);
    return (LsCaller){*pc, (uintptr_t)(pc + 1), *frame};
}
