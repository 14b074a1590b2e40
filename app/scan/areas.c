#include "scan/areas.h"

#include "process/glibc-layout.h"

#include <string.h>

typedef struct {
    const LsHints *hints;
    const LsImage *image;
    LsAreas *areas;
    LsHasBlocksFunc has_blocks;
    gconstpointer blocks;
} Survey;

static LsAreaKind kind_by_name(const LsMapping *mapping)
{
    if (mapping->shared && strstr(mapping->name, LS_MEMORY_FILE_NAME))
        return LS_AREA_HELPER;
    if (g_str_equal(mapping->name, "[stack]"))
        return LS_AREA_STACK;
    /* Shared anonymous memory goes by this file's name. */
    if (g_str_has_prefix(mapping->name, "/dev/zero"))
        return LS_AREA_MAPPING;
    return mapping->has_file || g_str_has_prefix(mapping->name, "[v") ? LS_AREA_FILE : LS_AREA_MAPPING;
}

/* Behind another malloc, glibc's heap may be in use without our seeing its blocks. Then it must stay a root.
 */
static void classify_glibc_heap(LsRange range, gpointer data)
{
    const Survey *survey = data;
    const LsLayout *layout = &survey->hints->layout;
    if (layout->allocator.start == layout->libc.start || survey->has_blocks(range, survey->blocks))
        ls_areas_set(survey->areas, range, LS_AREA_HEAP, 0);
}

static void classify_programs_break(const LsValuedRange *mapped, gpointer data)
{
    if (mapped->value != LS_MAPPED_BY_ALLOCATOR)
        ls_areas_set(data, (LsRange){mapped->start, mapped->end}, LS_AREA_MAPPING, 0);
}

static void classify_allocators_mapping(const LsValuedRange *mapped, gpointer data)
{
    if (mapped->value == LS_MAPPED_BY_ALLOCATOR)
        ls_areas_set(data, (LsRange){mapped->start, mapped->end}, LS_AREA_HEAP, 0);
}

static void classify_heaps(Survey *survey, const LsMapping *mapping)
{
    const LsRangeMap *mapped = survey->hints->mappers;
    LsRange range = mapping->range;
    if (g_str_equal(mapping->name, "[heap]")) {
        classify_glibc_heap(range, survey);
        ls_range_map_foreach(mapped, range.start, range.end, classify_programs_break, survey->areas);
    } else if (mapping->written_bytes) {
        ls_glibc_foreach_arena(survey->image, range, classify_glibc_heap, survey);
    }
    if (survey->hints->layout.allocator_is_dedicated)
        ls_range_map_foreach(mapped, range.start, range.end, classify_allocators_mapping, survey->areas);
}

static void classify_modules(const Survey *survey)
{
    const LsHints *hints = survey->hints;
    for (guint i = 0; i < survey->areas->modules->len; i++) {
        LsRange range = g_array_index(survey->areas->modules, LsMappedModule, i).range;
        LsAreaKind kind = LS_AREA_MODULE;
        if (ls_range_contains(range, hints->layout.helper.start))
            kind = LS_AREA_HELPER;
        else if (hints->layout.allocator_is_dedicated &&
                 ls_range_contains(range, hints->layout.allocator.start))
            kind = LS_AREA_HEAP;
        ls_areas_set(survey->areas, range, kind, 0);
    }
}

static void classify_threads_stack(const Survey *survey, guint64 thread_pointer)
{
    LsThreadMemory thread;
    if (!ls_ranges_find(survey->areas->mappings, thread_pointer) ||
        !ls_glibc_read_thread(survey->image, &survey->hints->layout, thread_pointer, &thread)) {
        g_array_append_val(survey->areas->stale_threads, thread_pointer);
        return;
    }
    if (thread.is_glibcs) {
        ls_areas_set(survey->areas, thread.stack, thread.has_ended ? LS_AREA_DEAD_STACK : LS_AREA_STACK, 0);
        if (thread.result_address)
            ls_areas_set(survey->areas, (LsRange){thread.result_address, thread.result_address + 8},
                         LS_AREA_STACK, 0);
    }
}

LsAreas *ls_areas_survey(const LsImage *image, const LsHints *hints, LsHasBlocksFunc has_blocks,
                         gconstpointer data)
{
    GArray *mappings = ls_image_list_mappings(image);
    if (!mappings)
        return NULL;
    LsAreas *areas = g_new(LsAreas, 1);
    areas->mappings = mappings;
    areas->modules = ls_mappings_find_modules(areas->mappings, image);
    areas->kinds = ls_range_map_new();
    areas->stale_threads = g_array_new(FALSE, FALSE, sizeof(guint64));

    Survey survey = {hints, image, areas, has_blocks, data};
    for (guint i = 0; i < areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(areas->mappings, LsMapping, i);
        ls_areas_set(areas, mapping->range, kind_by_name(mapping), 0);
        /* The access counters are far too wide to search for arenas. */
        if (!mapping->has_file && !ls_range_contains(hints->counters, mapping->range.start))
            classify_heaps(&survey, mapping);
    }
    classify_modules(&survey);
    for (guint i = 0; i < hints->thread_pointers->len; i++)
        classify_threads_stack(&survey, g_array_index(hints->thread_pointers, guint64, i));
    for (guint i = 0; i < hints->helper_ranges->len; i++)
        ls_areas_set(areas, g_array_index(hints->helper_ranges, LsRange, i), LS_AREA_HELPER, 0);
    ls_areas_set(areas, hints->counters, LS_AREA_HELPER, 0);
    return areas;
}

void ls_areas_free(LsAreas *areas)
{
    g_array_unref(areas->mappings);
    g_array_unref(areas->modules);
    ls_range_map_free(areas->kinds);
    g_array_unref(areas->stale_threads);
    g_free(areas);
}
