#include "record/attach/older-blocks.h"

#include "base/error.h"
#include "process/live-image.h"
#include "process/module-files.h"
#include "scan/walked-scan.h"

#include <glib/gi18n.h>

enum { MOST_FAILURES = 40, FAILURES_FOR_MAPPED = 3, LEAST_REST = 1000, LARGEST_EXACT_SIZE = 1024 };

gboolean ls_older_walk_try(LsOlderWalk *older, int pid, GArray *threads, const LsLayout *layout)
{
    int n_failures = older->n_failures;
    ls_older_walk_clear(older);
    older->n_failures = n_failures;
    if (layout->allocator.start != layout->libc.start)
        return TRUE;
    gint64 start = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    g_autoptr(LsImage) image = ls_live_image_open(pid, threads, &error);
    older->walk = image ? ls_heap_walk(image, &error) : NULL;
    if (!older->walk)
        older->blind_spot = g_strdup_printf(
            _("The blocks from before Leakscope attached could not be listed. %s"), error->message);
    else if (older->walk->lacks_mapped_chunks)
        older->blind_spot =
            g_strdup(_("The blocks that have mappings of their own do not match malloc’s count of them, so "
                       "those were not checked, and what they hold counts as reachable."));
    if (error ? error->code != LS_ERROR_BUSY || n_failures == MOST_FAILURES
              : !older->blind_spot || n_failures >= FAILURES_FOR_MAPPED)
        return TRUE;
    older->n_failures++;
    older->rest = LEAST_REST + 2 * (g_get_monotonic_time() - start);
    return FALSE;
}

void ls_older_walk_clear(LsOlderWalk *older)
{
    g_clear_pointer(&older->walk, ls_heap_walk_free);
    g_free(older->blind_spot);
    *older = (LsOlderWalk){0};
}

typedef struct {
    LsRecording *recording;
    const LsHeapWalk *walk;
    guint traits;
    guint32 exact_buckets[LARGEST_EXACT_SIZE / sizeof(guint64) + 1]; /* plus one */
    guint next;                                                      /* of the walk's blocks */
    GArray *stale;                                                   /* addresses */
    GArray *added;                                                   /* positions among the walk's blocks */
} Merge;

static guint32 add_bucket(const Merge *merge, guint64 size, gboolean may_be_free)
{
    LsHeap *heap = merge->recording->heap;
    guint32 location = ls_symbolizer_add_location(merge->recording->run->symbolizer, LS_NO_MODULE,
                                                  ls_unrecorded_offset(size, may_be_free));
    LsBucket bucket = {ls_stack_tree_child(&heap->stacks, LS_STACK_ROOT, location),
                       .traits = merge->traits | (may_be_free ? LS_TRAIT_RUNTIME : 0)};
    return ls_bucket_table_find(&heap->buckets, &bucket);
}

/* They are grouped by size. Larger blocks tend to be buffers, of which no two have the same. */
static guint32 find_bucket(Merge *merge, LsWalkedBlock block)
{
    if (block.size > LARGEST_EXACT_SIZE || block.may_be_free)
        return add_bucket(merge, G_GUINT64_CONSTANT(1) << ls_size_class(block.size - 1), block.may_be_free);
    guint32 *known = &merge->exact_buckets[block.size / sizeof(guint64)];
    *known = *known ?: add_bucket(merge, block.size, FALSE) + 1;
    return *known - 1;
}

/* Returns the walk's block at that address, or NULL. Those before it are new. */
static const LsWalkedBlock *advance_to(Merge *merge, guint64 address)
{
    for (; merge->walk && merge->next < merge->walk->blocks->len; merge->next++) {
        const LsWalkedBlock *block = &g_array_index(merge->walk->blocks, LsWalkedBlock, merge->next);
        if (block->address >= address)
            return block->address == address ? block : NULL;
        g_array_append_val(merge->added, merge->next);
    }
    return NULL;
}

static gboolean is_current(const Merge *merge, guint64 address, const LsBlock *block,
                           const LsWalkedBlock *walked)
{
    guint traits = ls_heap_bucket(merge->recording->heap, block->bucket)->traits;
    if (traits & LS_TRAIT_WALKED)
        return walked && walked->size == block->size && walked->may_be_free == !!(traits & LS_TRAIT_RUNTIME);
    if (walked)
        return block->size <= walked->size;
    return !merge->walk || (merge->walk->lacks_mapped_chunks && !ls_ranges_find(merge->walk->heaps, address));
}

static void compare_blocks(const guint64 *addresses, LsBlock *blocks, guint count, gpointer data)
{
    Merge *merge = data;
    for (guint i = 0; i < count; i++) {
        const LsWalkedBlock *walked = advance_to(merge, addresses[i]);
        if (is_current(merge, addresses[i], &blocks[i], walked))
            merge->next += walked != NULL;
        else
            g_array_append_val(merge->stale, addresses[i]);
    }
}

void ls_older_blocks_update(LsRecording *recording, const LsHeapWalk *walk)
{
    LsHeap *heap = recording->heap;
    g_autoptr(GArray) stale = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(guint));
    Merge merge = {recording, walk, walk ? ls_walked_block_flags(walk->modules) : 0, .stale = stale,
                   .added = added};
    ls_heap_foreach(heap, compare_blocks, &merge);
    advance_to(&merge, G_MAXUINT64);

    /* These are no calls of the program's, so only the live counters move. */
    gboolean was_paused = heap->paused;
    heap->paused = TRUE;
    for (guint i = 0; i < stale->len; i++)
        ls_heap_release(heap, g_array_index(stale, guint64, i), FALSE);
    for (guint i = 0; walk && i < added->len; i++) {
        LsWalkedBlock block = g_array_index(walk->blocks, LsWalkedBlock, g_array_index(added, guint, i));
        ls_heap_add(heap, block.address, &(LsBlock){.size = block.size, .bucket = find_bucket(&merge, block)},
                    FALSE);
    }
    heap->paused = was_paused;
    recording->facts->target.older_blocks = walk ? LS_OLDER_WALKED : LS_OLDER_UNKNOWN;
}

LsScan *ls_scan_attached(const LsImage *image, const LsOlderWalk *older, const LsBlockList *blocks,
                         LsHints *hints, gint *progress, GError **error)
{
    hints->forked = !older->walk;
    hints->walked_heaps = older->walk ? g_array_ref(older->walk->heaps) : NULL;
    /* The helper does not see threads being made, so an ended one's stack may be about to serve a new one. */
    g_array_set_size(hints->thread_pointers, 0);
    g_autoptr(GArray) mappings = older->walk ? g_array_ref(older->walk->mappings) : ls_image_list_mappings(image) ?: ls_mapping_array_new();
    LsScan *scan = ls_scan_read_unwatched(image, mappings, blocks, hints, progress, error);
    /* Those paths last only as long as the process. */
    if (scan && !hints->asker.thread_pointer)
        ls_modules_find_files(scan->areas->modules, scan->areas->mappings, image->pid);
    return scan;
}
