/* Holds every thread of one process still, and lets them go again as if nothing had happened.
 *
 * Threads are stopped with ptrace, but for those that the order leaves asleep. These are traced without a
 * stop, and the hold is spoiled if one of them wakes. PTRACE_DETACH works only on a stopped thread, so they
 * stay traced until the thread that calls these functions ends. */
#pragma once

#include "process/supervisor/protocol.h"

#include <sys/types.h>

void ls_hold_begin(const LsOrder *order);

/* Returns 0 once all threads are still, EINPROGRESS while some are awaited, or another errno. */
int ls_hold_advance(void);

/* Takes every stop and end that waitpid reports. Returns whether it was the stop of a traced thread. */
bool ls_hold_notice(pid_t tid, int status);

/* A main thread that ends before the others does so without a word to waitpid. */
void ls_hold_forget_ended(void);

uint32_t ls_hold_count(void);
void ls_hold_describe(uint32_t index, LsStoppedThread *thread);

/* Reads through protected pages, which some kernels allow to the tracer alone. Returns the bytes read. */
size_t ls_hold_read(uint64_t address, void *buffer, size_t size);

/* Returns the pid of a frozen copy, or 0. The threads are still again once ls_hold_awaits_stop() is false. */
pid_t ls_hold_copy(const LsOrder *order);
bool ls_hold_awaits_stop(void);

/* Stops the thread if it was left asleep, and leaves it to the caller until its next stop is noticed here, or
 * it is taken back. Returns 0, EINPROGRESS while it is awaited, or EINTR if it has a signal to take first. */
int ls_hold_lend(pid_t tid);
void ls_hold_take_back(pid_t tid);

/* For a process that has been given the helper during the hold. */
void ls_hold_set_finisher(uint64_t transfer_finisher);

/* Whether a thread that was left asleep has woken up. */
bool ls_hold_is_spoiled(void);

/* Lets the stopped threads go. Returns false if a thread was killed while it was held. */
bool ls_hold_release(void);

/* After the release: whether the threads that are still traced are all asleep. Those that are not may be left
 * to run, once `is_late`, but for one that is about to stop at the entry of its call. */
bool ls_hold_has_settled(bool is_late);

void ls_hold_end(void);
