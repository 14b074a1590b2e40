#include "window/window-private.h"

#include "background.h"
#include "dialogs/file-dialogs.h"
#include "dialogs/message.h"
#include "process/core-file.h"
#include "record/unrecorded.h"
#include "settings.h"
#include "snapshot/capture.h"
#include "snapshot/explained.h"

#include <glib/gi18n.h>

typedef struct {
    LsWindow *window;
    char *path;
    LsSnapshot *snapshot;
    GError *error;
    gboolean is_core;
    LsSession *session; /* to take the snapshot from */

    /* only when saving */
    char **skip;
    GPtrArray *inquiries;
    LsRenamer *renamer;
    int format;
    LsWindowFunc proceed;
} FileTask;

static FileTask *new_task(LsWindow *self, const char *path)
{
    FileTask *task = g_new0(FileTask, 1);
    task->window = g_object_ref(self);
    task->path = g_strdup(path);
    task->inquiries = ls_state_ref_inquiries(self->state);
    task->renamer = ls_state_ref_renamer(self->state);
    return task;
}

static void free_task(FileTask *task)
{
    g_object_unref(task->window);
    g_free(task->path);
    g_clear_pointer(&task->snapshot, ls_snapshot_unref);
    g_clear_error(&task->error);
    g_clear_object(&task->session);
    g_strfreev(task->skip);
    g_ptr_array_unref(task->inquiries);
    g_clear_pointer(&task->renamer, ls_renamer_unref);
    g_free(task);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileTask, free_task)

gboolean ls_path_is_capture(const char *path)
{
    return g_str_has_suffix(path, LS_CAPTURE_EXTENSION) || ls_capture_recognize(path) ||
           ls_core_file_recognize(path);
}

static gboolean has_something_to_lose(LsWindow *self)
{
    return ls_window_is_rerunning(self) ||
           ((self->launch || self->has_rerun) && (!self->saved || ls_window_has_detached(self)));
}

static LsWindow *open_window(LsWindow *self)
{
    LsWindow *other = g_object_new(G_OBJECT_TYPE(self), "application", ls_window_get_application(self), NULL);
    gtk_window_present(GTK_WINDOW(other));
    return other;
}

LsWindow *ls_window_find_free(LsWindow *self)
{
    return self->opening || has_something_to_lose(self) ? open_window(self) : self;
}

static void load(gpointer data)
{
    FileTask *task = data;
    task->is_core = ls_core_file_recognize(task->path);
    task->snapshot = task->is_core ? ls_check_core(task->path, NULL, &task->error)
                                   : ls_capture_load(task->path, &task->error);
}

static void show_snapshot(LsWindow *self, LsSnapshot *snapshot, const char *path)
{
    ls_window_end_session(self);
    g_clear_pointer(&self->launch, ls_launch_unref);
    g_free(self->capture_path);
    self->capture_path = g_strdup(path);
    self->page_chosen = FALSE;
    ls_state_show_capture(self->state, snapshot);
}

static void on_loaded(gpointer data)
{
    g_autoptr(FileTask) task = data;
    LsWindow *self = task->window;
    if (!self->state)
        return;
    self->opening = FALSE;
    if (task->snapshot)
        show_snapshot(self, task->snapshot, task->path);
    else
        ls_show_error(GTK_WIDGET(self),
                      task->is_core ? _("Could not open the core file") : _("Could not open the capture"),
                      task->error->message);
    ls_window_update(self);
}

void ls_window_open_capture(LsWindow *self, const char *path)
{
    LsWindow *window = ls_window_find_free(self);
    window->opening = TRUE;
    ls_in_background(load, on_loaded, new_task(window, path));
    ls_window_update(window);
}

static void on_capture_chosen(GtkWindow *self, const char *path, gpointer unused)
{
    ls_window_open_capture((LsWindow *)self, path);
}

static void open_capture(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ls_ask_for_capture(self, on_capture_chosen, NULL);
}

static void take_snapshot(gpointer data)
{
    FileTask *task = data;
    g_autoptr(LsSession) session = g_steal_pointer(&task->session);
    task->snapshot =
        ls_snapshot_rename(ls_add_answers(ls_session_snapshot(session), task->inquiries), task->renamer);
}

static void on_kept(gpointer data)
{
    g_autoptr(FileTask) task = data;
    LsWindow *self = task->window;
    if (!self->state)
        return;
    if (!self->previous)
        ls_window_notify(self, _("The previous run is kept in the menu beside Run Again."));
    g_clear_pointer(&self->previous, ls_snapshot_unref);
    self->previous = g_steal_pointer(&task->snapshot);
    ls_window_update(self);
}

