/* Finds out where glibc keeps what the scan must know of a thread, from its descriptions for debuggers and by
 * experiment. */
#pragma once

#include "protocol.h"

/* The first call is on the process's first thread. What could not be verified is 0. */
LsThreadLayout ls_thread_layout(void);

/* A new thread was given `argument`, which shows where glibc keeps that. */
void ls_thread_layout_find_argument(const void *argument);

/* For a helper that starts on another thread than the first. */
void ls_thread_layout_set_first(uintptr_t thread_pointer);
