/* An allocator that is linked into a program, as the program's file shows it. */
#pragma once

#include "preload/linked-plan.h"
#include "scan/hints.h"

typedef struct {
    LsLinkedEntry entry; /* with a link-time address, and no detour yet */
    GBytes *code;
    guint64 end;
    gboolean is_query; /* as in ls_detour_make() */
} LsLinkedFunction;

/* It never changes, and its addresses are link-time ones. */
typedef struct {
    char *
        problem; /* why its blocks cannot be recorded, and the remedy; or NULL. There is then nothing else. */
    gboolean exports_malloc;

    gboolean is_known, replaces_glibc;
    const char *usable_size; /* an entry's name, or NULL */
    LsRange program;
    GArray *functions;    /* LsLinkedFunction */
    GArray *code, *data;  /* LsRange: its own, in order */
    LsRange thread_local; /* its own too, as offsets */
} LsLinkedAllocator;

/* What a run knows of its programs. Each file is looked at once. It is for one thread at a time. */
typedef struct LsLinkedAllocators LsLinkedAllocators;

/* `counts_accesses` is for that profile, which cannot take such an allocator's blocks. */
LsLinkedAllocators *ls_linked_allocators_new(gboolean counts_accesses);
void ls_linked_allocators_free(LsLinkedAllocators *allocators);

/* NULL if the program has none. `open_as` is the surer way to the file, such as /proc/PID/exe, or NULL. The
 * result lives as long as `allocators`. */
const LsLinkedAllocator *ls_linked_allocators_find(LsLinkedAllocators *allocators, const char *path,
                                                   const char *open_as);

/* For a process that has the executable at `bias`. NULL if the island is out of reach. */
LsLinkedPlan *ls_linked_allocator_make_plan(const LsLinkedAllocator *allocator, guint64 bias, guint64 island);

/* Adds its memory to hints whose layout is up to date, or else the reason why its blocks are unknown.
 * `allocator` may be NULL. */
void ls_linked_allocator_add_hints(const LsLinkedAllocator *allocator, LsHints *hints);

/* For a process that Leakscope did not start. Returns a sentence if its program has such an allocator, or
 * NULL. */
const char *ls_find_unrecorded_allocator(const char *path, const char *open_as);
