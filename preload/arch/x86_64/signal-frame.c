#include "arch/signal-frame.h"

#include "system.h"

#include <string.h>

enum { VECTOR_STATE_ALIGNMENT = 64 };

/* From the bottom up, a frame holds the return address, the context, the siginfo and the vector state. */
void ls_signal_frame_move(siginfo_t *info, ucontext_t *context, LsSignalHandler next)
{
    char *frame = (char *)context - sizeof(void *);
    char *top = (char *)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    char *new_top = (char *)context->uc_mcontext.gregs[REG_RSP] - LS_RED_ZONE;
    ptrdiff_t distance = (new_top - top) & -VECTOR_STATE_ALIGNMENT;
    if (!ls_are_readable((uintptr_t)(frame + distance), (uintptr_t)(top + distance)))
        return;
    if (context->uc_mcontext.fpregs)
        context->uc_mcontext.fpregs = (void *)((char *)context->uc_mcontext.fpregs + distance);
    memcpy(frame + distance, frame, top - frame);
    __asm__ volatile("mov %0, %%rsp\n"
                     "jmp *%1"
                     :
                     : "r"(frame + distance), "r"(next), "D"(info->si_signo), "S"((char *)info + distance),
                       "d"((char *)context + distance)
                     : "memory");
    __builtin_unreachable();
}
