#include "dialogs/attach-dialog.h"

#include "background.h"
#include "launch.h"
#include "process/user-processes.h"
#include "snapshot/wording.h"
#include "template.h"

#include <glib/gi18n.h>

enum { COLUMN_PID, COLUMN_COMMAND, COLUMN_SIZE, COLUMN_TOOLTIP };

struct _LsAttachDialog {
    GtkDialog parent_instance;
    GtkEntry *search;
    GtkStack *screens;
    GtkTreeView *view;
    GtkListStore *store;

    LsProcessChosen chosen; /* NULL once it is destroyed */
    GArray *processes;      /* LsUserProcess; NULL until they are listed */
};

G_DEFINE_FINAL_TYPE(LsAttachDialog, ls_attach_dialog, GTK_TYPE_DIALOG)

/* 0 if there is none. */
static int selected_pid(LsAttachDialog *self)
{
    GtkTreeIter iter;
    int pid = 0;
    if (gtk_tree_selection_get_selected(gtk_tree_view_get_selection(self->view), NULL, &iter))
        gtk_tree_model_get(GTK_TREE_MODEL(self->store), &iter, COLUMN_PID, &pid, -1);
    return pid;
}

static void update_button(LsAttachDialog *self)
{
    if (self->chosen)
        gtk_dialog_set_response_sensitive(GTK_DIALOG(self), GTK_RESPONSE_ACCEPT, selected_pid(self) != 0);
}

/* Each word must be in the command, or be the start of the process id. */
static gboolean matches(const LsUserProcess *process, const char *command, char **words)
{
    g_autofree char *folded = g_utf8_casefold(command, -1), *pid = g_strdup_printf("%d", process->pid);
    for (; *words; words++) {
        if (!strstr(folded, *words) && !g_str_has_prefix(pid, *words))
            return FALSE;
    }
    return TRUE;
}

static void fill(LsAttachDialog *self)
{
    if (!self->processes || !self->chosen)
        return;
    g_autofree char *search = g_utf8_casefold(gtk_entry_get_text(self->search), -1);
    g_auto(GStrv) words = g_strsplit(search, " ", -1);
    gtk_list_store_clear(self->store);
    for (guint i = 0; i < self->processes->len; i++) {
        const LsUserProcess *process = &g_array_index(self->processes, LsUserProcess, i);
        g_autofree char *command = ls_format_command(process->command);
        if (!matches(process, command, words))
            continue;
        g_autofree char *title = ls_command_title(process->command),
                        *tooltip = g_markup_escape_text(command, -1);
        g_autofree char *size = ls_format_size(process->resident_bytes);
        gtk_list_store_insert_with_values(self->store, NULL, -1, COLUMN_PID, process->pid, COLUMN_COMMAND,
                                          title, COLUMN_SIZE, size, COLUMN_TOOLTIP, tooltip, -1);
    }
    GtkTreeIter first;
    gboolean has_rows = gtk_tree_model_get_iter_first(GTK_TREE_MODEL(self->store), &first);
    gtk_stack_set_visible_child_name(self->screens, has_rows ? "list" : "none");
    /* With nothing typed, a stray Enter must not attach to the largest process. */
    if (has_rows && *g_strstrip(search))
        gtk_tree_selection_select_iter(gtk_tree_view_get_selection(self->view), &first);
}

static void on_response(LsAttachDialog *self, int response)
{
    GtkWindow *parent = gtk_window_get_transient_for(GTK_WINDOW(self));
    LsProcessChosen chosen = self->chosen;
    int pid = response == GTK_RESPONSE_ACCEPT ? selected_pid(self) : 0;
    gtk_widget_destroy(GTK_WIDGET(self));
    if (pid)
        chosen(parent, pid);
}

static void accept_row(GtkDialog *self)
{
    gtk_dialog_response(self, GTK_RESPONSE_ACCEPT);
}

static void cancel(GtkDialog *self)
{
    gtk_dialog_response(self, GTK_RESPONSE_CANCEL);
}

typedef struct {
    LsAttachDialog *dialog;
    GArray *processes;
} Listing;

static void list_processes(gpointer data)
{
    ((Listing *)data)->processes = ls_list_user_processes();
}

static void on_listed(gpointer data)
{
    g_autofree Listing *listing = data;
    g_autoptr(LsAttachDialog) self = listing->dialog;
    self->processes = listing->processes;
    fill(self);
}

static void destroy(GtkWidget *widget)
{
    LS_ATTACH_DIALOG(widget)->chosen = NULL;
    GTK_WIDGET_CLASS(ls_attach_dialog_parent_class)->destroy(widget);
}

static void finalize(GObject *object)
{
    g_clear_pointer(&LS_ATTACH_DIALOG(object)->processes, g_array_unref);
    G_OBJECT_CLASS(ls_attach_dialog_parent_class)->finalize(object);
}

static void ls_attach_dialog_class_init(LsAttachDialogClass *class)
{
    GTK_WIDGET_CLASS(class)->destroy = destroy;
    G_OBJECT_CLASS(class)->finalize = finalize;
    LS_TEMPLATE(class, LsAttachDialog, "dialogs/attach-dialog.ui", search, screens, view, store);
    LS_TEMPLATE_CALLBACKS(class, on_response, fill, update_button, accept_row, cancel);
}

static void ls_attach_dialog_init(LsAttachDialog *self)
{
    ls_template_init(self);
}

void ls_attach_dialog_show(GtkWindow *parent, LsProcessChosen chosen)
{
    LsAttachDialog *self =
        g_object_new(LS_TYPE_ATTACH_DIALOG, "transient-for", parent, "use-header-bar", TRUE, NULL);
    self->chosen = chosen;
    gtk_dialog_add_buttons(GTK_DIALOG(self), _("_Cancel"), GTK_RESPONSE_CANCEL, _("_Attach"),
                           GTK_RESPONSE_ACCEPT, NULL);
    gtk_dialog_set_default_response(GTK_DIALOG(self), GTK_RESPONSE_ACCEPT);
    update_button(self);
    ls_in_background(list_processes, on_listed, g_memdup2(&(Listing){g_object_ref(self)}, sizeof(Listing)));
    gtk_widget_show(GTK_WIDGET(self));
}
