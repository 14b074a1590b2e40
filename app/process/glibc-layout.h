/* Recognises glibc's own structures in another process: malloc's arenas, and threads' descriptors. */
#pragma once

#include "process/image.h"

/* Visits the parts of an anonymous mapping that belong to arenas other than the main one. */
void ls_glibc_foreach_arena(const LsImage *image, LsRange mapping, LsVisitPages visit, gpointer data);

/* Whether a pointer this far into a block of that size is malloc's own, to the header of the chunk after it.
 */
static inline gboolean ls_glibc_is_next_chunk(guint64 offset, guint64 size)
{
    return offset + 16 == MAX((size + 8 + 15) & ~15UL, 32);
}

typedef struct {
    LsRange stack;        /* its thread-local data included; empty for the main thread */
    LsRange thread_local; /* the descriptor included */
    gboolean is_glibcs;   /* the program did not supply the stack */
    gboolean has_ended;
    guint64 result_address; /* of what an ended thread returned, while nobody has joined it; or 0 */
} LsThreadMemory;

/* Returns FALSE if `descriptor` no longer is one. */
gboolean ls_glibc_read_thread(const LsImage *image, const LsLayout *layout, guint64 descriptor,
                              LsThreadMemory *thread);
