/* Stops every thread of one process with ptrace, and lets them go again as if nothing had happened. */
#pragma once

#include "process/supervisor/protocol.h"

#include <stdbool.h>
#include <sys/types.h>

void ls_hold_begin(const LsOrder *order);

/* Returns 0 once all threads are stopped, EINPROGRESS while some are awaited, or another errno. */
int ls_hold_advance(void);

/* Takes every stop and end that waitpid reports. Returns whether it was the stop of a traced thread. */
bool ls_hold_notice(pid_t tid, int status);

/* A main thread that ends before the others does so without a word to waitpid. */
void ls_hold_forget_ended(void);

uint32_t ls_hold_count(void);
void ls_hold_describe(uint32_t index, LsStoppedThread *thread);

/* Returns false if a thread was killed while it was held. */
bool ls_hold_release(void);

/* The letter from /proc, or 'X' if the thread is gone. */
char ls_thread_state(pid_t pid, pid_t tid);

/* In registers-x86_64.c. */
void ls_registers_describe(const LsOrder *order, LsStoppedThread *thread);

/* In resume-x86_64.c: undoes what the stop did to a system call that was in progress. */
void ls_repair_system_call(const LsOrder *order, pid_t tid);
