/* The processes that the user might look at. */
#pragma once

#include <glib.h>

typedef struct {
    int pid;
    guint64 resident_bytes;
    char **command;
} LsUserProcess;

/* An array of LsUserProcess, the largest first: the user's own, or everyone's for root. It leaves out the
 * caller and the kernel's threads. */
GArray *ls_list_user_processes(void);
