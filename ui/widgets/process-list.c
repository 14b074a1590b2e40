#include "widgets/process-list.h"

#include "background.h"
#include "launch.h"
#include "snapshot/wording.h"
#include "template.h"

#include <glib/gi18n.h>

enum {
    COLUMN_ID,
    COLUMN_PID,
    COLUMN_COMMAND,
    COLUMN_STATE,
    COLUMN_PEAK,
    COLUMN_PEAK_BYTES,
    COLUMN_LOST,
    COLUMN_LOST_BYTES,
    COLUMN_TOOLTIP
};

/* A build starts thousands of processes, which are listed over several turns of the main loop. */
enum { ROWS_AT_ONCE = 150 };

typedef struct {
    GtkTreeIter iter;
    LsProcessStatus status;
    gboolean is_incomplete; /* its last check */
} Row;

struct _LsProcessList {
    GtkBox parent_instance;
    GtkTreeView *view;
    GtkListStore *store;
    GtkWidget *buttons;

    LsState *state;
    GArray *rows; /* Row, in the order of the statuses */
    gboolean updating;
    guint idle;
};

G_DEFINE_FINAL_TYPE(LsProcessList, ls_process_list, GTK_TYPE_BOX)

static void set_row(LsProcessList *self, Row *row, const LsProcessStatus *status)
{
    g_auto(GStrv) words = ls_state_get_command(self->state, status->id);
    g_autofree char *command = ls_command_title(words);
    g_autofree char *whole = ls_format_command(words);
    g_autofree char *tooltip = g_markup_escape_text(whole, -1);
    g_autofree char *state = ls_format_process_state(status);
    g_autofree char *peak = ls_format_size(status->heap.peak_bytes);
    gboolean has_verdict = status->lost_bytes > 0 || (status->n_checks > 0 && !row->is_incomplete);
    g_autofree char *lost = has_verdict ? ls_format_size(status->lost_bytes) : g_strdup(_("not checked"));
    row->status = *status;
    gtk_list_store_set(self->store, &row->iter, COLUMN_ID, status->id, COLUMN_PID, status->pid,
                       COLUMN_COMMAND, command, COLUMN_STATE, state, COLUMN_PEAK, peak, COLUMN_PEAK_BYTES,
                       status->heap.peak_bytes, COLUMN_LOST, lost, COLUMN_LOST_BYTES, status->lost_bytes,
                       COLUMN_TOOLTIP, tooltip, -1);
}

static gboolean differs(const LsProcessStatus *a, const LsProcessStatus *b)
{
    return a->id != b->id || a->state != b->state || a->status != b->status || a->n_checks != b->n_checks ||
           a->heap.peak_bytes != b->heap.peak_bytes;
}

/* The snapshot may lag behind the statuses, and then the next one corrects the row. */
static gboolean has_incomplete_check(const LsSnapshot *snapshot, guint index, const LsProcessStatus *status)
{
    const LsProcess *process = index < snapshot->processes->len ? snapshot->processes->pdata[index] : NULL;
    const LsCheck *check =
        process && process->status.id == status->id ? ls_process_last_check(process) : NULL;
    return check && !check->complete;
}

static void show_choice(LsProcessList *self, const Row *row)
{
    GtkTreeIter iter = row->iter;
    g_autoptr(GtkTreePath) path = gtk_tree_model_get_path(GTK_TREE_MODEL(self->store), &iter);
    if (gtk_tree_selection_count_selected_rows(gtk_tree_view_get_selection(self->view)) == 0)
        gtk_tree_view_set_cursor(self->view, path, NULL, FALSE);
}

static const LsProcessStatus *selected_status(LsProcessList *self)
{
    GtkTreeIter iter;
    guint id = 0;
    if (gtk_tree_selection_get_selected(gtk_tree_view_get_selection(self->view), NULL, &iter))
        gtk_tree_model_get(GTK_TREE_MODEL(self->store), &iter, COLUMN_ID, &id, -1);
    for (guint i = 0; id > 0 && i < self->rows->len; i++) {
        if (g_array_index(self->rows, Row, i).status.id == id)
            return &g_array_index(self->rows, Row, i).status;
    }
    return NULL;
}

static void update_buttons(LsProcessList *self)
{
    const LsProcessStatus *status = selected_status(self);
    gtk_widget_set_visible(self->buttons, ls_state_get_session(self->state) != NULL);
    gtk_widget_set_sensitive(self->buttons, status && status->state == LS_PROCESS_RUNNING);
}

