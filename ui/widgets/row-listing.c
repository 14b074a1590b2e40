#include "widgets/row-listing.h"

#include "base/shared.h"

#include <math.h>

/* No row opens by itself at a multiple of this depth, so that a deep recursion opens in parts. */
enum { SELF_OPENING_DEPTH = 12 };

LsRowSource *ls_row_source_new(const LsTableKind *kind, gpointer data)
{
    LsRowSource *source = g_atomic_rc_box_new(LsRowSource);
    *source = (LsRowSource){kind, data};
    return source;
}

static void clear_source(gpointer data)
{
    LsRowSource *source = data;
    source->kind->free_data(source->data);
}

LS_DEFINE_REF_AND_UNREF(LsRowSource, ls_row_source, clear_source)

GPtrArray *ls_items_of_array(const GArray *array)
{
    GPtrArray *items = g_ptr_array_sized_new(array->len);
    gsize size = g_array_get_element_size((GArray *)array);
    for (guint i = 0; i < array->len; i++)
        g_ptr_array_add(items, array->data + i * size);
    return items;
}

void ls_arrangement_init(LsArrangement *arrangement, const LsArrangement *copied_or_null)
{
    *arrangement = copied_or_null ? *copied_or_null : (LsArrangement){.sort_column = LS_UNSORTED};
    arrangement->lengths = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    if (!copied_or_null)
        return;
    GHashTableIter iter;
    gpointer id, length;
    g_hash_table_iter_init(&iter, copied_or_null->lengths);
    while (g_hash_table_iter_next(&iter, &id, &length))
        ls_arrangement_set_length(arrangement, *(guint64 *)id, GPOINTER_TO_UINT(length));
}

void ls_arrangement_clear(LsArrangement *arrangement)
{
    g_clear_pointer(&arrangement->lengths, g_hash_table_unref);
}

void ls_arrangement_set_length(LsArrangement *arrangement, guint64 id, guint length)
{
    g_hash_table_insert(arrangement->lengths, g_memdup2(&id, sizeof id), GUINT_TO_POINTER(length));
}

guint ls_arrangement_get_length(const LsArrangement *arrangement, guint64 id, guint otherwise)
{
    gpointer length;
    if (!g_hash_table_lookup_extended(arrangement->lengths, &id, NULL, &length))
        return otherwise;
    return GPOINTER_TO_UINT(length);
}

guint64 ls_row_id(guint64 parent_id, guint64 key)
{
    guint64 id = (parent_id * 0x9e3779b97f4a7c15 + key) * 0xd6e8feb86659fd93;
    return id ^ id >> 32;
}

typedef struct {
    gpointer item;
    double value;
    char *text;
} SortKey;

static int compare_keys(gconstpointer a, gconstpointer b, gpointer descending)
{
    const SortKey *x = a, *y = b;
    int order =
        x->text ? g_ascii_strcasecmp(x->text, y->text) : (x->value > y->value) - (x->value < y->value);
    return descending ? -order : order;
}

static void sort_items(const LsRowSource *source, const LsArrangement *arrangement, GPtrArray *items)
{
    int column = arrangement->sort_column;
    if (column == LS_UNSORTED)
        return;
    g_autoptr(GArray) array = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(SortKey)), items->len);
    SortKey *keys = (SortKey *)array->data;
    for (guint i = 0; i < items->len; i++) {
        keys[i].item = items->pdata[i];
        if (source->kind->columns[column].kind == LS_COLUMN_NAME)
            keys[i].text = source->kind->text(source->data, keys[i].item, column);
        else
            keys[i].value = source->kind->value(source->data, keys[i].item, column);
    }
    g_array_sort_with_data(array, compare_keys, GINT_TO_POINTER(arrangement->descending));
    for (guint i = 0; i < items->len; i++) {
        items->pdata[i] = keys[i].item;
        g_free(keys[i].text);
    }
}

