#include "scan/areas.h"

#include "process/glibc-layout.h"

#include <string.h>

typedef struct {
    const LsTarget *target;
    const LsProcessMemory *memory;
    LsAreas *areas;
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
static void paint_glibc_heap(LsRange range, gpointer data)
{
    const Survey *survey = data;
    const LsLayout *layout = &survey->target->layout;
    guint64 last = range.end - 1;
    if (layout->allocator.start == layout->libc.start ||
        (ls_block_table_find_below(survey->target->heap->blocks, &last, last - range.start) &&
         last >= range.start))
        ls_areas_paint(survey->areas, range, LS_AREA_HEAP, 0);
}

static void paint_programs_break(const LsValuedRange *mapped, gpointer data)
{
    if (mapped->value != LS_ALLOCATORS_MAPPING)
        ls_areas_paint(data, (LsRange){mapped->start, mapped->end}, LS_AREA_MAPPING, 0);
}

static void paint_allocators_mapping(const LsValuedRange *mapped, gpointer data)
{
    if (mapped->value == LS_ALLOCATORS_MAPPING)
        ls_areas_paint(data, (LsRange){mapped->start, mapped->end}, LS_AREA_HEAP, 0);
}

static void paint_heaps(Survey *survey, const LsMapping *mapping)
{
    const LsRangeMap *mapped = survey->target->heap->mappings;
    LsRange range = mapping->range;
    if (g_str_equal(mapping->name, "[heap]")) {
        paint_glibc_heap(range, survey);
        ls_range_map_foreach(mapped, range.start, range.end, paint_programs_break, survey->areas);
    } else if (mapping->written_bytes) {
        ls_glibc_foreach_arena(survey->memory, range, paint_glibc_heap, survey);
    }
    if (survey->target->layout.allocator_is_dedicated)
        ls_range_map_foreach(mapped, range.start, range.end, paint_allocators_mapping, survey->areas);
}

static void paint_modules(const Survey *survey)
{
    const LsTarget *target = survey->target;
    for (guint i = 0; i < survey->areas->modules->len; i++) {
        LsRange range = g_array_index(survey->areas->modules, LsMappedModule, i).range;
        LsAreaKind kind = LS_AREA_MODULE;
        if (ls_range_contains(range, target->layout.helper.start))
            kind = LS_AREA_HELPER;
        else if (target->layout.allocator_is_dedicated &&
                 ls_range_contains(range, target->layout.allocator.start))
            kind = LS_AREA_HEAP;
        ls_areas_paint(survey->areas, range, kind, 0);
    }
}

static gboolean paint_stack_or_drop(gpointer descriptor, gpointer unused, gpointer data)
{
    const Survey *survey = data;
    LsThreadMemory thread;
    if (!ls_ranges_find(survey->areas->mappings, GPOINTER_TO_SIZE(descriptor)) ||
        !ls_glibc_read_thread(survey->memory, &survey->target->layout, GPOINTER_TO_SIZE(descriptor), &thread))
        return TRUE;
    if (thread.is_glibcs) {
        ls_areas_paint(survey->areas, thread.stack, thread.has_ended ? LS_AREA_DEAD_STACK : LS_AREA_STACK, 0);
        if (thread.result_address)
            ls_areas_paint(survey->areas, (LsRange){thread.result_address, thread.result_address + 8},
                           LS_AREA_STACK, 0);
    }
    return FALSE;
}

LsAreas *ls_areas_survey(const LsTarget *target, const LsProcessMemory *memory)
{
    LsAreas *areas = g_new(LsAreas, 1);
    areas->mappings = ls_mappings_read(memory);
    areas->modules = ls_mappings_find_modules(areas->mappings, memory);
    areas->kinds = ls_range_map_new();

    Survey survey = {target, memory, areas};
    for (guint i = 0; i < areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(areas->mappings, LsMapping, i);
        ls_areas_paint(areas, mapping->range, kind_by_name(mapping), 0);
        /* The access counters are far too wide to search for arenas. */
        if (!mapping->has_file && !ls_range_contains(target->counters, mapping->range.start))
            paint_heaps(&survey, mapping);
    }
    paint_modules(&survey);
    g_hash_table_foreach_remove(target->descriptors, paint_stack_or_drop, &survey);
    for (guint i = 0; i < target->helper_ranges->len; i++)
        ls_areas_paint(areas, g_array_index(target->helper_ranges, LsRange, i), LS_AREA_HELPER, 0);
    ls_areas_paint(areas, target->counters, LS_AREA_HELPER, 0);
    return areas;
}

void ls_areas_free(LsAreas *areas)
{
    g_array_unref(areas->mappings);
    g_array_unref(areas->modules);
    ls_range_map_free(areas->kinds);
    g_free(areas);
}
