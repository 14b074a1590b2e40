#include "scan/heap-areas.h"

#include "process/glibc-heap.h"

enum { N_PROBES = 16, MOST_HELD_ENTRIES = 1 << 20 };

typedef struct {
    LsAreas *areas;
    const LsImage *image;
    const LsHints *hints;
    LsHasBlocksFunc has_blocks;
    gconstpointer blocks;
} Survey;

static gboolean uses_glibc(const LsLayout *layout)
{
    return layout->allocator.start == layout->libc.start;
}

/* What an unknown malloc maps must stay a root, and cannot be told from what another allocator does. */
static gboolean knows_allocators(const LsHints *hints)
{
    return hints->layout.dedicated[0].start ||
           (hints->has_linked_allocator &&
            (hints->layout.linked.replaces_glibc || uses_glibc(&hints->layout)));
}

static gboolean is_anonymous(const LsMapping *mapping)
{
    return !mapping->has_file || g_str_has_prefix(mapping->name, "/anon_hugepage");
}

/* The access counters are far too wide to search. */
static gboolean may_have_heaps(const Survey *survey, const LsMapping *mapping)
{
    return is_anonymous(mapping) && mapping->written_bytes &&
           !ls_range_contains(survey->hints->counters, mapping->range.start);
}

/* Classifies what the allocator has mapped in the range as LS_AREA_HEAP, or what others have as
 * LS_AREA_MAPPING. */
static void classify_mapped(const Survey *survey, LsRange range, LsAreaKind kind)
{
    for (LsRangeWalk mapped = {survey->hints->mappers, range}; ls_range_walk_next(&mapped);) {
        if ((mapped.part.value == LS_MAPPED_BY_ALLOCATOR) == (kind == LS_AREA_HEAP))
            ls_areas_set(survey->areas, (LsRange){mapped.part.start, mapped.part.end}, kind, 0);
    }
}

/* Behind another malloc, glibc's heap may be in use without our seeing its blocks. Then it must stay a root.
 * What the program has mapped itself is never glibc's, however it looks. */
static void classify_glibc_heap(LsRange range, gpointer data)
{
    const Survey *survey = data;
    if (!uses_glibc(&survey->hints->layout) && !survey->has_blocks(range, survey->blocks))
        return;
    ls_areas_set(survey->areas, range, LS_AREA_HEAP, 0);
    classify_mapped(survey, range, LS_AREA_MAPPING);
}

/* The anonymous memory of which neither the owner nor the use is known. */
static LsRangeMap *find_unclaimed(const Survey *survey)
{
    LsRangeMap *unclaimed = ls_range_map_new();
    for (guint i = 0; i < survey->areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(survey->areas->mappings, LsMapping, i);
        if (!may_have_heaps(survey, mapping))
            continue;
        for (LsRangeWalk area = {survey->areas->kinds, mapping->range}; ls_range_walk_next(&area);) {
            if (ls_area_kind(&area.part) == LS_AREA_MAPPING || ls_area_kind(&area.part) == LS_AREA_FILE)
                ls_range_map_set(unclaimed, area.part.start, area.part.end, 0);
        }
    }
    for (LsRangeWalk mapped = {survey->hints->mappers, LS_ALL_ADDRESSES}; ls_range_walk_next(&mapped);)
        ls_range_map_clear(unclaimed, mapped.part.start, mapped.part.end);
    return unclaimed;
}

static void search_for_heaps(Survey *survey)
{
    g_autoptr(LsRangeMap) unclaimed = find_unclaimed(survey);
    for (LsRangeWalk walk = {unclaimed, LS_ALL_ADDRESSES}; ls_range_walk_next(&walk);)
        ls_glibc_search_for_heaps(survey->image, (LsRange){walk.part.start, walk.part.end},
                                  classify_glibc_heap, survey);
}

/* A held block may have a mapping of its own, which would pass for the program's. */
static void classify_held_blocks(const Survey *survey, LsRange part)
{
    g_autofree guint64 *entries = g_malloc(part.end - part.start);
    ls_image_read(survey->image, part.start, entries, part.end - part.start);
    for (gsize i = 0; i < (part.end - part.start) / sizeof *entries; i++) {
        LsRange block = ls_held_block_range(entries[i]);
        if (block.end - block.start < LS_PAGE_SIZE / 2)
            continue;
        const LsValuedRange *area = ls_range_map_find(survey->areas->kinds, block.start);
        if (area && ls_area_kind(area) == LS_AREA_MAPPING)
            ls_areas_set(survey->areas, block, LS_AREA_HEAP, 0);
    }
}