static void measure_columns(LsRowListing *listing, const GPtrArray *items)
{
    const LsTableKind *kind = listing->source->kind;
    gpointer data = listing->source->data;
    for (guint column = 0; column < kind->n_columns; column++) {
        double *whole = &listing->whole[column];
        if (kind->whole)
            *whole = kind->whole(data);
        else if (kind->columns[column].kind == LS_COLUMN_COST)
            for (guint i = 0; i < items->len; i++)
                *whole = fmax(*whole, fabs(kind->value(data, items->pdata[i], column)));
    }
}

static void free_row(gpointer data)
{
    LsRow *row = data;
    g_clear_pointer(&row->children, g_ptr_array_unref);
    g_free(row);
}

static LsRow *add_child(LsRow *parent, guint64 id, gpointer item)
{
    LsRow *row = g_new(LsRow, 1);
    *row = (LsRow){.listing = parent->listing, .id = id, .item = item};
    if (!parent->children)
        parent->children = g_ptr_array_new_with_free_func(free_row);
    g_ptr_array_add(parent->children, row);
    return row;
}

static void add_stand_in(LsRow *parent, guint left_out)
{
    add_child(parent, ls_row_id(~parent->id, left_out > 0), NULL)->left_out = left_out;
}

static void pick_children(LsRow *parent, const GPtrArray *items, const LsArrangement *arrangement,
                          guint length)
{
    const LsRowSource *source = parent->listing->source;
    gboolean filtered = !parent->item && source->kind->matches;
    guint shown = 0, left_out = 0;
    for (guint i = 0; i < items->len; i++) {
        gpointer item = items->pdata[i];
        guint64 id = ls_row_id(parent->id, source->kind->key(source->data, item));
        if (filtered && id != arrangement->chosen && !source->kind->matches(source->data, item))
            continue;
        if (shown++ < length || id == arrangement->chosen || ls_arrangement_get_length(arrangement, id, 0))
            add_child(parent, id, item);
        else
            left_out++;
    }
    if (left_out)
        add_stand_in(parent, left_out);
}

static gboolean opens_by_itself(const LsRow *row, guint n_siblings, guint depth)
{
    const LsRowSource *source = row->listing->source;
    int column = source->kind->sort_column;
    if (depth % SELF_OPENING_DEPTH == 0)
        return FALSE;
    return n_siblings == 1 ||
           (source->kind->opens_costliest &&
            2 * source->kind->value(source->data, row->item, column) > row->listing->whole[column]);
}

static void open_row(LsRowListing *listing, LsRow *row, const LsArrangement *arrangement, guint depth)
{
    const LsRowSource *source = listing->source;
    g_autoptr(GPtrArray) items = source->kind->list(source->data, row->item);
    if (depth == 1)
        measure_columns(listing, items);
    sort_items(source, arrangement, items);
    pick_children(row, items, arrangement, ls_arrangement_get_length(arrangement, row->id, LS_FIRST_ROWS));
    row->open = TRUE;
    listing->depth = MAX(listing->depth, depth);
    if (!row->children || !source->kind->has_children)
        return;

    for (guint i = 0; i < row->children->len; i++) {
        LsRow *child = row->children->pdata[i];
        if (!child->item || !source->kind->has_children(source->data, child->item))
            continue;
        if (ls_arrangement_get_length(arrangement, child->id,
                                      opens_by_itself(child, row->children->len, depth)))
            open_row(listing, child, arrangement, depth + 1);
        else
            add_stand_in(child, 0);
    }
}

LsRowListing *ls_row_listing_new(LsRowSource *source, const LsArrangement *arrangement)
{
    LsRowListing *listing = g_new0(LsRowListing, 1);
    listing->source = ls_row_source_ref(source);
    listing->top = (LsRow){.listing = listing, .id = LS_TOP_ID};
    open_row(listing, &listing->top, arrangement, 1);
    return listing;
}

void ls_row_listing_free(LsRowListing *listing)
{
    g_clear_pointer(&listing->top.children, g_ptr_array_unref);
    ls_row_source_unref(listing->source);
    g_free(listing);
}
