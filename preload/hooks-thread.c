/* Threads and fibers: tells the app where their stacks are, so that it can leave out the dead parts. */
#include "real.h"
#include "ring.h"
#include "sampler.h"

LS_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                             void *argument)
{
    /* Until the thread exists, its argument is only in a descriptor that may look like a dead thread's. */
    void *volatile held = argument;
    int error = LS_SAMPLES
                    ? ls_sampler_create_thread(LS_NEXT(pthread_create), thread, attributes, start, held)
                    : LS_NEXT(pthread_create)(thread, attributes, start, held);
    held = NULL;
    /* The new thread may already have freed `*thread`. The app tests the descriptor before it trusts it. */
    if (!error && ls_is_readable((uintptr_t)thread))
        ls_ring_report_range(LS_CALLER(), LS_EVENT_THREAD_CREATED, (void *)*thread, 0);
    return error;
}

LS_EXPORT int swapcontext(ucontext_t *from, const ucontext_t *to)
{
    ls_thread_note_side_stack(LS_CALLER(), &to->uc_stack);
    return LS_NEXT(swapcontext)(from, to);
}

LS_EXPORT int setcontext(const ucontext_t *to)
{
    ls_thread_note_side_stack(LS_CALLER(), &to->uc_stack);
    return LS_NEXT(setcontext)(to);
}
