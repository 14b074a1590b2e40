#include "analysis/rss-cause.h"

#include "analysis/outcome.h"

enum {
    LEAST_RESIDENT = 16 * 1000 * 1000,
    MOST_HELD_BACK = 40 * 1000 * 1000, /* by the helper, with room for the gaps between */
    BLOCK_OVERHEAD = 24,               /* the most that glibc adds to a small block */
    TEARDOWN_DIVISOR = 256,
};

/* The fraction of its run time at which a program has not yet begun to free everything for its exit. */
#define BEFORE_TEARDOWN 0.85

static void consider(LsRssCause *largest, LsRssCauseKind kind, guint64 bytes, const LsResident *resident)
{
    const guint64 *parts = resident->parts;
    guint64 own = parts[LS_RESIDENT_LIVE_HEAP] + parts[LS_RESIDENT_ALLOCATOR] + parts[LS_RESIDENT_MAPPINGS] +
                  parts[LS_RESIDENT_STACKS];
    if (bytes >= LEAST_RESIDENT && bytes > own / 2 && bytes > largest->bytes)
        *largest = (LsRssCause){kind, bytes, *resident};
}

static void consider_outside(LsRssCause *largest, const LsResident *resident)
{
    consider(largest, LS_RSS_CAUSE_MAPPINGS, resident->parts[LS_RESIDENT_MAPPINGS], resident);
    consider(largest, LS_RSS_CAUSE_STACKS, resident->parts[LS_RESIDENT_STACKS], resident);
}

/* The headers of very many small blocks are not free memory. Nor do the blocks count that the helper held
 * back: the sign of those is that the allocator keeps more than the program has freed. */
static void consider_allocator(LsRssCause *largest, const LsResident *resident, const LsHeapTotals *heap)
{
    guint64 bytes = resident->parts[LS_RESIDENT_ALLOCATOR];
    guint64 freed = heap->peak_bytes - MIN(heap->peak_bytes, resident->parts[LS_RESIDENT_LIVE_HEAP]);
    gboolean is_ours = bytes < MOST_HELD_BACK && freed < bytes / 2;
    if (bytes / 2 > heap->live_blocks * BLOCK_OVERHEAD && !is_ours)
        consider(largest, LS_RSS_CAUSE_ALLOCATOR, bytes, resident);
}

static const LsResident *find_before_teardown(const LsProcess *process)
{
    const LsProcessStatus *status = &process->status;
    double time = status->start_time + (status->end_time - status->start_time) * BEFORE_TEARDOWN;
    for (guint i = process->timeline->len; i-- > 0;) {
        const LsTimelinePoint *point = &g_array_index(process->timeline, LsTimelinePoint, i);
        if (point->time <= time && point->resident.rss_bytes > 0)
            return &point->resident;
    }
    return NULL;
}

LsRssCause ls_find_rss_cause(const LsProcess *process)
{
    LsRssCause largest = {0};
    if (ls_process_is_growing(process))
        largest = (LsRssCause){LS_RSS_CAUSE_GROWTH, ls_process_gain(process)};

    /* A program that frees everything as it ends leaves it all with the allocator, and unmaps its own memory.
     * So an earlier measurement is judged too. */
    const LsProcessStatus *status = &process->status;
    gboolean ended = status->state != LS_PROCESS_RUNNING;
    gboolean tore_down = ended && status->heap.live_bytes < status->heap.peak_bytes / TEARDOWN_DIVISOR;
    const LsResident *earlier = ended ? find_before_teardown(process) : NULL;

    consider_outside(&largest, &status->resident);
    if (earlier)
        consider_outside(&largest, earlier);
    const LsResident *judged = tore_down ? earlier : &status->resident;
    if (judged)
        consider_allocator(&largest, judged, &status->heap);
    return largest;
}
