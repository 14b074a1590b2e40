#include "analysis/flame-layout.h"

GArray *ls_flame_path(const LsFunctions *functions, const LsCallRow *row)
{
    GArray *path = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (; row->parent; row = row->parent) {
        guint64 key = ls_function_key(functions, row->function);
        g_array_prepend_val(path, key);
    }
    return path;
}

static gboolean is_on_path(const LsFunctions *functions, const LsCallRow *row, const GArray *path,
                           guint depth)
{
    return depth <= path->len &&
           ls_function_key(functions, row->function) == g_array_index(path, guint64, depth - 1);
}

static LsCallRow *next_on_path(const LsFunctions *functions, LsCallRow *row, const GArray *path, guint depth)
{
    const GPtrArray *children = ls_call_row_children(row);
    for (guint i = 0; i < children->len; i++)
        if (is_on_path(functions, children->pdata[i], path, depth))
            return children->pdata[i];
    return NULL;
}

static int compare_names(gconstpointer one, gconstpointer other, gpointer functions)
{
    const LsCallRow *a = *(LsCallRow *const *)one, *b = *(LsCallRow *const *)other;
    return strcmp(ls_functions_get(functions, a->function)->name,
                  ls_functions_get(functions, b->function)->name);
}

static void add_children(const LsFunctions *functions, GArray *boxes, LsFlameBox parent, double whole,
                         double least_width)
{
    g_autoptr(GPtrArray) wide = g_ptr_array_new();
    const GPtrArray *children = ls_call_row_children((LsCallRow *)parent.row);
    for (guint i = 0; i < children->len; i++)
        if ((double)((LsCallRow *)children->pdata[i])->total / whole >= least_width)
            g_ptr_array_add(wide, children->pdata[i]);
    g_ptr_array_sort_with_data(wide, compare_names, (gpointer)functions);

    double start = parent.start;
    for (guint i = 0; i < wide->len; i++) {
        const LsCallRow *row = wide->pdata[i];
        LsFlameBox box = {row, parent.depth + 1, start, (double)row->total / whole};
        g_array_append_val(boxes, box);
        start += box.width;
    }
}

GArray *ls_flame_layout(const LsFunctions *functions, LsCallRow *root, const GArray *zoom, double least_width)
{
    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(LsFlameBox));
    double whole = 1;
    for (LsCallRow *row = root; row; row = next_on_path(functions, row, zoom, boxes->len)) {
        LsFlameBox box = {row, boxes->len, 0, 1};
        g_array_append_val(boxes, box);
        whole = (double)MAX(row->total, 1);
    }
    for (guint i = boxes->len - 1; i < boxes->len; i++)
        add_children(functions, boxes, g_array_index(boxes, LsFlameBox, i), whole, least_width);
    return boxes;
}

const LsFlameBox *ls_flame_follow(const LsFunctions *functions, const GArray *boxes, const GArray *path)
{
    const LsFlameBox *last = &g_array_index(boxes, LsFlameBox, 0);
    for (guint i = 1; i < boxes->len && last->depth < path->len; i++) {
        const LsFlameBox *box = &g_array_index(boxes, LsFlameBox, i);
        if (box->row->parent == last->row && is_on_path(functions, box->row, path, box->depth))
            last = box;
    }
    return last;
}

const LsFlameBox *ls_flame_box_at(const GArray *boxes, guint depth, double position)
{
    for (guint i = 0; i < boxes->len; i++) {
        const LsFlameBox *box = &g_array_index(boxes, LsFlameBox, i);
        if (box->depth == depth && position >= box->start && position < box->start + box->width)
            return box;
    }
    return NULL;
}

const LsFlameBox *ls_flame_trunk_end(const GArray *boxes)
{
    const LsFlameBox *box = &g_array_index(boxes, LsFlameBox, boxes->len - 1);
    while (box->width < 0.9)
        box--;
    return box;
}
