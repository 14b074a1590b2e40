#include "scan/hints.h"

#include "base/shared.h"

LsHints *ls_hints_new(void)
{
    LsHints *hints = g_atomic_rc_box_new0(LsHints);
    hints->thread_pointers = g_array_new(FALSE, FALSE, sizeof(guint64));
    hints->nesting = g_hash_table_new(NULL, NULL);
    hints->mappers = ls_range_map_new();
    hints->declared_roots = ls_range_map_new();
    hints->helper_ranges = g_array_new(FALSE, FALSE, sizeof(LsRange));
    hints->allocator_data = g_array_new(FALSE, FALSE, sizeof(LsRange));
    return hints;
}

static void clear_hints(gpointer data)
{
    LsHints *hints = data;
    g_clear_pointer(&hints->walked_heaps, g_array_unref);
    g_array_unref(hints->thread_pointers);
    g_hash_table_unref(hints->nesting);
    ls_range_map_free(hints->mappers);
    ls_range_map_free(hints->declared_roots);
    g_array_unref(hints->helper_ranges);
    g_array_unref(hints->allocator_data);
}

LS_DEFINE_REF_AND_UNREF(const LsHints, ls_hints, clear_hints)
