#include "scan/areas.h"

#include "process/glibc-threads.h"
#include "scan/heap-areas.h"

#include <string.h>

typedef struct {
    const LsHints *hints;
    const LsImage *image;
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

static void classify_modules(const Survey *survey)
{
    const LsHints *hints = survey->hints;
    for (guint i = 0; i < survey->areas->modules->len; i++) {
        const LsMappedModule *module = &g_array_index(survey->areas->modules, LsMappedModule, i);
        LsRange range = module->range;
        LsAreaKind kind = LS_AREA_MODULE;
        if (ls_range_contains(range, hints->layout.helper.start))
            kind = LS_AREA_HELPER;
        else if (ls_layout_is_dedicated(&hints->layout, range))
            kind = LS_AREA_HEAP;
        for (guint j = 0; j < LS_MOST_HOLES && module->holes[j].end; j++) {
            ls_areas_set(survey->areas, (LsRange){range.start, module->holes[j].start}, kind, 0);
            range.start = module->holes[j].end;
        }
        ls_areas_set(survey->areas, range, kind, 0);
    }
}

/* What a thread returned is somewhere in its struct pthread. Its argument is there too, but nobody can get
 * that back. */
static void classify_result(const Survey *survey, guint64 thread_pointer)
{
    const LsThreadLayout *layout = &survey->hints->layout.threads;
    guint64 pthread = ls_pthread_of(thread_pointer, layout->size),
            argument = pthread + layout->argument_offset;
    ls_areas_set(survey->areas, (LsRange){pthread, pthread + layout->size}, LS_AREA_STACK, 0);
    if (layout->argument_offset && layout->argument_offset < layout->size)
        ls_areas_set(survey->areas, (LsRange){argument, argument + sizeof argument}, LS_AREA_DEAD_STACK, 0);
}

static void classify_threads_stack(const Survey *survey, guint64 thread_pointer, GHashTable *unjoined)
{
    const LsThreadLayout *layout = &survey->hints->layout.threads;
    LsAreas *areas = survey->areas;
    LsThreadMemory thread;
    gboolean is_listed = unjoined && g_hash_table_contains(unjoined, GSIZE_TO_POINTER(thread_pointer));
    if (!ls_ranges_find(areas->mappings, thread_pointer) ||
        !ls_glibc_read_thread(survey->image, layout, thread_pointer, &thread)) {
        g_array_append_val(areas->stale_threads, thread_pointer);
        areas->doubts_threads |= is_listed || !layout->size;
        return;
    }
    areas->doubts_threads |= is_listed ? !thread.stack.end : !unjoined;
    if (!thread.is_glibcs)
        return;
    ls_areas_set(areas, thread.stack, thread.has_ended ? LS_AREA_DEAD_STACK : LS_AREA_STACK, 0);
    if (thread.has_ended && (is_listed || !unjoined))
        classify_result(survey, thread_pointer);
}

static void classify_threads_stacks(const Survey *survey)
{
    const LsHints *hints = survey->hints;
    g_autoptr(GHashTable) unjoined = ls_glibc_list_threads(survey->image, &hints->layout.threads);
    for (guint i = 0; i < hints->thread_pointers->len; i++) {
        guint64 thread_pointer = g_array_index(hints->thread_pointers, guint64, i);
        if (thread_pointer != hints->layout.threads.first_thread)
            classify_threads_stack(survey, thread_pointer, unjoined);
    }
}

LsAreas *ls_areas_survey(const LsImage *image, const LsHints *hints, LsHasBlocksFunc has_blocks,
                         gconstpointer data)
{
    GArray *mappings = ls_image_list_mappings(image);
    if (!mappings)
        return NULL;
    LsAreas *areas = g_new0(LsAreas, 1);
    areas->mappings = mappings;
    areas->modules = ls_mappings_find_modules(areas->mappings, image);
    areas->kinds = ls_range_map_new();
    areas->stale_threads = g_array_new(FALSE, FALSE, sizeof(guint64));

    Survey survey = {hints, image, areas};
    for (guint i = 0; i < areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(areas->mappings, LsMapping, i);
        ls_areas_set(areas, mapping->range, kind_by_name(mapping), 0);
    }
    ls_classify_heaps(areas, image, hints, has_blocks, data);
    classify_modules(&survey);
    for (guint i = 0; i < hints->allocator_data->len; i++)
        ls_areas_set(areas, g_array_index(hints->allocator_data, LsRange, i), LS_AREA_HEAP, 0);
    ls_areas_set(areas, hints->layout.linked.island, LS_AREA_HELPER, 0);
    classify_threads_stacks(&survey);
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
