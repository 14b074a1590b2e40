/* The frame that the kernel pushes for a signal handler. */
#pragma once

#include <signal.h>
#include <ucontext.h>

typedef void (*LsSignalHandler)(int, siginfo_t *, void *);

/* Moves the frame from the top of the signal stack to the stack that was interrupted, and enters `next` there
 * as the kernel would have. Signals must be blocked. Returns only if that stack has no room. */
void ls_signal_frame_move(siginfo_t *info, ucontext_t *context, LsSignalHandler next);
