/* What /proc says of a thread, and how one is seized. */
#pragma once

#include "arch/tracee.h"

typedef struct {
    char state; /* 'X' if the thread is gone */
    pid_t parent, tracer;
    int seccomp_mode, n_filters;
    long n_threads;    /* of its process */
    uint64_t switches; /* how often it has left a processor */
    uint64_t caught;   /* a bit for each signal that has a handler */
    uint64_t blocked;  /* likewise; in a call such as ppoll, it is the mask of that call */
    uint64_t pending;  /* likewise, for the thread or its process */
} LsThreadStatus;

LsThreadStatus ls_read_thread_status(pid_t pid, pid_t tid);

/* Returns false unless the thread is blocked in a system call. */
bool ls_read_call(pid_t pid, pid_t tid, LsSleep *sleep);

/* Returns false unless the thread sleeps in a system call, and a stop would wake it. While `switches` stays
 * the same, so does the sleep. */
bool ls_read_sleep(pid_t pid, pid_t tid, LsSleep *sleep, uint64_t *switches);

bool ls_thread_has_ended(pid_t pid, pid_t tid);

/* Returns 0, ESRCH if the thread has ended, EBUSY if it has a tracer, or another errno. */
int ls_seize_thread(pid_t pid, pid_t tid, long options);

/* Visits the threads until one gives an errno, and returns that; or EINPROGRESS if some may have been missed.
 */
int ls_visit_threads(pid_t pid, int (*visit)(pid_t tid));

/* For a thread of ours that has been joined. The kernel detaches its tracees only after it wakes the joiner.
 */
void ls_await_thread_end(pid_t tid);
