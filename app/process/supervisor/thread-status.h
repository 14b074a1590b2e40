/* What /proc says of a thread. */
#pragma once

#include "arch/tracee.h"

typedef struct {
    char state; /* 'X' if the thread is gone */
    pid_t tracer;
    long n_threads;    /* of its process */
    uint64_t switches; /* how often it has left a processor */
} LsThreadStatus;

LsThreadStatus ls_read_thread_status(pid_t pid, pid_t tid);

/* Returns false unless the thread is blocked in a system call. */
bool ls_read_call(pid_t pid, pid_t tid, LsSleep *sleep);

/* Returns false unless the thread sleeps in a system call, and a stop would wake it. While `switches` stays
 * the same, so does the sleep. */
bool ls_read_sleep(pid_t pid, pid_t tid, LsSleep *sleep, uint64_t *switches);