static gboolean update_some_rows(gpointer data)
{
    LsProcessList *self = data;
    const LsAnalysis *analysis = ls_state_get_analysis(self->state);
    g_autoptr(GArray) statuses = ls_state_get_statuses(self->state);
    guint changed = 0;

    self->updating = TRUE;
    /* A child's entry for the time between fork and exec is removed from the run. */
    while (self->rows->len > statuses->len) {
        gtk_list_store_remove(self->store, &g_array_index(self->rows, Row, self->rows->len - 1).iter);
        g_array_set_size(self->rows, self->rows->len - 1);
    }
    for (guint i = 0; analysis && i < statuses->len && changed < ROWS_AT_ONCE; i++) {
        const LsProcessStatus *status = &g_array_index(statuses, LsProcessStatus, i);
        if (i == self->rows->len) {
            g_array_set_size(self->rows, i + 1);
            gtk_list_store_append(self->store, &g_array_index(self->rows, Row, i).iter);
        }
        Row *row = &g_array_index(self->rows, Row, i);
        gboolean is_incomplete = has_incomplete_check(analysis->snapshot, i, status);
        if (differs(&row->status, status) || row->is_incomplete != is_incomplete) {
            row->is_incomplete = is_incomplete;
            set_row(self, row, status);
            changed++;
        }
        if (status->id == analysis->process->status.id)
            show_choice(self, row);
    }
    self->updating = FALSE;
    update_buttons(self);
    if (changed == ROWS_AT_ONCE)
        return G_SOURCE_CONTINUE;
    self->idle = 0;
    return G_SOURCE_REMOVE;
}

static void refresh(gpointer data)
{
    LsProcessList *self = data;
    if (!self->idle)
        self->idle = g_idle_add(update_some_rows, self);
}

/* Another process of the same run leaves the list as it is. */
static void on_reset(LsProcessList *self)
{
    if (ls_state_get_analysis(self->state))
        return;
    self->updating = TRUE;
    g_array_set_size(self->rows, 0);
    gtk_list_store_clear(self->store);
    self->updating = FALSE;
}

static void on_map(LsProcessList *self)
{
    gtk_tree_selection_unselect_all(gtk_tree_view_get_selection(self->view));
    refresh(self);
}

static void on_selection_changed(LsProcessList *self)
{
    const LsProcessStatus *status = self->state && !self->updating ? selected_status(self) : NULL;
    if (status) {
        ls_state_choose_process(self->state, status->id);
        update_buttons(self);
    }
}

static void on_row_activated(GtkWidget *self)
{
    gtk_popover_popdown(GTK_POPOVER(gtk_widget_get_parent(self)));
}

typedef struct {
    LsSession *session;
    guint32 process_id;
    void (*call_session)(LsSession *session, guint32 process_id);
} SessionCall;

static void call_session(gpointer data)
{
    const SessionCall *call = data;
    call->call_session(call->session, call->process_id);
}

static void free_call(gpointer data)
{
    SessionCall *call = data;
    g_object_unref(call->session);
    g_free(call);
}

static void give_order(LsProcessList *self, void (*function)(LsSession *session, guint32 process_id))
{
    SessionCall *call = g_new(SessionCall, 1);
    *call =
        (SessionCall){g_object_ref(ls_state_get_session(self->state)), selected_status(self)->id, function};
    ls_in_background(call_session, free_call, call);
}

static void stop_process(LsProcessList *self)
{
    give_order(self, ls_session_stop);
}

static void detach_process(LsProcessList *self)
{
    give_order(self, ls_session_detach);
}

void ls_process_list_set_state(LsProcessList *self, LsState *state)
{
    self->state = g_object_ref(state);
    g_signal_connect_object(state, "reset", G_CALLBACK(on_reset), self, G_CONNECT_SWAPPED);
    ls_state_watch(state, GTK_WIDGET(self), refresh);
}

static void destroy(GtkWidget *widget)
{
    LsProcessList *self = LS_PROCESS_LIST(widget);
    g_clear_handle_id(&self->idle, g_source_remove);
    g_clear_object(&self->state);
    g_clear_pointer(&self->rows, g_array_unref);
    GTK_WIDGET_CLASS(ls_process_list_parent_class)->destroy(widget);
}

static void ls_process_list_class_init(LsProcessListClass *class)
{
    GTK_WIDGET_CLASS(class)->destroy = destroy;
    LS_TEMPLATE(class, LsProcessList, "widgets/process-list.ui", view, store, buttons);
    LS_TEMPLATE_CALLBACKS(class, on_map, on_selection_changed, on_row_activated, stop_process,
                          detach_process);
}

static void ls_process_list_init(LsProcessList *self)
{
    self->rows = g_array_new(FALSE, TRUE, sizeof(Row));
    ls_template_init(self);
}
