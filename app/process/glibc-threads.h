/* Reads glibc's records of threads in an image, by the layout that the helper has verified. */
#pragma once

#include "process/image.h"

typedef struct {
    LsRange stack;        /* its thread-local data included; empty for the first thread, or if not found */
    LsRange thread_local; /* the struct pthread included */
    gboolean is_glibcs;   /* the program did not supply the stack */
    gboolean has_ended;
} LsThreadMemory;

/* Returns FALSE if there is no struct pthread for `thread_pointer`. */
gboolean ls_glibc_read_thread(const LsImage *image, const LsThreadLayout *layout, guint64 thread_pointer,
                              LsThreadMemory *thread);

/* The set of the thread pointers of those with stacks of glibc's that are running or wait to be joined; or
 * NULL if their list cannot be followed. */
GHashTable *ls_glibc_list_threads(const LsImage *image, const LsThreadLayout *layout);
