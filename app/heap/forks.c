#include "heap/forks.h"

/* A fork may fail, or its child never be heard of. These bound what is kept for such forks. */
enum {
    PATIENCE_SECONDS = 60,
    MOST_FORKS = 1024,
    MOST_COPIED_BLOCKS = 1 << 25,
    MOST_CHANGES_DURING_FORK = 1 << 24
};

/* A heap is copied for a child that has not asked once this many changes have come, or more if it has more
 * blocks. */
enum { LEAST_CHANGES_TO_COPY = 1 << 16 };

struct LsForks {
    GMutex lock;
    GPtrArray *pending; /* LsFork, oldest first */
    LsHeap *heap;       /* from the first fork on; once closed, only while one is pending */
    gboolean owns_heap;
};

LsFork *ls_fork_new(const LsForkEvent *event, const LsHeap *parent, const LsRangeMap *roots)
{
    LsFork fork = {*event,
                   parent->now,
                   .roots = ls_range_map_copy(roots),
                   .mappings = ls_range_map_copy(parent->mappings),
                   .helper_ranges = g_array_new(FALSE, FALSE, sizeof(LsRange)),
                   .end = G_MAXUINT};
    return g_memdup2(&fork, sizeof fork);
}

void ls_fork_free(LsFork *fork)
{
    if (!fork)
        return;
    ls_range_map_free(fork->roots);
    ls_range_map_free(fork->mappings);
    g_array_unref(fork->helper_ranges);
    g_clear_pointer(&fork->heap, ls_heap_free);
    g_free(fork);
}

LsForks *ls_forks_new(void)
{
    LsForks *forks = g_new0(LsForks, 1);
    forks->pending = g_ptr_array_new_with_free_func((GDestroyNotify)ls_fork_free);
    return forks;
}

void ls_forks_free(LsForks *forks)
{
    g_ptr_array_unref(forks->pending);
    if (forks->owns_heap)
        ls_heap_free(forks->heap);
    g_free(forks);
}

void ls_forks_begin(LsForks *forks, LsHeap *heap, LsFork *fork)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&forks->lock);
    if (!heap->journal)
        heap->journal = g_array_new(FALSE, FALSE, sizeof(LsHeapChange));
    forks->heap = heap;
    fork->start = heap->journal->len;
    if (forks->pending->len == MOST_FORKS)
        g_ptr_array_remove_index(forks->pending, 0);
    g_ptr_array_add(forks->pending, fork);
}

static LsFork *find(const LsForks *forks, guint64 number)
{
    for (guint i = forks->pending->len; i-- > 0;) {
        if (((LsFork *)forks->pending->pdata[i])->event.number == number)
            return forks->pending->pdata[i];
    }
    return NULL;
}

void ls_forks_end(LsForks *forks, guint64 number)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&forks->lock);
    LsFork *fork = find(forks, number);
    if (fork && !fork->heap)
        fork->end = forks->heap->journal->len;
}

gboolean ls_forks_have_begun(const LsForks *forks)
{
    return forks->heap != NULL;
}

static void drop_changes(LsForks *forks, guint count)
{
    g_array_remove_range(forks->heap->journal, 0, count);
    for (guint i = 0; i < forks->pending->len; i++) {
        LsFork *fork = forks->pending->pdata[i];
        fork->start -= count;
        fork->end -= fork->end == G_MAXUINT ? 0 : count;
    }
}

void ls_forks_trim(LsForks *forks)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&forks->lock);
    LsHeap *heap = forks->heap;
    guint first_needed = G_MAXUINT;
    guint64 copied_blocks = 0;
    for (guint i = forks->pending->len; i-- > 0;) {
        LsFork *fork = forks->pending->pdata[i];
        guint n_changes = fork->heap ? 0 : heap->journal->len - fork->start;
        gboolean is_dropped = heap->now - fork->time > PATIENCE_SECONDS;
        if (fork->end == G_MAXUINT) {
            is_dropped |= n_changes > MOST_CHANGES_DURING_FORK;
        } else if (n_changes > MAX(LEAST_CHANGES_TO_COPY, heap->totals.live_blocks)) {
            is_dropped |= copied_blocks > MOST_COPIED_BLOCKS;
            if (!is_dropped)
                ls_fork_copy_heap(fork, heap);
        }
        if (is_dropped)
            g_ptr_array_remove_index(forks->pending, i);
        else if (fork->heap)
            copied_blocks += fork->heap->totals.live_blocks;
        else
            first_needed = fork->start;
    }
    if (heap && first_needed == G_MAXUINT)
        g_clear_pointer(&heap->journal, g_array_unref);
    else if (heap && first_needed > heap->journal->len / 2)
        drop_changes(forks, first_needed);
}

void ls_forks_close(LsForks *forks)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&forks->lock);
    LsHeap *kept = forks->pending->len ? ls_heap_new() : NULL;
    if (kept)
        ls_heap_swap(kept, forks->heap);
    forks->heap = kept;
    forks->owns_heap = kept != NULL;
}

/* With the lock held. */
static LsFork *steal(LsForks *forks, LsFork *fork)
{
    guint index;
    if (!g_ptr_array_find(forks->pending, fork, &index))
        return NULL;
    g_ptr_array_steal_index(forks->pending, index);
    if (forks->owns_heap && forks->pending->len == 0) {
        g_clear_pointer(&forks->heap, ls_heap_free);
        forks->owns_heap = FALSE;
    }
    return fork;
}

LsFork *ls_forks_take(LsForks *forks, guint64 number)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&forks->lock);
    LsFork *fork = find(forks, number);
    if (fork && !fork->heap)
        ls_fork_copy_heap(fork, forks->heap);
    return steal(forks, fork);
}

void ls_forks_decline(LsForks *forks, guint64 number)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&forks->lock);
    ls_fork_free(steal(forks, find(forks, number)));
}
