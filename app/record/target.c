#include "record/target.h"

static guint64 find_mapper(const LsHeap *heap, guint32 bucket)
{
    if (bucket == LS_ALLOCATORS_MAPPING)
        return LS_MAPPED_BY_ALLOCATOR;
    LsStackId stack = g_array_index(heap->mapping_buckets.buckets, LsBucket, bucket).stack;
    return stack >= LS_FIRST_STACK ? g_array_index(heap->stacks.nodes, LsStackNode, stack).location
                                   : LS_MAPPED_BY_UNKNOWN;
}

LsHints *ls_target_make_hints(const LsTarget *target)
{
    LsHints *hints = ls_hints_new();
    hints->layout = target->layout;
    hints->forked = target->forked;
    ls_range_map_free(hints->declared_roots);
    hints->declared_roots = ls_range_map_copy(target->declared_roots);
    for (LsRangeWalk walk = {target->heap->mappings, LS_ALL_ADDRESSES}; ls_range_walk_next(&walk);)
        ls_range_map_set(hints->mappers, walk.part.start, walk.part.end,
                         find_mapper(target->heap, walk.part.value));

    GHashTableIter threads;
    gpointer thread;
    g_hash_table_iter_init(&threads, target->thread_pointers);
    while (g_hash_table_iter_next(&threads, &thread, NULL))
        g_array_append_vals(hints->thread_pointers, &(guint64){GPOINTER_TO_SIZE(thread)}, 1);
    return hints;
}
