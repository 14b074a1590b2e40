/* Takes the chunks in threads' caches and in fast bins out of a walk's blocks. A cache is known by its shape,
 * and not by its thread, since a forked child keeps those of threads that it does not have. */
#include "process/heap-walk-private.h"

#include <stdlib.h>

enum {
    WORD = sizeof(guint64),
    N_SMALL_BINS = 64,
    N_ALL_BINS = 76, /* from glibc 2.42 on, which counts a bin's free places, and not its chunks */
    LEAST_KEY = 1 << 24,
    STACK_WORDS = 32, /* that malloc's innermost frames may take */
};

typedef struct {
    LsWalker *walker;
    LsWalkedBlock *blocks; /* one that is found to be free gets the size 0 */
    GHashTable *keys;
} Caches;

/* 0 unless the chunk has the size of a cache, which a rest that is too small for a chunk may add to. */
static guint count_bins(guint64 chunk_size)
{
    for (guint n_bins = N_SMALL_BINS; n_bins <= N_ALL_BINS; n_bins += N_ALL_BINS - N_SMALL_BINS) {
        guint64 needed = n_bins * (sizeof(guint16) + WORD) + WORD;
        if (chunk_size - needed < LS_LEAST_CHUNK)
            return n_bins;
    }
    return 0;
}

gboolean ls_walker_may_be_cache(const LsWalker *walker, guint64 chunk_size, const guint64 words[2])
{
    if (!count_bins(chunk_size))
        return FALSE;
    for (guint i = 0; i < 8; i++) {
        if ((guint16)(words[i / 4] >> i % 4 * 16) > walker->cache_capacity)
            return FALSE;
    }
    return TRUE;
}

/* A cached chunk's second word is a random number, which is one of libc's variables. */
static GHashTable *list_possible_keys(const LsWalker *walker)
{
    GHashTable *keys = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < walker->libc_data->len; i++) {
        guint64 word = g_array_index(walker->libc_data, guint64, i);
        if (word >= LEAST_KEY && -word >= LEAST_KEY && word >> 32 && (guint32)word >> 8 &&
            !ls_ranges_find(walker->mappings, word))
            g_hash_table_add(keys, GSIZE_TO_POINTER(word));
    }
    return keys;
}

static int compare_links(const void *first, const void *second)
{
    const LsCacheLink *a = first, *b = second;
    return (a->block > b->block) - (a->block < b->block);
}

static const LsCacheLink *find_link(const Caches *caches, guint64 block)
{
    const GArray *links = caches->walker->links;
    return links->len
               ? bsearch(&(LsCacheLink){block}, links->data, links->len, sizeof(LsCacheLink), compare_links)
               : NULL;
}

static gboolean has_key(const Caches *caches, const LsCacheLink *link)
{
    return g_hash_table_contains(caches->keys, GSIZE_TO_POINTER(link->key));
}

static gboolean fits_bin(const Caches *caches, const LsCacheLink *link, guint bin)
{
    guint64 chunk_size = caches->blocks[link->index].size + WORD;
    guint64 bins_size = LS_LEAST_CHUNK + (guint64)MIN(bin, N_SMALL_BINS) * LS_CHUNK_STEP;
    return bin < N_SMALL_BINS ? chunk_size == bins_size : chunk_size >= bins_size;
}

/* The count is one off while a chunk comes or goes. */
static gboolean is_cache_bin(const Caches *caches, guint64 block, guint bin, guint count)
{
    guint length = 0;
    for (; block && length <= count; length++) {
        const LsCacheLink *link = find_link(caches, block);
        if (!link || !has_key(caches, link) || !fits_bin(caches, link, bin))
            return FALSE;
        block = link->next;
    }
    return !block && length + 1 >= count;
}

