#include "window/window-private.h"

#include "dialogs/message.h"
#include "dialogs/preferences-dialog.h"
#include "settings.h"
#include "shortcuts.h"
#include "template.h"

#include <glib/gi18n.h>

G_DEFINE_FINAL_TYPE(LsWindow, ls_window, GTK_TYPE_APPLICATION_WINDOW)

static void show_notice(GSimpleAction *action, GVariant *text, gpointer self)
{
    ls_window_notify(self, g_variant_get_string(text, NULL));
}

static void show_search(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    LsWindow *self = data;
    gboolean leaving = gtk_widget_is_focus(GTK_WIDGET(self->search_entry));
    gtk_search_bar_set_search_mode(self->search_bar, !leaving);
    if (!leaving)
        gtk_widget_grab_focus(GTK_WIDGET(self->search_entry));
}

static void on_search_changed(LsWindow *self)
{
    if (self->state)
        ls_state_set_search(self->state, gtk_entry_get_text(self->search_entry));
}

static void toggle_terminal(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ls_terminal_pane_toggle(LS_WINDOW(self)->terminal);
}

static void show_processes(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ls_summary_bar_show_processes(LS_WINDOW(self)->summary);
}

static void show_menu(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    gtk_button_clicked(GTK_BUTTON(LS_WINDOW(self)->menu_button));
}

static void show_preferences(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ls_preferences_dialog_show(self);
}

static void add_source_folder(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ls_preferences_ask_for_source_folder(self);
}

static void show_shortcuts(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ls_shortcuts_show(self);
}

static void close_window(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    gtk_window_close(self);
}

static void apply_skip(LsWindow *self)
{
    g_auto(GStrv) skip = g_settings_get_strv(ls_settings(), "skip-functions");
    ls_state_set_skip(self->state, (const char *const *)skip);
}

/* GTK tries shortcuts before the focus, but Ctrl+R and its like mean something to the program. */
static gboolean key_press_event(GtkWidget *widget, GdkEventKey *event)
{
    LsWindow *self = LS_WINDOW(widget);
    if (ls_terminal_pane_wants_key(self->terminal, event) &&
        (ls_window_is_running(self) || ls_window_is_rerunning(self) || ls_window_has_detached(self)) &&
        gtk_window_propagate_key_event(GTK_WINDOW(widget), event))
        return GDK_EVENT_STOP;
    return GTK_WIDGET_CLASS(ls_window_parent_class)->key_press_event(widget, event);
}

static void restore_geometry(GtkWindow *window)
{
    int width = 0;
    int height = 0;
    g_settings_get(ls_settings(), "window-size", "(ii)", &width, &height);
    gtk_window_set_default_size(window, MAX(width, 1), MAX(height, 1));
    if (g_settings_get_boolean(ls_settings(), "window-maximized"))
        gtk_window_maximize(window);
}

static void close_now(LsWindow *self)
{
    int width = 0;
    int height = 0;
    gboolean maximized = gtk_window_is_maximized(GTK_WINDOW(self));
    gtk_window_get_size(GTK_WINDOW(self), &width, &height);
    g_settings_set_boolean(ls_settings(), "window-maximized", maximized);
    if (!maximized)
        g_settings_set(ls_settings(), "window-size", "(ii)", width, height);
    gtk_widget_destroy(GTK_WIDGET(self));
}

static gboolean delete_event(GtkWidget *widget, GdkEventAny *event)
{
    ls_window_confirm_loss(LS_WINDOW(widget), _("Save the results before closing?"),
                           _("Close _Without Saving"), close_now);
    return GDK_EVENT_STOP;
}

static void destroy(GtkWidget *widget)
{
    LsWindow *self = LS_WINDOW(widget);
    if (self->state) {
        ls_window_end_session(self);
        g_signal_handlers_disconnect_by_data(ls_settings(), self);
        /* A load that is under way holds a reference, so the handlers are disconnected now. */
        g_object_run_dispose(G_OBJECT(self->state));
        g_clear_object(&self->state);
    }
    g_clear_pointer(&self->launch, ls_launch_unref);
    g_clear_pointer(&self->capture_path, g_free);
    g_clear_pointer(&self->previous, ls_snapshot_unref);
    g_clear_handle_id(&self->notice_timer, g_source_remove);
    GTK_WIDGET_CLASS(ls_window_parent_class)->destroy(widget);
}

static void ls_window_class_init(LsWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->key_press_event = key_press_event;
    widget_class->delete_event = delete_event;
    widget_class->destroy = destroy;

    LS_TEMPLATE(class, LsWindow, "window/window.ui", run_button, stop_button, check_button, title, switcher,
                menu_button, recent_menu, search_bar, search_entry, screens, waiting_label, summary,
                explaining_bar, explaining_label, explaining_button, downloading_bar, downloading_label,
                pages, terminal, notice, notice_label);
    LS_TEMPLATE_CALLBACKS(class, on_search_changed);
}

static void ls_window_init(LsWindow *self)
{
    static const GActionEntry actions[] = {
        {"search", show_search},
        {"terminal", toggle_terminal},
        {"processes", show_processes},
        {"menu", show_menu},
        {"notify", show_notice, "s"},
        {"preferences", show_preferences},
        {"add-source-folder", add_source_folder},
        {"shortcuts", show_shortcuts},
        {"close", close_window},
    };
    ls_template_init(self);
    /* A dialog then blocks only its own window. */
    g_autoptr(GtkWindowGroup) group = gtk_window_group_new();
    gtk_window_group_add_window(group, GTK_WINDOW(self));
    self->state = ls_state_new();
    ls_summary_bar_set_state(self->summary, self->state);
    gtk_search_bar_connect_entry(self->search_bar, self->search_entry);
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    ls_window_add_run_actions(self);
    ls_window_add_explain_actions(self);
    ls_window_add_symbol_actions(self);
    ls_window_add_file_actions(self);
    ls_window_add_pages(self);

    g_signal_connect_swapped(self->pages, "notify::visible-child", G_CALLBACK(ls_window_update), self);
    g_signal_connect_swapped(self->state, "changed", G_CALLBACK(ls_window_update), self);
    g_signal_connect_swapped(self->state, "failed", G_CALLBACK(ls_show_error), self);
    g_signal_connect_swapped(ls_settings(), "changed::skip-functions", G_CALLBACK(apply_skip), self);
    apply_skip(self);
    restore_geometry(GTK_WINDOW(self));
    ls_window_update(self);
}

LsWindow *ls_window_new(LsApplication *application)
{
    return g_object_new(LS_TYPE_WINDOW, "application", application, NULL);
}
