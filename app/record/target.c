#include "record/target.h"

typedef struct {
    LsRangeMap *mappers;
    const LsHeap *heap;
} Mappers;

static void copy_mapper(const LsValuedRange *mapped, gpointer data)
{
    const Mappers *copy = data;
    guint64 mapper = LS_MAPPED_BY_ALLOCATOR;
    if (mapped->value != LS_ALLOCATORS_MAPPING) {
        LsStackId stack = g_array_index(copy->heap->mapping_buckets.buckets, LsBucket, mapped->value).stack;
        mapper = stack >= LS_FIRST_STACK
                     ? g_array_index(copy->heap->stacks.nodes, LsStackNode, stack).location
                     : LS_MAPPED_BY_UNKNOWN;
    }
    ls_range_map_set(copy->mappers, mapped->start, mapped->end, mapper);
}

LsHints *ls_target_make_hints(const LsTarget *target)
{
    LsHints *hints = ls_hints_new();
    hints->layout = target->layout;
    hints->forked = target->forked;
    ls_range_map_free(hints->declared_roots);
    hints->declared_roots = ls_range_map_copy(target->declared_roots);
    ls_range_map_foreach(target->heap->mappings, 0, G_MAXUINT64, copy_mapper,
                         &(Mappers){hints->mappers, target->heap});

    GHashTableIter threads;
    gpointer thread;
    g_hash_table_iter_init(&threads, target->thread_pointers);
    while (g_hash_table_iter_next(&threads, &thread, NULL))
        g_array_append_vals(hints->thread_pointers, &(guint64){GPOINTER_TO_SIZE(thread)}, 1);
    return hints;
}