static gboolean empty_if_cache(const Caches *caches, LsWalkedBlock *cache)
{
    LsWalker *walker = caches->walker;
    guint n_bins = count_bins(cache->size + WORD);
    guint16 counts[N_ALL_BINS];
    guint64 firsts[N_ALL_BINS], flawed = 0;
    ls_image_read(walker->image, cache->address + n_bins * sizeof *counts, firsts, n_bins * sizeof *firsts);
    ls_image_read(walker->image, cache->address, counts, n_bins * sizeof *counts);
    gboolean is_cache = FALSE;
    for (guint bin = 0; bin < n_bins; bin++) {
        guint16 count = n_bins == N_ALL_BINS ? walker->cache_capacity - counts[bin] : counts[bin];
        if (firsts[bin] && count <= walker->cache_capacity && is_cache_bin(caches, firsts[bin], bin, count))
            is_cache = TRUE;
        else if (firsts[bin])
            flawed = firsts[bin];
    }
    if (!is_cache)
        return TRUE;
    if (flawed)
        return ls_walker_fail_at(walker, flawed);
    for (guint bin = 0; bin < n_bins; bin++) {
        for (const LsCacheLink *link = find_link(caches, firsts[bin]); link;
             link = find_link(caches, link->next))
            caches->blocks[link->index].size = 0;
    }
    cache->size = 0;
    return TRUE;
}

/* These link chunks by their headers, and each change is one atomic step. */
static gboolean empty_fast_bin(const Caches *caches, guint64 chunk, guint bin)
{
    while (chunk) {
        const LsCacheLink *link = find_link(caches, chunk + LS_CHUNK_HEADER);
        if (!link || !fits_bin(caches, link, bin))
            return ls_walker_fail_at(caches->walker, chunk);
        caches->blocks[link->index].size = 0;
        chunk = link->next;
    }
    return TRUE;
}

/* To merge a fast bin's chunks, malloc first takes the whole list out, and then has it only in a register. */
static void doubt_list(const Caches *caches, guint64 chunk)
{
    const LsCacheLink *link = find_link(caches, chunk + LS_CHUNK_HEADER);
    while (link && (link = find_link(caches, link->next + LS_CHUNK_HEADER)) &&
           !caches->blocks[link->index].may_be_free)
        caches->blocks[link->index].may_be_free = TRUE;
}

static void doubt_lists_in_hand(const Caches *caches, const LsStoppedThread *thread)
{
    guint64 words[STACK_WORDS];
    ls_image_read(caches->walker->image, thread->sp, words, sizeof words);
    for (guint i = 0; i < STACK_WORDS; i++)
        doubt_list(caches, words[i]);
    for (guint i = 0; i < MIN(thread->n_words, LS_MAX_REGISTER_WORDS); i++)
        doubt_list(caches, thread->words[i]);
}

/* A key may also be left over in a block that is in use, so such a one still holds what it points to. */
static void doubt_strays(const Caches *caches)
{
    const LsWalker *walker = caches->walker;
    for (guint i = 0; i < walker->links->len; i++) {
        const LsCacheLink *link = &g_array_index(walker->links, LsCacheLink, i);
        if (link->key >= LEAST_KEY && has_key(caches, link))
            caches->blocks[link->index].may_be_free = TRUE;
    }
    for (guint i = 0; walker->image->threads && i < walker->image->threads->len; i++)
        doubt_lists_in_hand(caches, &g_array_index(walker->image->threads, LsStoppedThread, i));
}

gboolean ls_walker_remove_cached(LsWalker *walker)
{
    GArray *blocks = walker->walk->blocks;
    g_autoptr(GHashTable) keys = list_possible_keys(walker);
    const Caches caches = {walker, (LsWalkedBlock *)blocks->data, keys};
    for (guint i = 0; i < walker->caches->len; i++) {
        if (!empty_if_cache(&caches, &caches.blocks[g_array_index(walker->caches, guint32, i)]))
            return FALSE;
    }
    for (guint i = 0; i < walker->arenas->len; i++) {
        for (guint bin = 0; bin < LS_N_FAST_BINS; bin++) {
            if (!empty_fast_bin(&caches, g_array_index(walker->arenas, LsArena, i).fast_bins[bin], bin))
                return FALSE;
        }
    }
    doubt_strays(&caches);
    guint kept = 0;
    for (guint i = 0; i < blocks->len; i++) {
        if (caches.blocks[i].size)
            caches.blocks[kept++] = caches.blocks[i];
    }
    g_array_set_size(blocks, kept);
    return TRUE;
}
