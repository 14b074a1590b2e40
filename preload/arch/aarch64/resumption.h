/* How a thread that the supervisor has sent elsewhere gets back by itself. No jump can restore all registers,
 * as it needs one for its target. So the supervisor makes up the frame of a signal, and the thread returns
 * from that. */
#pragma once

#include "../../protocol.h"

#include <signal.h>
#include <stddef.h>

enum { LS_INSTRUCTION_SIZE = 4 };

#define LS_SVC UINT32_C(0xd4000001)
#define LS_MOVE_SIGRETURN UINT32_C(0xd2801168) /* mov x8, 139 */

typedef struct {
    union {
        siginfo_t info; /* the kernel does not read it back */
        LsSystemCall call;
    };
    ucontext_t context;
} LsSignalFrame;

_Static_assert(offsetof(LsSignalFrame, context.uc_mcontext.regs) == 312, "as in the routines");
