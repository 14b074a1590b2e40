#include "widgets/row-table.h"

#include "template.h"
#include "widgets/row-columns.h"
#include "worker.h"

enum { INDENT = 18 };

struct _LsRowTable {
    GtkStack parent_instance;
    GtkWidget *rows;
    GtkTreeView *view;
    LsEmptyState *empty;

    const LsTableKind *kind;
    LsWorker *worker;
    GtkTreeStore *store;
    LsRowSource *source;   /* the latest, which may not be listed yet */
    LsRowListing *listing; /* on screen */
    LsArrangement arrangement;
    const LsRow *selected;
    int name_width;     /* at the top of a tree */
    gboolean updating;  /* the view's signals come from an update, not from the user */
    gboolean revealing; /* the chosen row is to be scrolled to */
};

typedef struct {
    LsRowSource *source;
    LsArrangement arrangement;
} Request;

G_DEFINE_FINAL_TYPE(LsRowTable, ls_row_table, GTK_TYPE_STACK)

static guint selected_signal, activated_signal;

static void free_request(gpointer data)
{
    Request *request = data;
    ls_row_source_unref(request->source);
    ls_arrangement_clear(&request->arrangement);
    g_free(request);
}

static void request_listing(LsRowTable *self)
{
    if (!self->source)
        return;
    Request *request = g_new(Request, 1);
    request->source = ls_row_source_ref(self->source);
    ls_arrangement_init(&request->arrangement, &self->arrangement);
    ls_worker_request(self->worker, request);
}

static gpointer make_listing(LsAnalysis *analysis, gpointer input)
{
    Request *request = input;
    return ls_row_listing_new(request->source, &request->arrangement);
}

static const LsRow *row_at(LsRowTable *self, GtkTreePath *path)
{
    GtkTreeIter iter;
    if (!path || !gtk_tree_model_get_iter(GTK_TREE_MODEL(self->store), &iter, path))
        return NULL;
    return ls_row_store_get(GTK_TREE_MODEL(self->store), &iter);
}

static const LsRow *row_at_cursor(LsRowTable *self)
{
    g_autoptr(GtkTreePath) path = NULL;
    gtk_tree_view_get_cursor(self->view, &path, NULL);
    return row_at(self, path);
}

/* Opens the listed rows below `path`, and notes where the chosen one is. */
static void open_rows(LsRowTable *self, const LsRow *parent, GtkTreePath *path, GtkTreePath **chosen)
{
    gtk_tree_path_down(path);
    for (guint i = 0; parent->children && i < parent->children->len; i++, gtk_tree_path_next(path)) {
        const LsRow *row = parent->children->pdata[i];
        if (row->id == self->arrangement.chosen && !*chosen)
            *chosen = gtk_tree_path_copy(path);
        if (row->open && ls_arrangement_get_length(&self->arrangement, row->id, LS_FIRST_ROWS)) {
            gtk_tree_view_expand_row(self->view, path, FALSE);
            open_rows(self, row, path, chosen);
        }
    }
    gtk_tree_path_up(path);
}

static void restore_rows(LsRowTable *self)
{
    g_autoptr(GtkTreePath) top = gtk_tree_path_new();
    g_autoptr(GtkTreePath) path = NULL;
    open_rows(self, &self->listing->top, top, &path);
    gboolean found = path != NULL;
    if (!found && !self->kind->waits_for_choice)
        path = gtk_tree_path_new_first();

    const LsRow *row = row_at(self, path);
    /* Moving the cursor scrolls, which only the user may ask for. */
    if (found && (self->revealing || row != row_at_cursor(self)))
        gtk_tree_view_set_cursor(self->view, path, NULL, FALSE);
    else if (row)
        gtk_tree_selection_select_path(gtk_tree_view_get_selection(self->view), path);
    else
        gtk_tree_selection_unselect_all(gtk_tree_view_get_selection(self->view));
    self->revealing &= !found;
    self->selected = row;
}

static void show_listing(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    LsRowTable *self = owner;
    LsRowListing *old = g_steal_pointer(&self->listing);
    self->listing = result;

    self->updating = TRUE;
    ls_row_store_update(self->store, self->listing);
    restore_rows(self);
    self->updating = FALSE;
    if (self->kind->has_children)
        gtk_tree_view_column_set_fixed_width(gtk_tree_view_get_expander_column(self->view),
                                             self->name_width + INDENT * (int)self->listing->depth);
    /* GTK shares out the spare width again only when asked, though a column may have come or grown. */
    gtk_tree_view_columns_autosize(self->view);
    gtk_stack_set_visible_child(GTK_STACK(self),
                                self->listing->top.children ? self->rows : GTK_WIDGET(self->empty));
    g_signal_emit(self, selected_signal, 0);
    g_clear_pointer(&old, ls_row_listing_free);
}

