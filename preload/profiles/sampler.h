/* Samples a thread's stack while it runs. Only builds with LS_SAMPLES have these. */
#pragma once

#include "transport/thread.h"

#include <signal.h>

/* The calling thread has just become the owner of `thread`. */
void ls_sampler_start(LsThread *thread);

/* Stands in for recording an allocation call. It is all that we see of the threads that libc starts itself.
 */
void ls_sampler_notice_call(LsCaller caller, const void *freed_block);

/* As pthread_create(), with the thread sampled from its start. */
int ls_sampler_create_thread(__typeof__(&pthread_create) create, pthread_t *thread,
                             const pthread_attr_t *attributes, void *(*start)(void *), void *argument);

/* `action`, or a copy in `room` that holds samples back while its handler is on a signal stack, which may
 * have no space for a second signal. */
const struct sigaction *ls_sampler_guard_action(const struct sigaction *action, struct sigaction *room);

/* The program has changed the calling thread's signal stack. */
void ls_sampler_note_signal_stack(const stack_t *stack);
