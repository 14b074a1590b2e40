/* The time and cycles profiles: they sample a thread's stack while it runs. Include profile.h, not this. */
#pragma once

void ls_sampler_start(LsThread *thread);

/* An allocation call is all that we see of the threads that libc starts itself. */
void ls_sampler_notice_call(LsCaller caller, const void *freed_block);

/* As pthread_create(), with the thread sampled from its start. */
int ls_sampler_create_thread(__typeof__(&pthread_create) create, pthread_t *thread,
                             const pthread_attr_t *attributes, void *(*start)(void *), void *argument);

/* `action`, or a copy in `room` that holds samples back while its handler is on a signal stack, which may
 * have no space for a second signal. */
const struct sigaction *ls_sampler_guard_action(const struct sigaction *action, struct sigaction *room);

/* With a stack of no size, it stops the thread's timer. */
void ls_sampler_note_signal_stack(const stack_t *stack);

static const LsProfileHooks ls_profile = {
    .needs_signal_stack = true,
    .start_thread = ls_sampler_start,
    .create_thread = ls_sampler_create_thread,
    .adjust_action = ls_sampler_guard_action,
    .note_signal_stack = ls_sampler_note_signal_stack,
    .notice_call = ls_sampler_notice_call,
};
