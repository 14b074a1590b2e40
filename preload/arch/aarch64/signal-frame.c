#include "arch/signal-frame.h"

#include "system.h"

#include <string.h>

/* Vector registers that are too large for the context lie above it, and a record in it points to them. */
static void move_extra_records(mcontext_t *saved, ptrdiff_t distance)
{
    for (struct _aarch64_ctx *record = (void *)saved->__reserved; record->size;
         record = (void *)((char *)record + record->size)) {
        if (record->magic == EXTRA_MAGIC)
            ((struct extra_context *)record)->datap += distance;
    }
}

/* From the bottom up, a frame holds the siginfo, the context, and a frame record. */
void ls_signal_frame_move(siginfo_t *info, ucontext_t *context, LsSignalHandler next)
{
    const ptrdiff_t alignment = 16, record_size = 16;
    char *frame = (char *)info;
    char *top = (char *)(((uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size) & -alignment);
    ptrdiff_t distance = ((char *)context->uc_mcontext.sp - top) & -alignment;
    if (!ls_are_readable((uintptr_t)(frame + distance), (uintptr_t)(top + distance)))
        return;
    move_extra_records(&context->uc_mcontext, distance);
    memcpy(frame + distance, frame, top - frame);
    register long number __asm__("x0") = info->si_signo;
    register char *moved_info __asm__("x1") = frame + distance;
    register char *moved_context __asm__("x2") = (char *)context + distance;
    register char *record __asm__("x3") = top - record_size + distance;
    register LsSignalHandler handler __asm__("x16") = next;
    __asm__ volatile("mov sp, x1\n"
                     "mov x29, x3\n"
                     "adr x30, ls_signal_return\n"
                     "br x16"
                     :
                     : "r"(number), "r"(moved_info), "r"(moved_context), "r"(record), "r"(handler)
                     : "memory");
    __builtin_unreachable();
}
