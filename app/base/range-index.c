#include "base/range-index.h"

typedef struct {
    guint64 start;
    guint64 end;
    guint64 reach; /* the highest end of this range and of all before it */
    gconstpointer value;
} Range;

GArray *ls_range_index_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Range));
}

void ls_range_index_add(GArray *index, guint64 start, guint64 end, gconstpointer value)
{
    Range range = {.start = start, .end = end, .value = value};
    if (start < end)
        g_array_append_val(index, range);
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    const Range *left = a;
    const Range *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

void ls_range_index_seal(GArray *index)
{
    g_array_sort(index, compare_starts);
    guint64 reach = 0;
    for (guint i = 0; i < index->len; i++) {
        Range *range = &g_array_index(index, Range, i);
        reach = MAX(reach, range->end);
        range->reach = reach;
    }
}

guint ls_count_starts_up_to(const GArray *array, guint64 address)
{
    gsize element_size = g_array_get_element_size((GArray *)array);
    guint low = 0, high = array->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (*(const guint64 *)(array->data + middle * element_size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

gpointer ls_range_index_find(const GArray *index, guint64 address, GCompareFunc prefer)
{
    const Range *best = NULL;
    for (guint i = ls_count_starts_up_to(index, address); i-- > 0;) {
        const Range *range = &g_array_index(index, Range, i);
        if (range->reach <= address || (best && range->start != best->start))
            break;
        if (range->end > address && (!best || !prefer || prefer(range->value, best->value) <= 0))
            best = range;
    }
    return best ? (gpointer)best->value : NULL;
}

GPtrArray *ls_range_index_find_all(const GArray *index, guint64 address)
{
    GPtrArray *values = g_ptr_array_new();
    guint64 start = 0;
    for (guint i = ls_count_starts_up_to(index, address); i-- > 0;) {
        const Range *range = &g_array_index(index, Range, i);
        if (range->reach <= address || (values->len && range->start != start))
            break;
        start = range->start;
        if (range->end > address)
            g_ptr_array_add(values, (gpointer)range->value);
    }
    return values;
}