void ls_classify_heaps(LsAreas *areas, const LsImage *image, const LsHints *hints, LsHasBlocksFunc has_blocks,
                       gconstpointer data)
{
    Survey survey = {areas, image, hints, has_blocks, data};
    for (guint i = 0; hints->walked_heaps && i < hints->walked_heaps->len; i++)
        ls_areas_set(areas, g_array_index(hints->walked_heaps, LsRange, i), LS_AREA_HEAP, 0);
    if (hints->walked_heaps)
        return;
    gboolean has_break = FALSE;
    for (guint i = 0; i < areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(areas->mappings, LsMapping, i);
        if (g_str_equal(mapping->name, "[heap]")) {
            has_break = TRUE;
            /* An allocator that is not recorded may move the break unseen. */
            if (!hints->blind_spot)
                classify_glibc_heap(mapping->range, &survey);
        } else if (may_have_heaps(&survey, mapping)) {
            ls_glibc_foreach_arena(image, mapping->range, classify_glibc_heap, &survey);
        }
        if (is_anonymous(mapping) && knows_allocators(hints))
            classify_mapped(&survey, mapping->range, LS_AREA_HEAP);
    }
    if (!has_break && hints->layout.libc.start && uses_glibc(&hints->layout))
        search_for_heaps(&survey);
    LsRange held = hints->layout.held_blocks;
    if (!image->threads || held.end - held.start > MOST_HELD_ENTRIES * sizeof(guint64))
        return;
    for (LsPageWalk pages = {image, held, LS_PAGES_WRITTEN}; ls_page_walk_next(&pages);)
        classify_held_blocks(&survey, pages.run);
}

gboolean ls_block_is_glibcs(const LsAreas *areas, const LsHints *hints, const LsGraphBlock *block)
{
    return uses_glibc(&hints->layout) && block->call != LS_CALL_POOL &&
           !ls_range_map_find(hints->mappers, block->address) &&
           !(hints->has_linked_allocator && ls_modules_find_owner(areas->modules, block->address));
}

/* One block that fits is proof enough: the program may have overwritten the headers of others. */
static gboolean chunks_fit(const Survey *survey)
{
    const LsBlockList *list = survey->blocks;
    guint n_probed = 0;
    for (guint32 i = 0; i < list->n_blocks; i += 1 + list->n_blocks / N_PROBES) {
        const LsGraphBlock *block = &list->blocks[i];
        if (!ls_block_is_glibcs(survey->areas, survey->hints, block))
            continue;
        if (ls_glibc_read_chunk(survey->image, block->address, block->size) != LS_CHUNK_UNKNOWN)
            return TRUE;
        n_probed++;
    }
    return n_probed == 0;
}

/* Whether a block has neither a known heap around it nor a mapping of its own. */
static gboolean has_stray_block(const Survey *survey)
{
    const LsBlockList *list = survey->blocks;
    g_autoptr(LsRangeMap) unclaimed = find_unclaimed(survey);
    for (LsRangeWalk walk = {unclaimed, LS_ALL_ADDRESSES}; ls_range_walk_next(&walk);) {
        for (guint32 i = ls_block_list_find_from(list, walk.part.start);
             i < list->n_blocks && list->blocks[i].address < walk.part.end; i++) {
            const LsGraphBlock *block = &list->blocks[i];
            if (block->call != LS_CALL_POOL && block->address >= walk.part.start &&
                ls_glibc_read_chunk(survey->image, block->address, block->size) != LS_CHUNK_MAPPED)
                return TRUE;
        }
    }
    return FALSE;
}

static guint64 find_last_remainder(const Survey *survey)
{
    const LsBlockList *list = survey->blocks;
    LsRange data = {0}, heap = {0};
    for (guint i = 0; i < survey->areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(survey->areas->mappings, LsMapping, i);
        if (g_str_equal(mapping->name, "[heap]"))
            heap = mapping->range;
        else if (mapping->has_file && mapping->writable &&
                 ls_range_contains(survey->hints->layout.libc, mapping->range.start))
            data = mapping->range;
    }
    guint32 after = ls_block_list_find_from(list, heap.end);
    heap.start = after ? MAX(heap.start, list->blocks[after - 1].address) : heap.start;
    return heap.end && data.end ? ls_glibc_find_last_remainder(survey->image, data, heap) : 0;
}

void ls_verify_heaps(LsAreas *areas, const LsImage *image, const LsHints *hints, const LsBlockList *blocks)
{
    Survey survey = {areas, image, hints, NULL, blocks};
    areas->knows_chunks = hints->walked_heaps != NULL;
    areas->last_remainder = find_last_remainder(&survey);
    if (hints->walked_heaps || !hints->layout.libc.start || !uses_glibc(&hints->layout))
        return;
    areas->knows_chunks = chunks_fit(&survey);
    /* A home-made allocator's blocks may lie anywhere, also within glibc's. Beside one that is not recorded,
     * the heap is a root on purpose. */
    if (hints->has_home_made_allocator || hints->blind_spot ||
        (areas->knows_chunks && !has_stray_block(&survey)))
        return;
    if (areas->knows_chunks)
        search_for_heaps(&survey);
    areas->doubts_heap = !areas->knows_chunks || has_stray_block(&survey);
}
