#include "scan/resident.h"

static const LsResidentPart part_of_area[] = {
    [LS_AREA_MAPPING] = LS_RESIDENT_MAPPINGS,      [LS_AREA_FILE] = LS_RESIDENT_FILES,
    [LS_AREA_MODULE] = LS_RESIDENT_FILES,          [LS_AREA_HEAP] = LS_RESIDENT_ALLOCATOR,
    [LS_AREA_LARGE_BLOCK] = LS_RESIDENT_LIVE_HEAP, [LS_AREA_STACK] = LS_RESIDENT_STACKS,
    [LS_AREA_DEAD_STACK] = LS_RESIDENT_STACKS,     [LS_AREA_THREAD_LOCAL] = LS_RESIDENT_STACKS,
    [LS_AREA_HELPER] = LS_RESIDENT_HELPER,
};

/* A module's zeroed data has no file behind it. */
static guint64 *part_for(LsResident *resident, const LsMapping *mapping, const LsValuedRange *area)
{
    gboolean is_zeroed_data = ls_area_kind(area) == LS_AREA_MODULE && !mapping->has_file;
    return &resident->parts[is_zeroed_data ? LS_RESIDENT_MAPPINGS : part_of_area[ls_area_kind(area)]];
}

static void move_bytes(guint64 *from, guint64 *to, guint64 bytes)
{
    bytes = MIN(bytes, *from);
    *from -= bytes;
    *to += bytes;
}

static void count_mapping(const LsImage *image, const LsAreas *areas, const LsMapping *mapping,
                          LsResident *resident)
{
    guint64 unassigned = mapping->resident_bytes;
    /* The widest area gets the bytes that are left, which saves counting its pages. */
    LsValuedRange widest = {0};
    for (LsRangeWalk area = {areas->kinds, mapping->range}; unassigned && ls_range_walk_next(&area);) {
        LsValuedRange counted = area.part;
        if (counted.end - counted.start > widest.end - widest.start) {
            counted = widest;
            widest = area.part;
        }
        for (LsPageWalk pages = {image, {counted.start, counted.end}, LS_PAGES_RESIDENT};
             ls_page_walk_next(&pages);)
            move_bytes(&unassigned, part_for(resident, mapping, &counted), pages.run.end - pages.run.start);
    }
    *part_for(resident, mapping, &widest) += unassigned;
    resident->rss_bytes += mapping->resident_bytes;
}

static void classify_large_block(LsAreas *areas, guint64 address, guint64 size)
{
    const LsValuedRange *area = ls_range_map_find(areas->kinds, address);
    /* The rest of a block's own mapping is the allocator's overhead. */
    if (area && ls_area_kind(area) == LS_AREA_MAPPING)
        ls_areas_set(
            areas,
            (LsRange){address & -(guint64)LS_PAGE_SIZE, ((address + size - 1) | (LS_PAGE_SIZE - 1)) + 1},
            LS_AREA_HEAP, 0);
    ls_areas_set(areas, (LsRange){address, address + size}, LS_AREA_LARGE_BLOCK, 0);
}

/* Returns their bytes. Unlike small blocks, they may be mostly untouched. */
static guint64 classify_large_blocks(const LsHeap *heap, LsAreas *areas)
{
    guint64 total = 0;
    GHashTableIter large;
    gpointer key;
    g_hash_table_iter_init(&large, heap->large_blocks);
    while (g_hash_table_iter_next(&large, &key, NULL)) {
        guint64 address = GPOINTER_TO_SIZE(key), size = ls_block_table_find(heap->blocks, address)->size;
        classify_large_block(areas, address, size);
        total += size;
    }
    return total;
}

static gboolean heap_has_blocks(LsRange range, gconstpointer data)
{
    guint64 last = range.end - 1;
    return ls_block_table_find_below(((const LsHeap *)data)->blocks, &last, last - range.start) &&
           last >= range.start;
}

gboolean ls_measure_resident(const LsImage *image, const LsHints *hints, const LsHeap *heap,
                             LsResident *resident, GArray *stale_threads)
{
    g_autoptr(LsAreas) areas = ls_areas_survey(image, hints, heap_has_blocks, heap);
    if (!areas)
        return FALSE;
    g_array_append_vals(stale_threads, areas->stale_threads->data, areas->stale_threads->len);
    return ls_measure_areas(image, areas, hints, heap, resident);
}

/* `areas` has the large blocks marked. `small_bytes` of the allocator's memory are live. */
static LsResident count_mappings(const LsImage *image, const LsAreas *areas, guint64 small_bytes)
{
    LsResident measured = {0};
    for (guint i = 0; i < areas->mappings->len; i++)
        count_mapping(image, areas, &g_array_index(areas->mappings, LsMapping, i), &measured);
    move_bytes(&measured.parts[LS_RESIDENT_ALLOCATOR], &measured.parts[LS_RESIDENT_LIVE_HEAP], small_bytes);
    return measured;
}

gboolean ls_measure_areas(const LsImage *image, const LsAreas *surveyed, const LsHints *hints,
                          const LsHeap *heap, LsResident *resident)
{
    g_autoptr(LsRangeMap) kinds = ls_range_map_copy(surveyed->kinds);
    LsAreas *areas = &(LsAreas){.mappings = surveyed->mappings, .kinds = kinds};
    guint64 small_bytes = heap->totals.live_bytes - classify_large_blocks(heap, areas);
    /* A forked child's inherited blocks are unknown to us, and must not pass for free memory. */
    LsResident measured = count_mappings(image, areas, hints->forked ? G_MAXUINT64 : small_bytes);
    move_bytes(&measured.parts[LS_RESIDENT_ALLOCATOR], &measured.parts[LS_RESIDENT_HELPER],
               hints->held_bytes);
    if (measured.rss_bytes)
        *resident = measured;
    return measured.rss_bytes != 0;
}

LsResident ls_measure_scanned(const LsImage *image, LsAreas *areas, const LsBlockList *list)
{
    guint64 small_bytes = 0;
    for (const LsGraphBlock *block = list->blocks; block < list->blocks + list->n_blocks; block++) {
        if (block->size >= LS_LARGE_BLOCK)
            classify_large_block(areas, block->address, block->size);
        else
            small_bytes += block->size;
    }
    return count_mappings(image, areas, small_bytes);
}
