/* The rows of the views' tables, which need no display. Item n has the key and value n, and the items at the
 * top whose number is even have children. */
#include "widgets/row-store.h"

enum { CHILD = 100000 };

static GPtrArray *list(gpointer numbers, gpointer parent)
{
    GPtrArray *items = g_ptr_array_copy(numbers, NULL, NULL);
    for (guint i = 0; parent && i < items->len; i++)
        items->pdata[i] = GUINT_TO_POINTER(GPOINTER_TO_UINT(items->pdata[i]) + CHILD);
    return items;
}

static guint64 key(gpointer numbers, gpointer item)
{
    return GPOINTER_TO_UINT(item);
}

static double value(gpointer numbers, gpointer item, guint column)
{
    return GPOINTER_TO_UINT(item);
}

static gboolean has_children(gpointer numbers, gpointer item)
{
    return GPOINTER_TO_UINT(item) < CHILD && GPOINTER_TO_UINT(item) % 2 == 0;
}

static const LsTableKind kind = {
    .columns = &(const LsColumn){"Number", LS_COLUMN_COST},
    .n_columns = 1,
    .list = list,
    .key = key,
    .value = value,
    .free_data = (GDestroyNotify)g_ptr_array_unref,
    .has_children = has_children,
};

/* Of the numbers from 1 to `last`; with `random`, of some of them. */
static LsRowListing *list_numbers(guint last, GRand *random, const LsArrangement *arrangement)
{
    GPtrArray *numbers = g_ptr_array_new();
    for (guint i = 1; i <= last; i++)
        if (!random || g_rand_boolean(random))
            g_ptr_array_add(numbers, GUINT_TO_POINTER(i));
    LsRowSource *source = ls_row_source_new(&kind, numbers);
    LsRowListing *listing = ls_row_listing_new(source, arrangement);
    ls_row_source_unref(source);
    return listing;
}

static const LsRow *child_of(const LsRow *row, guint index)
{
    return row->children->pdata[index];
}

static void test_a_long_list_keeps_the_chosen_and_the_open(void)
{
    LsArrangement arrangement;
    ls_arrangement_init(&arrangement, NULL);
    arrangement.sort_column = 0;
    arrangement.descending = TRUE;
    arrangement.chosen = ls_row_id(LS_TOP_ID, 7);
    ls_arrangement_set_length(&arrangement, ls_row_id(LS_TOP_ID, 4), 3);
    LsRowListing *listing = list_numbers(1000, NULL, &arrangement);

    const LsRow *top = &listing->top;
    g_assert_cmpuint(top->children->len, ==, LS_FIRST_ROWS + 3);
    g_assert_cmpuint(GPOINTER_TO_UINT(child_of(top, 0)->item), ==, 1000);
    g_assert_false(child_of(top, 0)->open);
    g_assert_cmpuint(GPOINTER_TO_UINT(child_of(top, LS_FIRST_ROWS)->item), ==, 7);
    g_assert_cmpuint(child_of(child_of(top, LS_FIRST_ROWS + 1), 3)->left_out, ==, 997);
    g_assert_cmpuint(child_of(top, LS_FIRST_ROWS + 2)->left_out, ==, 1000 - LS_FIRST_ROWS - 2);
    g_assert_cmpfloat(listing->whole[0], ==, 1000);
    ls_row_listing_free(listing);
    ls_arrangement_clear(&arrangement);
}

static void assert_stored(GtkTreeModel *model, GtkTreeIter *parent, const LsRow *row)
{
    guint count = row->children ? row->children->len : 0;
    g_assert_cmpint(gtk_tree_model_iter_n_children(model, parent), ==, count);
    for (guint i = 0; i < count; i++) {
        GtkTreeIter iter;
        gtk_tree_model_iter_nth_child(model, &iter, parent, (int)i);
        g_assert_true(ls_row_store_get(model, &iter) == child_of(row, i));
        assert_stored(model, &iter, child_of(row, i));
    }
}

static void test_the_store_follows_random_listings(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    g_autoptr(GtkTreeStore) store = ls_row_store_new();
    LsArrangement arrangement;
    ls_arrangement_init(&arrangement, NULL);
    arrangement.sort_column = 0;
    LsRowListing *old = NULL;
    for (int round = 0; round < 300; round++) {
        arrangement.descending = g_rand_boolean(random);
        ls_arrangement_set_length(&arrangement, ls_row_id(LS_TOP_ID, g_rand_int_range(random, 1, 12)),
                                  g_rand_int_range(random, 0, 5));
        LsRowListing *listing = list_numbers(g_rand_int_range(random, 0, 12), random, &arrangement);
        ls_row_store_update(store, listing);
        assert_stored(GTK_TREE_MODEL(store), NULL, &listing->top);
        g_clear_pointer(&old, ls_row_listing_free);
        old = listing;
    }
    ls_row_listing_free(old);
    ls_arrangement_clear(&arrangement);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rows/long-list", test_a_long_list_keeps_the_chosen_and_the_open);
    g_test_add_func("/rows/random-listings", test_the_store_follows_random_listings);
    return g_test_run();
}
