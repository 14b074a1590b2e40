/* The image of a process in a core file. What the core leaves to the modules' files is read from those, if
 * they are the ones that ran. */
#pragma once

#include "process/image.h"

typedef struct {
    int parent_pid;
    char **command;       /* its first 80 bytes, split at spaces */
    char *executable;     /* the path that it ran by, or NULL */
    guint64 entry_point;  /* lies in the executable */
    gint64 dumped;        /* seconds since the epoch */
    char *module_problem; /* sentences on the modules whose files are missing or differ; or NULL */
    /* It may use epoll, io_uring or timers. A core lacks the pointers that the kernel holds for those.
     */
    gboolean lacks_kernel_pointers;
    gboolean may_lack_memory; /* that the program has written, and that is not dumped */
} LsCoreFacts;

/* `executable`, which may be NULL, is where the program's file is now. */
LsImage *ls_core_image_open(const char *path, const char *executable, GError **error);

const LsCoreFacts *ls_core_image_get_facts(const LsImage *image);
