#include "analysis/swelling.h"

enum {
    LEAST_GROWTH = 16 * 1000,
    LEAST_RESIDENT = 16 * 1000 * 1000,
    MOST_HELD_BACK = 40 * 1000 * 1000, /* by the helper, with room for the gaps between */
    BLOCK_OVERHEAD = 24,               /* the most that glibc adds to a small block */
    WOUND_UP_SHARE = 256,
};

/* By this share of its life, a program has not begun to free everything for its exit. */
#define PRIME_OF_LIFE 0.85

static void consider(LsSwelling *largest, LsSwellingKind kind, guint64 bytes, const LsResident *resident)
{
    const guint64 *parts = resident->parts;
    guint64 own = parts[LS_RESIDENT_LIVE_HEAP] + parts[LS_RESIDENT_ALLOCATOR] + parts[LS_RESIDENT_MAPPINGS] +
                  parts[LS_RESIDENT_STACKS];
    if (bytes >= LEAST_RESIDENT && bytes > own / 2 && bytes > largest->bytes)
        *largest = (LsSwelling){kind, bytes, *resident};
}

static void consider_outside(LsSwelling *largest, const LsResident *resident)
{
    consider(largest, LS_SWELLING_MAPPINGS, resident->parts[LS_RESIDENT_MAPPINGS], resident);
    consider(largest, LS_SWELLING_STACKS, resident->parts[LS_RESIDENT_STACKS], resident);
}

/* The headers of very many small blocks are not free memory. Nor is the program to blame for what the helper
 * held back and then left with the allocator, which shows as more being kept than the program has freed. */
static void consider_allocator(LsSwelling *largest, const LsResident *resident, const LsHeapTotals *heap)
{
    guint64 bytes = resident->parts[LS_RESIDENT_ALLOCATOR];
    guint64 freed = heap->peak_bytes - MIN(heap->peak_bytes, resident->parts[LS_RESIDENT_LIVE_HEAP]);
    gboolean is_ours = bytes < MOST_HELD_BACK && freed < bytes / 2;
    if (bytes / 2 > heap->live_blocks * BLOCK_OVERHEAD && !is_ours)
        consider(largest, LS_SWELLING_ALLOCATOR, bytes, resident);
}

static const LsResident *find_prime(const LsProcess *process)
{
    const LsProcessStatus *status = &process->status;
    double time = status->start_time + (status->end_time - status->start_time) * PRIME_OF_LIFE;
    for (guint i = process->timeline->len; i-- > 0;) {
        const LsTimelinePoint *point = &g_array_index(process->timeline, LsTimelinePoint, i);
        if (point->time <= time && point->resident.rss_bytes > 0)
            return &point->resident;
    }
    return NULL;
}

LsSwelling ls_find_swelling(const LsProcess *process)
{
    guint64 gain = ls_process_gain(process);
    LsSwelling largest = gain >= LEAST_GROWTH ? (LsSwelling){LS_SWELLING_GROWTH, gain} : (LsSwelling){0};

    /* A program that frees everything as it ends leaves it all with the allocator, and unmaps its own memory.
     * So its last moment says little, and an earlier one is judged too. */
    const LsProcessStatus *status = &process->status;
    gboolean ended = status->state != LS_PROCESS_RUNNING;
    gboolean wound_up = ended && status->heap.live_bytes < status->heap.peak_bytes / WOUND_UP_SHARE;
    const LsResident *prime = ended ? find_prime(process) : NULL;

    consider_outside(&largest, &status->resident);
    if (prime)
        consider_outside(&largest, prime);
    const LsResident *telling = wound_up ? prime : &status->resident;
    if (telling)
        consider_allocator(&largest, telling, &status->heap);
    return largest;
}
