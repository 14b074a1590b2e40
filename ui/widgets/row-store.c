#include "widgets/row-store.h"

GtkTreeStore *ls_row_store_new(void)
{
    return gtk_tree_store_new(1, G_TYPE_POINTER);
}

const LsRow *ls_row_store_get(GtkTreeModel *store, GtkTreeIter *iter)
{
    const LsRow *row;
    gtk_tree_model_get(store, iter, 0, &row, -1);
    return row;
}

/* Points each stored child at the one of `rows` with its id, and notes its place in `places`. Returns those
 * that have no successor. */
static GArray *update_survivors(GtkTreeStore *store, GtkTreeIter *parent, const GPtrArray *rows,
                                GtkTreeIter *places)
{
    GtkTreeModel *model = GTK_TREE_MODEL(store);
    g_autoptr(GHashTable) indices = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < rows->len; i++)
        g_hash_table_insert(indices, &((LsRow *)rows->pdata[i])->id, GUINT_TO_POINTER(i));

    GArray *gone = g_array_new(FALSE, FALSE, sizeof(GtkTreeIter));
    GtkTreeIter iter;
    for (gboolean more = gtk_tree_model_iter_children(model, &iter, parent); more;
         more = gtk_tree_model_iter_next(model, &iter)) {
        gpointer index;
        if (g_hash_table_steal_extended(indices, &ls_row_store_get(model, &iter)->id, NULL, &index)) {
            places[GPOINTER_TO_UINT(index)] = iter;
            gtk_tree_store_set(store, &iter, 0, rows->pdata[GPOINTER_TO_UINT(index)], -1);
        } else {
            g_array_append_val(gone, iter);
        }
    }
    return gone;
}

static void put_in_order(GtkTreeStore *store, GtkTreeIter *parent, const GPtrArray *rows)
{
    GtkTreeModel *model = GTK_TREE_MODEL(store);
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    GtkTreeIter iter;
    int position = 0;
    for (gboolean more = gtk_tree_model_iter_children(model, &iter, parent); more;
         more = gtk_tree_model_iter_next(model, &iter))
        g_hash_table_insert(positions, (gpointer)ls_row_store_get(model, &iter), GINT_TO_POINTER(position++));

    g_autofree int *order = g_new(int, rows->len);
    gboolean moved = FALSE;
    for (guint i = 0; i < rows->len; i++) {
        order[i] = GPOINTER_TO_INT(g_hash_table_lookup(positions, rows->pdata[i]));
        moved |= order[i] != (int)i;
    }
    if (moved)
        gtk_tree_store_reorder(store, parent, order);
}

static void update_children(GtkTreeStore *store, GtkTreeIter *parent, const GPtrArray *rows)
{
    GtkTreeIter child;
    if (!rows) {
        while (gtk_tree_model_iter_children(GTK_TREE_MODEL(store), &child, parent))
            gtk_tree_store_remove(store, &child);
        return;
    }
    g_autofree GtkTreeIter *places = g_new0(GtkTreeIter, rows->len);
    g_autoptr(GArray) gone = update_survivors(store, parent, rows, places);

    /* New rows come before old ones go, for a row closes when it loses its last child. */
    for (guint i = 0; i < rows->len; i++)
        if (!places[i].user_data)
            gtk_tree_store_insert_with_values(store, &places[i], parent, -1, 0, rows->pdata[i], -1);
    for (guint i = 0; i < gone->len; i++)
        gtk_tree_store_remove(store, &g_array_index(gone, GtkTreeIter, i));
    put_in_order(store, parent, rows);

    for (guint i = 0; i < rows->len; i++)
        update_children(store, &places[i], ((const LsRow *)rows->pdata[i])->children);
}

void ls_row_store_update(GtkTreeStore *store, const LsRowListing *listing)
{
    update_children(store, NULL, listing->top.children);
}
