/* What is remembered from one hold to the next, of threads that sleep in calls which a stop could change. */
#pragma once

#include "arch/stopped-thread.h"

#include <sys/types.h>

typedef struct {
    pid_t pid, tid;
    unsigned n_wakes;  /* the holds in a row that it spoiled by waking up */
    uint64_t switches; /* of the sleep during which `registers` were read; 0 if they are not known */
    LsStoppedThread registers;
} LsSleeper;

/* Adds the thread if it is new. NULL if there is no memory for that. */
LsSleeper *ls_sleepers_get(pid_t pid, pid_t tid);

/* Frees the records of the threads that have ended. */
void ls_sleepers_prune(void);