void ls_window_keep_run(LsWindow *self)
{
    LsSession *session = ls_state_get_session(self->state);
    if (!session)
        return;
    FileTask *task = new_task(self, NULL);
    task->session = g_object_ref(session);
    ls_in_background(take_snapshot, on_kept, task);
}

static void open_previous(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    LsWindow *self = data;
    LsWindow *other = open_window(self);
    show_snapshot(other, self->previous, _("Previous Run"));
    ls_window_update(other);
}

/* The shown snapshot may be some seconds old, so a run gives a new one. */
static void write_file(gpointer data)
{
    FileTask *task = data;
    if (task->session) {
        g_autoptr(LsSnapshot) latest = ls_snapshot_rename(
            ls_add_answers(ls_session_snapshot(task->session), task->inquiries), task->renamer);
        task->snapshot = ls_snapshot_with_skip(latest, (const char *const *)task->skip);
    }
    if (task->format == LS_SAVE_CAPTURE)
        ls_capture_save(task->snapshot, task->path, &task->error);
    else
        ls_report_save(task->snapshot, task->format, task->path, &task->error);
}

static void on_written(gpointer data)
{
    g_autoptr(FileTask) task = data;
    LsWindow *self = task->window;
    if (!self->state) {
        if (task->error)
            g_printerr("%s\n", task->error->message);
        return;
    }
    if (task->error) {
        gtk_revealer_set_reveal_child(self->notice, FALSE);
        ls_show_error(GTK_WIDGET(self), _("Could not save"), task->error->message);
        return;
    }
    g_autofree char *name = g_filename_display_basename(task->path);
    g_autofree char *text = g_strdup_printf(_("Saved “%s”."), name);
    ls_window_notify(self, text);
    if (task->session != ls_state_get_session(self->state))
        return;
    self->saved = task->snapshot->finished;
    if (task->proceed)
        task->proceed(self);
}

static void on_target_chosen(GtkWindow *window, const char *path, int format, gpointer proceed)
{
    LsWindow *self = (LsWindow *)window;
    FileTask *task = new_task(self, path);
    task->format = format;
    task->proceed = proceed;
    task->skip = g_settings_get_strv(ls_settings(), "skip-functions");
    if (!g_set_object(&task->session, ls_state_get_session(self->state)))
        task->snapshot = ls_snapshot_ref(ls_state_get_analysis(self->state)->snapshot);
    ls_window_notify(self, _("Saving…"));
    ls_in_background(write_file, on_written, task);
}

static void ask_to_save(LsWindow *self, LsWindowFunc proceed)
{
    g_autofree char *stem =
        g_filename_display_basename(self->launch ? self->launch->command[0] : self->capture_path);
    ls_ask_where_to_save(GTK_WINDOW(self), stem, self->launch ? LS_SAVE_CAPTURE : LS_FORMAT_HTML,
                         on_target_chosen, proceed);
}

static void save(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ask_to_save(self, NULL);
}

static void on_loss_answered(GtkWindow *dialog, int response, LsWindowFunc proceed)
{
    LsWindow *self = (LsWindow *)gtk_window_get_transient_for(dialog);
    if (response == GTK_RESPONSE_ACCEPT)
        ask_to_save(self, proceed);
    else if (response == GTK_RESPONSE_REJECT)
        proceed(self);
}

void ls_window_confirm_loss(LsWindow *self, const char *title, const char *discard_label,
                            LsWindowFunc proceed)
{
    if (!has_something_to_lose(self)) {
        proceed(self);
        return;
    }
    const char *message = _("A saved capture can be opened again later, even without the program.");
    if (ls_window_has_detached(self))
        message = _("A detached process still runs in this window’s terminal, and will lose it.");
    else if (ls_window_is_running(self))
        message = ls_window_is_attached(self) ? _("The process will run on, unrecorded.")
                                              : _("The program is still running, and will be stopped.");
    GtkDialog *dialog = ls_message_new(GTK_WIDGET(self), GTK_MESSAGE_WARNING, title, message);
    GtkWidget *discard = gtk_dialog_add_button(dialog, discard_label, GTK_RESPONSE_REJECT);
    gtk_style_context_add_class(gtk_widget_get_style_context(discard), GTK_STYLE_CLASS_DESTRUCTIVE_ACTION);
    gtk_dialog_add_buttons(dialog, _("_Cancel"), GTK_RESPONSE_CANCEL, _("_Save…"), GTK_RESPONSE_ACCEPT, NULL);
    gtk_dialog_set_default_response(dialog, GTK_RESPONSE_ACCEPT);
    g_signal_connect(dialog, "response", G_CALLBACK(on_loss_answered), proceed);
    gtk_widget_show(GTK_WIDGET(dialog));
}

void ls_window_add_file_actions(LsWindow *self)
{
    static const GActionEntry actions[] = {
        {"open", open_capture}, {"open-previous", open_previous}, {"save", save}};
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
}