static void show_more(LsRowTable *self, GtkTreePath *stand_in)
{
    g_autoptr(GtkTreePath) path = gtk_tree_path_copy(stand_in);
    /* The cursor goes back to the row before, so that it is next to the new ones. */
    gtk_tree_path_prev(path);
    self->arrangement.chosen = row_at(self, path)->id;
    gtk_tree_path_up(path);
    guint64 id = gtk_tree_path_get_depth(path) ? row_at(self, path)->id : LS_TOP_ID;
    guint length = ls_arrangement_get_length(&self->arrangement, id, LS_FIRST_ROWS);
    ls_arrangement_set_length(&self->arrangement, id, MIN(length + LS_MORE_ROWS, LS_MOST_ROWS));
    request_listing(self);
}

static void cursor_changed(LsRowTable *self)
{
    if (self->updating || !self->listing)
        return;
    g_autoptr(GtkTreePath) path = NULL;
    gtk_tree_view_get_cursor(self->view, &path, NULL);
    const LsRow *row = row_at(self, path);
    if (row && row->left_out)
        show_more(self, path);
    if (!row || !row->item)
        return;
    self->arrangement.chosen = row->id;
    if (row != self->selected) {
        self->selected = row;
        g_signal_emit(self, selected_signal, 0);
    }
}

static void row_expanded(LsRowTable *self, GtkTreeIter *iter)
{
    const LsRow *row = ls_row_store_get(GTK_TREE_MODEL(self->store), iter);
    if (!ls_arrangement_get_length(&self->arrangement, row->id, 0))
        ls_arrangement_set_length(&self->arrangement, row->id, LS_FIRST_ROWS);
    if (!self->updating)
        request_listing(self);
}

static void row_collapsed(LsRowTable *self, GtkTreeIter *iter)
{
    if (self->updating)
        return;
    const LsRow *row = ls_row_store_get(GTK_TREE_MODEL(self->store), iter);
    ls_arrangement_set_length(&self->arrangement, row->id, 0);
}

static void row_activated(LsRowTable *self, GtkTreePath *path)
{
    if (row_at(self, path) == self->selected)
        g_signal_emit(self, activated_signal, 0);
}

/* GTK opens and closes rows with the arrow keys only while Shift is held. */
static gboolean key_pressed(LsRowTable *self, const GdkEventKey *event)
{
    if (!self->kind->has_children || (event->keyval != GDK_KEY_Left && event->keyval != GDK_KEY_Right) ||
        !gtk_widget_is_focus(GTK_WIDGET(self->view)))
        return GDK_EVENT_PROPAGATE;
    g_autoptr(GtkTreePath) path = NULL;
    gtk_tree_view_get_cursor(self->view, &path, NULL);
    if (!path)
        return GDK_EVENT_PROPAGATE;
    if (event->keyval == GDK_KEY_Right)
        gtk_tree_view_expand_row(self->view, path, FALSE);
    else if (!gtk_tree_view_collapse_row(self->view, path) && gtk_tree_path_get_depth(path) > 1 &&
             gtk_tree_path_up(path))
        gtk_tree_view_set_cursor(self->view, path, NULL, FALSE);
    return GDK_EVENT_STOP;
}

static gboolean query_tooltip(LsRowTable *self, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
    g_autoptr(GtkTreePath) path = NULL;
    if (!gtk_tree_view_get_tooltip_context(self->view, &x, &y, keyboard, NULL, &path, NULL))
        return FALSE;
    g_autofree char *text = ls_row_tooltip(row_at(self, path));
    gtk_tooltip_set_text(tooltip, text);
    gtk_tree_view_set_tooltip_row(self->view, tooltip, path);
    return text != NULL;
}

static void sort_by(LsRowTable *self, int column, gboolean descending)
{
    self->arrangement.sort_column = column;
    self->arrangement.descending = descending;
    for (int i = 0; i < (int)self->kind->n_columns; i++)
        g_object_set(gtk_tree_view_get_column(self->view, i), "sort-indicator", i == column, "sort-order",
                     descending ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING, NULL);
    request_listing(self);
}

static void column_clicked(LsRowTable *self, GtkTreeViewColumn *column)
{
    int index = 0;
    while (gtk_tree_view_get_column(self->view, index) != column)
        index++;
    LsColumnKind kind = self->kind->columns[index].kind;
    gboolean again = index == self->arrangement.sort_column;
    sort_by(self, index,
            again ? !self->arrangement.descending : kind != LS_COLUMN_NAME && kind != LS_COLUMN_WORD);
}

static void drop_rows(LsRowTable *self)
{
    self->updating = TRUE;
    self->selected = NULL;
    gtk_tree_store_clear(self->store);
    self->updating = FALSE;
    g_clear_pointer(&self->listing, ls_row_listing_free);
    g_clear_pointer(&self->source, ls_row_source_unref);
}

