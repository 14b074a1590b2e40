#include "window/window-private.h"

#include "actions.h"
#include "config.h"
#include "dialogs/message.h"
#include "dialogs/preferences-dialog.h"
#include "settings.h"
#include "shortcuts.h"
#include "widgets/welcome-page.h"

#include <glib/gi18n.h>

enum { NOTICE_SECONDS = 5 };

G_DEFINE_FINAL_TYPE(LsWindow, ls_window, GTK_TYPE_APPLICATION_WINDOW)

LsApplication *ls_window_get_application(LsWindow *self)
{
    return LS_APPLICATION(gtk_window_get_application(GTK_WINDOW(self)));
}

static gboolean makes_checks(LsWindow *self)
{
    const LsSubject *subject = ls_state_get_subject(self->state);
    return self->launch && !ls_profile_is_sampled(self->launch->profile) &&
           (!subject || subject->snapshot->leak_check);
}

static void update_actions(LsWindow *self)
{
    const LsSubject *subject = ls_state_get_subject(self->state);
    GActionMap *actions = G_ACTION_MAP(self);
    gboolean running = ls_window_is_running(self) && !self->stopping;
    ls_action_enable(actions, "run-again", self->launch && !self->run_when_finished && !self->opening);
    ls_action_enable(actions, "open-previous", self->previous != NULL);
    ls_action_enable(actions, "stop", running);
    ls_action_enable(actions, "check", running && !self->checking && makes_checks(self));
    ls_action_enable(actions, "pause", running);
    ls_action_enable(actions, "reset-counters", running);
    ls_action_enable(actions, "save", subject != NULL);
    ls_action_enable(actions, "compare", subject != NULL);
    ls_action_enable(actions, "processes", subject != NULL);
    ls_action_enable(actions, "terminal", self->launch != NULL);
    ls_action_enable(actions, "search", subject && ls_window_page_has_search(self));
    if (subject && !ls_window_page_has_search(self))
        gtk_search_bar_set_search_mode(self->search_bar, FALSE);
}

static void update_title(LsWindow *self)
{
    const char *path = self->launch ? self->launch->command[0] : self->capture_path;
    g_autofree char *name = path ? g_filename_display_basename(path) : NULL;
    g_autofree char *title = name ? g_strdup_printf("%s – Leakscope", name) : g_strdup("Leakscope");
    gtk_window_set_title(GTK_WINDOW(self), title);
}

void ls_window_update(LsWindow *self)
{
    if (!self->state)
        return;
    const LsSubject *subject = ls_state_get_subject(self->state);
    gboolean occupied = self->launch || self->capture_path;
    ls_window_update_pages(self);
    update_actions(self);
    update_title(self);
    g_object_set(self->run_button, "label", self->launch ? _("Run Again") : _("Run…"), "action-name",
                 self->launch ? "win.run-again" : "win.run", NULL);
    gtk_widget_set_visible(self->check_button, makes_checks(self));
    gtk_stack_set_visible_child_name(self->title, subject ? "pages" : "name");
    gtk_widget_set_visible(GTK_WIDGET(self->terminal), self->launch != NULL);
    gtk_label_set_text(self->waiting_label, self->launch && !self->opening ? _("Starting the program…")
                                                                           : _("Opening the capture…"));
    ls_summary_bar_set_activity(self->summary, self->stopping   ? _("Stopping…")
                                               : self->checking ? _("Checking for leaks…")
                                                                : NULL);
    gtk_stack_set_visible_child_name(self->screens, self->opening || (occupied && !subject) ? "waiting"
                                                    : occupied                              ? "results"
                                                                                            : "welcome");
}

static gboolean hide_notice(gpointer data)
{
    LsWindow *self = data;
    self->notice_timer = 0;
    gtk_revealer_set_reveal_child(self->notice, FALSE);
    return G_SOURCE_REMOVE;
}

void ls_window_notify(LsWindow *self, const char *text)
{
    gtk_label_set_text(self->notice_label, text);
    gtk_revealer_set_reveal_child(self->notice, TRUE);
    g_clear_handle_id(&self->notice_timer, g_source_remove);
    self->notice_timer = g_timeout_add_seconds(NOTICE_SECONDS, hide_notice, self);
}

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
        (ls_window_is_running(self) || ls_window_has_detached(self)) &&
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
        /* A load that is under way holds a reference, and must find nobody listening. */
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

    g_type_ensure(LS_TYPE_SUMMARY_BAR);
    g_type_ensure(LS_TYPE_TERMINAL_PANE);
    g_type_ensure(LS_TYPE_WELCOME_PAGE);
    gtk_widget_class_set_template_from_resource(widget_class, LS_RESOURCES "/window/window.ui");
    gtk_widget_class_bind_template_child(widget_class, LsWindow, run_button);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, check_button);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, title);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, switcher);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, menu_button);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, recent_menu);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, search_bar);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, search_entry);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, screens);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, waiting_label);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, summary);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, pages);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, terminal);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, notice);
    gtk_widget_class_bind_template_child(widget_class, LsWindow, notice_label);
    gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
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
    gtk_widget_init_template(GTK_WIDGET(self));
    self->state = ls_state_new();
    ls_summary_bar_set_state(self->summary, self->state);
    gtk_search_bar_connect_entry(self->search_bar, self->search_entry);
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    ls_window_add_run_actions(self);
    ls_window_add_file_actions(self);
    ls_window_add_pages(self);

    g_signal_connect_swapped(self->state, "changed", G_CALLBACK(ls_window_update), self);
    g_signal_connect_swapped(self->state, "failed", G_CALLBACK(ls_show_error), self);
    g_signal_connect_swapped(ls_settings(), "changed::skip-functions", G_CALLBACK(apply_skip), self);
    apply_skip(self);
    restore_geometry(GTK_WINDOW(self));
    ls_window_update(self);
}

LsWindow *ls_window_new(LsApplication *application)
{
    LsWindow *self = g_object_new(LS_TYPE_WINDOW, "application", application, NULL);
    /* A dialog then holds up its own window only. */
    g_autoptr(GtkWindowGroup) group = gtk_window_group_new();
    gtk_window_group_add_window(group, GTK_WINDOW(self));
    return self;
}
