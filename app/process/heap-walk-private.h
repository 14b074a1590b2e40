/* What the steps of a walk share. A chunk is known by the address of its header, and a block by that of its
 * first byte. A function that returns FALSE has set the walker's error. */
#pragma once

#include "process/heap-walk.h"

enum { LS_PREVIOUS_IN_USE = 1, LS_IS_MAPPED = 2, LS_IN_THREADS_ARENA = 4, LS_CHUNK_FLAGS = 7 };
enum { LS_LEAST_CHUNK = 32, LS_CHUNK_STEP = 16, LS_N_FAST_BINS = 10, LS_N_BINS = 127 };

typedef struct {
    guint64 address;
    guint64 top, system_bytes;
    gboolean is_contiguous;
    guint64 fast_bins[LS_N_FAST_BINS]; /* all 0 from glibc 2.43 on, which has none */
} LsArena;

/* A stretch of chunks. That of the main arena may have gaps, where the program moved the break itself. */
typedef struct {
    LsRange range;
    guint64 top; /* of its arena */
    gboolean is_main;
} LsArenaPart;

/* A chunk in use whose first word, if it is a link as malloc disguises them, is a possible one. */
typedef struct {
    guint64 block, next, key;
    guint32 index; /* among the walk's blocks */
} LsCacheLink;

typedef struct {
    const LsImage *image;
    const GArray *mappings;
    LsHeapWalk *walk;
    GError *error;

    /* From ls_walker_find_arenas(). */
    GArray *libc_data; /* guint64: the words of libc's variables */
    GArray *arenas;    /* LsArena, the main one first */
    GArray *parts;     /* LsArenaPart, by address */
    guint64 n_mapped, mapped_bytes, cache_capacity;

    /* Each link of the bins is added as it is seen from its one end, and subtracted from the other. */
    guint64 link_sum;

    GArray *links;  /* LsCacheLink, by address */
    GArray *caches; /* guint32: the blocks that begin as a thread's cache does, and have its size */
} LsWalker;

static inline guint64 ls_mix_link(guint64 from, guint64 to)
{
    guint64 mixed = (from * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15)) ^ to;
    return (mixed ^ mixed >> 29) * G_GUINT64_CONSTANT(0xbf58476d1ce4e5b9);
}

static inline void ls_walker_add_free_chunk(LsWalker *walker, guint64 chunk, guint64 next, guint64 previous)
{
    walker->link_sum += ls_mix_link(chunk, next) - ls_mix_link(previous, chunk);
}

static inline gboolean ls_mapping_may_be_mallocs(const LsMapping *mapping)
{
    return !mapping->shared && !mapping->is_device &&
           (!mapping->has_file || g_str_has_prefix(mapping->name, "/anon_hugepage"));
}

/* In glibc-arenas.c. */
gboolean ls_walker_fail_at(LsWalker *walker, guint64 address);
gboolean ls_walker_find_arenas(LsWalker *walker);

/* In glibc-mapped.c. An array of LsWalkedBlock by address, or NULL if they are not those that malloc counts.
 */
GArray *ls_walker_find_mapped_chunks(const LsWalker *walker);

/* In glibc-caches.c. A cached chunk looks like one in use, and is taken out of the blocks afterwards. */
gboolean ls_walker_may_be_cache(const LsWalker *walker, guint64 chunk_size, const guint64 words[2]);
gboolean ls_walker_remove_cached(LsWalker *walker);