void ls_row_table_clear(LsRowTable *self)
{
    ls_worker_cancel(self->worker);
    drop_rows(self);
    gtk_stack_set_visible_child(GTK_STACK(self), GTK_WIDGET(self->empty));
    g_signal_emit(self, selected_signal, 0);
}

static void reset(LsRowTable *self)
{
    if (!self->worker)
        return;
    drop_rows(self);
    g_hash_table_remove_all(self->arrangement.lengths);
    ls_row_table_forget_choice(self);
    gtk_stack_set_visible_child(GTK_STACK(self), self->rows);
}

/* The chosen row is listed even if it does not match, which is not what a new search should show. */
static void search_changed(LsRowTable *self, LsState *state)
{
    if (self->kind->matches && *ls_state_get_search(state))
        ls_row_table_forget_choice(self);
}

void ls_row_table_set_up(LsRowTable *self, LsState *state, const LsTableKind *kind, const char *name)
{
    static const LsJob job = {make_listing, show_listing, free_request, (GDestroyNotify)ls_row_listing_free};
    self->kind = kind;
    self->worker = ls_worker_new(state, &job, self);
    g_signal_connect_object(state, "reset", G_CALLBACK(reset), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(state, "search-changed", G_CALLBACK(search_changed), self, G_CONNECT_SWAPPED);
    atk_object_set_name(gtk_widget_get_accessible(GTK_WIDGET(self->view)), name);
    gtk_tree_view_set_show_expanders(self->view, kind->has_children != NULL);

    for (guint i = 0; i < kind->n_columns; i++) {
        GtkTreeViewColumn *column = ls_row_column_new(GTK_WIDGET(self->view), &kind->columns[i], i);
        g_signal_connect_swapped(column, "clicked", G_CALLBACK(column_clicked), self);
        gtk_tree_view_append_column(self->view, column);
        if (kind->columns[i].kind == LS_COLUMN_NAME) {
            gtk_tree_view_set_expander_column(self->view, column);
            self->name_width = gtk_tree_view_column_get_fixed_width(column);
        }
    }
    for (guint i = 0; !self->name_width && i < kind->n_columns; i++)
        gtk_tree_view_column_set_expand(gtk_tree_view_get_column(self->view, (int)i),
                                        kind->columns[i].kind == LS_COLUMN_COST);
    sort_by(self, kind->sort_column, TRUE);
}

void ls_row_table_show(LsRowTable *self, gpointer data)
{
    g_clear_pointer(&self->source, ls_row_source_unref);
    self->source = ls_row_source_new(self->kind, data);
    request_listing(self);
}

LsEmptyState *ls_row_table_get_empty_state(LsRowTable *self)
{
    return self->empty;
}

GtkTreeView *ls_row_table_get_view(LsRowTable *self)
{
    return self->view;
}

const LsRow *ls_row_table_get_selected(LsRowTable *self)
{
    return self->selected;
}

void ls_row_table_choose(LsRowTable *self, guint64 key)
{
    self->arrangement.chosen = ls_row_id(LS_TOP_ID, key);
    self->revealing = TRUE;
    request_listing(self);
}

void ls_row_table_forget_choice(LsRowTable *self)
{
    self->arrangement.chosen = 0;
    self->revealing = FALSE;
}

static void destroy(GtkWidget *widget)
{
    LsRowTable *self = LS_ROW_TABLE(widget);
    g_clear_pointer(&self->worker, ls_worker_free);
    drop_rows(self);
    GTK_WIDGET_CLASS(ls_row_table_parent_class)->destroy(widget);
}

static void finalize(GObject *object)
{
    LsRowTable *self = LS_ROW_TABLE(object);
    g_object_unref(self->store);
    ls_arrangement_clear(&self->arrangement);
    G_OBJECT_CLASS(ls_row_table_parent_class)->finalize(object);
}

static void ls_row_table_class_init(LsRowTableClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    GTK_WIDGET_CLASS(class)->destroy = destroy;
    selected_signal =
        g_signal_new("selected", LS_TYPE_ROW_TABLE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    activated_signal =
        g_signal_new("activated", LS_TYPE_ROW_TABLE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

    LS_TEMPLATE(class, LsRowTable, "widgets/row-table.ui", rows, view, empty);
    LS_TEMPLATE_CALLBACKS(class, cursor_changed, key_pressed, query_tooltip, row_activated, row_collapsed,
                          row_expanded);
}

static void ls_row_table_init(LsRowTable *self)
{
    ls_template_init(self);
    ls_arrangement_init(&self->arrangement, NULL);
    self->store = ls_row_store_new();
    gtk_tree_view_set_model(self->view, GTK_TREE_MODEL(self->store));
}
