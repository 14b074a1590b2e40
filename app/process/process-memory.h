/* Reads another process's memory in bulk, without changing what is resident. Threads may share one. */
#pragma once

#include "preload/protocol.h"

#include <glib.h>

typedef struct LsProcessMemory LsProcessMemory;

/* Once the main thread has ended, a process has no memory under its own id, so this takes a live thread's. */
LsProcessMemory *ls_process_memory_open(int pid, int tid, GError **error);
void ls_process_memory_free(LsProcessMemory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsProcessMemory, ls_process_memory_free)

/* The text of a file in the thread's folder in /proc, or NULL. */
char *ls_process_memory_proc_file(const LsProcessMemory *memory, const char *name);

/* Reads through protected pages. Returns how many bytes it could not read; those are zeroed. */
gsize ls_process_memory_read(const LsProcessMemory *memory, guint64 address, gpointer buffer, gsize size);

typedef enum {
    LS_PAGES_RESIDENT,
    LS_PAGES_TOUCHED,          /* resident or swapped out */
    LS_PAGES_WRITTEN,          /* touched, and no longer the same as their file */
    LS_PAGES_WRITTEN_UNSHARED, /* written since the fork */
} LsPageChoice;

typedef void (*LsVisitPages)(LsRange range, gpointer data);

/* Visits the parts of `range` that lie in such pages. */
void ls_process_memory_foreach_pages(const LsProcessMemory *memory, LsRange range, LsPageChoice choice,
                                     LsVisitPages visit, gpointer data);
