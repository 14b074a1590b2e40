/* The threads of the process that is followed. All functions are for the tracer's thread, and those that
 * return an int give 0 or an errno.
 *
 * A thread that was stopped in a system call goes back into it without traps, and stops by itself on its way
 * out. Until then it counts as still. So no call is interrupted twice, however often the process is stopped.
 */
#pragma once

#include "process/supervisor/protocol.h"

#include <sys/types.h>

typedef struct {
    pid_t tid;
    int status;
} LsWaitStatus;

/* Traces all threads, and stops them. Each LsWaitStatus comes through the pipe `statuses`. */
int ls_followed_seize(const LsOrder *order, int statuses);

/* Reads one from the pipe. Returns false if none came for a moment. */
bool ls_followed_take_status(void);

/* A main thread that ends before the others does so without a word to waitpid. */
void ls_followed_forget_ended(void);

int ls_followed_resume(const LsMove *move);
int ls_followed_stop(void);

/* Whether a trap has fired, or a step or the move's thread has ended, that the app has not been told of. */
bool ls_followed_have_news(void);

/* If there is none, the stop describes the thread `tid`. */
LsStop ls_followed_take_news(pid_t tid);

/* Also by exec. */
bool ls_followed_have_ended(void);

uint32_t ls_followed_count(void);
const LsFollowedThread *ls_followed_describe(uint32_t index);

/* Those in a system call stay traced until the tracer's thread ends. */
void ls_followed_release(void);
