/* Helps the app to follow a block: holds a thread that is about to allocate from a wanted stack, or to free a
 * tripwire. The app finds the thread's place in the program from outside. */
#pragma once

#include "transport/thread.h"

/* After the thread's stack has been captured, and before the block exists. It may walk the stack again,
 * so it returns the id to use. */
LS_SLOW_PATH uint32_t ls_offer_if_wanted(LsThread *thread, uint32_t stack_id, uintptr_t pc, uintptr_t sp,
                                         uintptr_t bp);

LS_SLOW_PATH void ls_request_if_tripwire(LsThread *thread, const void *block, bool resizes);

LS_INLINE void ls_mind_tripwires(LsThread *thread, const void *block, bool resizes)
{
    if (ls_unlikely(thread->header->inquiry))
        ls_request_if_tripwire(thread, block, resizes);
}
