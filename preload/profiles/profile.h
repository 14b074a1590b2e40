/* Where a profile steps into the helper's work. The helper is built once for each profile, with that
 * profile's header as LS_PROFILE_HEADER. `ls_profile` is a constant, so the compiler drops what is unset, and
 * the memory profile, which sets nothing, pays nothing for the others. */
#pragma once

#include "transport/thread.h"

typedef struct {
    bool reads_blocks; /* so new blocks are cleared, and the process is held at its end, as for a check */
    bool pads_blocks;  /* and asks malloc's allocator for the size of each */
    bool needs_signal_stack;

    void (*attach)(void); /* before the first block */
    void (*start)(void);  /* in the helper's constructor */

    /* The calling thread has just become the owner of `thread`. */
    void (*start_thread)(LsThread *thread);
    int (*create_thread)(__typeof__(&pthread_create) create, pthread_t *thread,
                         const pthread_attr_t *attributes, void *(*start)(void *), void *argument);

    /* Returns the action to install: `action`, or a changed copy in `room`. */
    const struct sigaction *(*adjust_action)(const struct sigaction *action, struct sigaction *room);
    /* The calling thread's signal stack has changed. It has no size while the helper's handlers are off. */
    void (*note_signal_stack)(const stack_t *stack);

    /* If this is set, no block is recorded, and it is called instead. */
    void (*notice_call)(LsCaller caller, const void *freed_block);
    /* After a new block has been sent and cleared, or before an old one's end is sent. */
    void (*note_block)(LsThread *thread, LsProfileEventKind kind, void *block);
    /* A resize has ended, and has freed the old block or left it as it was. */
    void (*note_resize)(LsThread *thread, bool freed);
} LsProfileHooks;

#ifdef LS_PROFILE_HEADER
#include LS_PROFILE_HEADER
#else
static const LsProfileHooks ls_profile = {0};
#endif

#define LS_TELL_PROFILE(hook, ...) (ls_profile.hook ? ls_profile.hook(__VA_ARGS__) : (void)0)
