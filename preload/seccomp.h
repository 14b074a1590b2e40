/* The seccomp filters that the program has installed. The helper runs each of its own system calls past them
 * first, and leaves out one that would get the process killed or trapped. The filters are never changed. */
#pragma once

#include "system.h"

#include <linux/filter.h>

/* What fits into a variable of the environment. */
enum { LS_SECCOMP_MOST_INSTRUCTIONS = 8000, LS_SECCOMP_MOST_FILTERS = 64 };
enum {
    LS_SECCOMP_TEXT_SIZE =
        LS_SECCOMP_MOST_FILTERS + 2 * sizeof(struct sock_filter) * LS_SECCOMP_MOST_INSTRUCTIONS + 1
};

/* Calls that are of use only together. */
typedef enum {
    LS_NEEDS_RECORDING,
    LS_NEEDS_GREETING,
    LS_NEEDS_START_UP, /* of a new program, under the filters of all threads */
} LsSeccompNeeds;

bool ls_seccomp_permits(LsSeccompNeeds needs);

/* Whether a call has been left out. */
bool ls_seccomp_has_refused(void);

/* Comes before the filter is installed. ls_seccomp_end_adding() follows, on the same thread. */
void ls_seccomp_begin_adding(const struct sock_fprog *program, bool is_for_all_threads);
void ls_seccomp_end_adding(bool was_installed);

/* In a new child, which lacks any thread that was adding a filter. */
void ls_seccomp_after_fork(void);

/* A filter that other threads install for themselves from now on does not apply to the calling one. */
void ls_seccomp_note_thread(void);

/* Filters outlast exec, so they are handed on as text, with a comma before each. */
void ls_seccomp_write(char text[LS_SECCOMP_TEXT_SIZE]);
void ls_seccomp_read(const char *text);
