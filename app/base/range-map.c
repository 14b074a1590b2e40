#include "base/range-map.h"

/* Keyed by end, so the upper bound of an address is the first range that can cover it. */
struct LsRangeMap {
    GTree *by_end;
};

static gint compare_addresses(gconstpointer a, gconstpointer b, gpointer unused)
{
    return (a > b) - (a < b);
}

GTree *ls_address_tree_new(void)
{
    return g_tree_new_full(compare_addresses, NULL, NULL, g_free);
}

LsRangeMap *ls_range_map_new(void)
{
    LsRangeMap *map = g_new(LsRangeMap, 1);
    map->by_end = ls_address_tree_new();
    return map;
}

void ls_range_map_free(LsRangeMap *map)
{
    g_tree_unref(map->by_end);
    g_free(map);
}

static LsValuedRange *first_ending_after(const LsRangeMap *map, guint64 address)
{
    GTreeNode *node = g_tree_upper_bound(map->by_end, GSIZE_TO_POINTER(address));
    return node ? g_tree_node_value(node) : NULL;
}

static void insert(LsRangeMap *map, LsValuedRange range)
{
    if (range.start < range.end)
        g_tree_insert(map->by_end, GSIZE_TO_POINTER(range.end), g_memdup2(&range, sizeof range));
}

void ls_range_map_clear(LsRangeMap *map, guint64 start, guint64 end)
{
    const LsValuedRange *found;
    while (start < end && (found = first_ending_after(map, start)) && found->start < end) {
        LsValuedRange old = *found;
        g_tree_remove(map->by_end, GSIZE_TO_POINTER(old.end));
        insert(map, (LsValuedRange){old.start, start, old.value});
        insert(map, (LsValuedRange){end, old.end, old.value});
    }
}

void ls_range_map_set(LsRangeMap *map, guint64 start, guint64 end, guint64 value)
{
    ls_range_map_clear(map, start, end);
    insert(map, (LsValuedRange){start, end, value});
}

const LsValuedRange *ls_range_map_find(const LsRangeMap *map, guint64 address)
{
    const LsValuedRange *range = first_ending_after(map, address);
    return range && range->start <= address ? range : NULL;
}

gboolean ls_range_walk_next(LsRangeWalk *walk)
{
    guint64 start = MAX(walk->bounds.start, walk->part.end), end = walk->bounds.end;
    const LsValuedRange *range = start < end ? first_ending_after(walk->map, start) : NULL;
    if (!range || range->start >= end)
        return FALSE;
    walk->part = (LsValuedRange){MAX(range->start, start), MIN(range->end, end), range->value};
    return TRUE;
}

LsRangeMap *ls_range_map_copy(const LsRangeMap *map)
{
    LsRangeMap *copy = ls_range_map_new();
    for (LsRangeWalk walk = {map, LS_ALL_ADDRESSES}; ls_range_walk_next(&walk);)
        insert(copy, walk.part);
    return copy;
}
