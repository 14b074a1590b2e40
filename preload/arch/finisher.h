/* How the supervisor hands a thread to ls_transfer_finisher, when a check has cut its transfer short.
 *
 * The processor's own header defines ls_call_for_finisher(), which makes a call, sets its result, and returns
 * whether a check cut it short. */
#pragma once

#include "../protocol.h"

/* During one of the finisher's own calls, a preserved register is the return address XOR this. If a check
 * cuts that call short too, the supervisor clears the register, and pushes no second frame. The word before
 * the finisher's code is this too, which shows that the helper is still there. */
#define LS_FINISHER_MARK UINT64_C(0x4c65616b73636f70)

/* What the helper's handlers return from a signal stack. On AArch64, the supervisor could not otherwise tell
 * such a return from the end of the system call that the signal interrupted. */
#define LS_HANDLER_MARK (~LS_FINISHER_MARK)

/* A system call may leave values in the vector registers, so the finisher's code must not use them. */
#define LS_GENERAL_REGISTERS_ONLY __attribute__((target("general-regs-only")))

#if defined __x86_64__
#include "x86_64/finisher.h"
#elif defined __aarch64__
#include "aarch64/finisher.h"
#endif
