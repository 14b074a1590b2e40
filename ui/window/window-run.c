#include "window/window-private.h"

#include "background.h"
#include "dialogs/attach-dialog.h"
#include "dialogs/message.h"
#include "dialogs/run-dialog.h"
#include "settings.h"

#include <glib/gi18n.h>

/* A replaced run can be brought back until the next one is replaced, so only a long one is worth a question.
 */
enum { CHEAP_RUN_SECONDS = 60 };

typedef struct {
    LsWindow *window;
    LsSession *session;
    GError *error;
} SessionCall;

static SessionCall *new_call(LsWindow *self)
{
    SessionCall *call = g_new(SessionCall, 1);
    *call = (SessionCall){g_object_ref(self), g_object_ref(ls_state_get_session(self->state))};
    return call;
}

static void free_call(gpointer data)
{
    SessionCall *call = data;
    g_object_unref(call->window);
    g_clear_object(&call->session);
    g_clear_error(&call->error);
    g_free(call);
}

static void start(LsWindow *self, LsLaunch *launch);

static void on_finished(LsWindow *self)
{
    gboolean again = self->run_when_finished;
    self->stopping = self->run_when_finished = FALSE;
    if (again)
        start(self, self->launch);
    ls_window_update(self);
}

static void show_session(LsWindow *self, LsLaunch *launch, LsSession *session)
{
    ls_window_keep_run(self);
    ls_window_end_session(self);
    g_autoptr(LsLaunch) old = g_steal_pointer(&self->launch);
    self->page_chosen &= old && old->profile == launch->profile;
    self->launch = ls_launch_ref(launch);
    g_clear_pointer(&self->capture_path, g_free);
    g_signal_connect_swapped(session, "finished", G_CALLBACK(on_finished), self);
    ls_state_show_session(self->state, session);
}

typedef struct {
    SessionCall call;
    LsApplication *application;
    LsLaunch *launch;
} Attaching;

static void attach_session(gpointer data)
{
    Attaching *attaching = data;
    attaching->call.session =
        ls_application_start(attaching->application, attaching->launch, NULL, -1, &attaching->call.error);
}

static void on_attached(gpointer data)
{
    Attaching *attaching = data;
    SessionCall *call = &attaching->call;
    LsWindow *self = call->window;
    self->opening = self->attaching = FALSE;
    if (self->state && call->session)
        show_session(self, attaching->launch, call->session);
    else if (self->state)
        ls_show_error(GTK_WIDGET(self), _("Could not attach to the process"), call->error->message);
    ls_window_update(self);
    ls_launch_unref(attaching->launch);
    free_call(call);
}

static void start(LsWindow *self, LsLaunch *launch)
{
    if (launch->pid) {
        Attaching attaching = {{g_object_ref(self)}, ls_window_get_application(self), ls_launch_ref(launch)};
        self->opening = self->attaching = TRUE;
        ls_in_background(attach_session, on_attached, g_memdup2(&attaching, sizeof attaching));
        ls_window_update(self);
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(LsTerminal) terminal = ls_terminal_open(self->terminal, &error);
    g_autoptr(LsSession) session = terminal ? ls_application_start(ls_window_get_application(self), launch,
                                                                   NULL, terminal->slave_fd, &error)
                                            : NULL;
    if (!session) {
        ls_show_error(GTK_WIDGET(self), _("Could not run the program"), error->message);
        return;
    }
    show_session(self, launch, session);
    ls_terminal_pane_attach(self->terminal, g_steal_pointer(&terminal));
    ls_launch_remember(launch);
    ls_window_update(self);
}

static gboolean is_cheap_to_repeat(LsWindow *self)
{
    g_autoptr(GArray) statuses = ls_state_get_statuses(self->state);
    for (guint i = 0; i < statuses->len; i++) {
        if (g_array_index(statuses, LsProcessStatus, i).end_time > CHEAP_RUN_SECONDS)
            return FALSE;
    }
    return !ls_window_has_detached(self) && !ls_window_is_attached(self);
}

void ls_window_run(LsWindow *self, LsLaunch *launch)
{
    gboolean repeats = self->launch && g_str_equal(self->launch->command[0], launch->command[0]) &&
                       !self->opening && !ls_window_is_running(self) && is_cheap_to_repeat(self);
    start(repeats ? self : ls_window_find_free(self), launch);
}

static void on_launch_chosen(GtkWindow *self, LsLaunch *launch)
{
    ls_window_run((LsWindow *)self, launch);
}

/* Shows the Run dialog, filled in with `program` if that is not NULL. */
static void ask_to_run(LsWindow *self, const char *program)
{
    char *command[] = {(char *)program, NULL};
    g_autoptr(LsLaunch) launch = self->launch && !self->launch->pid && !program
                                     ? ls_launch_ref(self->launch)
                                     : ls_application_new_launch(ls_window_get_application(self), command);
    ls_run_dialog_show(GTK_WINDOW(self), launch, on_launch_chosen);
}

/* A dropped program is only filled into the Run dialog. */
static void on_drop(LsWindow *self, GdkDragContext *context, int x, int y, GtkSelectionData *selection)
{
    g_auto(GStrv) uris = gtk_selection_data_get_uris(selection);
    if (!uris || !uris[0])
        return;
    g_autoptr(GFile) file = g_file_new_for_uri(uris[0]);
    const char *path = g_file_peek_path(file);
    if (!path)
        ls_show_error(GTK_WIDGET(self), _("Could not open the file"), _("Copy it to this computer first."));
    else if (ls_path_is_capture(path))
        ls_window_open_capture(self, path);
    else
        ask_to_run(self, path);
}

static void run(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ask_to_run(self, NULL);
}

static void on_process_chosen(GtkWindow *window, int pid)
{
    g_autoptr(LsLaunch) launch =
        ls_application_new_attaching(ls_window_get_application((LsWindow *)window), pid);
    start(ls_window_find_free((LsWindow *)window), launch);
}

static void attach(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ls_attach_dialog_show(self, on_process_chosen);
}

static void run_recent(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    g_autoptr(GPtrArray) recent = ls_launch_list_recent();
    guint index = g_variant_get_uint32(parameter);
    if (index < recent->len)
        ls_window_run(self, g_ptr_array_index(recent, index));
}

static void stop(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    LsWindow *self = data;
    if (!self->stopping)
        ls_stop_in_background(g_object_ref(ls_state_get_session(self->state)));
    self->stopping = TRUE;
    ls_window_update(self);
}

/* The old run ends first, since it may hold a port or a lock that the new one needs. */
static void restart(LsWindow *self)
{
    self->run_when_finished = ls_window_is_running(self);
    if (self->run_when_finished)
        stop(NULL, NULL, self);
    else
        start(self, self->launch);
}

static void run_again(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    if (is_cheap_to_repeat(self))
        restart(self);
    else if (ls_window_is_attached(self))
        ls_window_confirm_loss(self, _("Save the results before attaching again?"),
                               _("Attach _Without Saving"), restart);
    else
        ls_window_confirm_loss(self, _("Save the results before running again?"), _("Run _Without Saving"),
                               restart);
}

static void check_session(gpointer data)
{
    SessionCall *call = data;
    ls_session_check(call->session, LS_ALL_PROCESSES, TRUE, &call->error);
}

static void on_checked(gpointer data)
{
    SessionCall *call = data;
    LsWindow *self = call->window;
    if (self->state && call->session == ls_state_get_session(self->state)) {
        self->checking = FALSE;
        ls_window_update(self);
        /* A program that has ended meanwhile got its check at exit. */
        if (call->error && ls_window_is_running(self) && !self->stopping)
            ls_show_error(GTK_WIDGET(self), _("Could not check for leaks"), call->error->message);
    }
    free_call(call);
}

static void check(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    LsWindow *self = data;
    self->checking = TRUE;
    /* The Growth page shows the result of a check too. */
    if (g_strcmp0(gtk_stack_get_visible_child_name(self->pages), "growth") != 0)
        gtk_stack_set_visible_child_name(self->pages, "leaks");
    ls_in_background(check_session, on_checked, new_call(self));
    ls_window_update(self);
}

static void set_paused(GSimpleAction *action, GVariant *paused, gpointer self)
{
    ls_session_set_paused(ls_state_get_session(((LsWindow *)self)->state), g_variant_get_boolean(paused));
    g_simple_action_set_state(action, paused);
}

static void reset_session(gpointer data)
{
    ls_session_reset_counters(((SessionCall *)data)->session);
}

static void on_reset(gpointer data)
{
    SessionCall *call = data;
    LsWindow *self = call->window;
    if (self->state && call->session == ls_state_get_session(self->state)) {
        ls_state_refresh(self->state);
        ls_window_notify(self, _("The counters and the peak start again from here."));
    }
    free_call(call);
}

static void reset_counters(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ls_in_background(reset_session, on_reset, new_call(self));
}

static void fill_recent_menu(LsWindow *self)
{
    enum { LONGEST_LABEL = 60 };
    g_autoptr(GPtrArray) recent = ls_launch_list_recent();
    g_menu_remove_all(self->recent_menu);
    for (guint i = 0; i < recent->len; i++) {
        const LsLaunch *launch = g_ptr_array_index(recent, i);
        g_autofree char *title = ls_command_title(launch->command);
        g_autoptr(GString) label = g_string_new(title);
        if (g_utf8_strlen(title, -1) > LONGEST_LABEL)
            g_string_append(g_string_truncate(label, g_utf8_offset_to_pointer(title, LONGEST_LABEL) - title),
                            "…");
        g_string_replace(label, "_", "__", 0);
        g_autofree char *action = g_strdup_printf("win.run-recent(uint32 %u)", i);
        g_menu_append(self->recent_menu, label->str, action);
    }
}

void ls_window_add_run_actions(LsWindow *self)
{
    static const GActionEntry actions[] = {
        {"run", run},
        {"attach", attach},
        {"run-again", run_again},
        {"run-recent", run_recent, "u"},
        {"stop", stop},
        {"check", check},
        {"pause", NULL, NULL, "false", set_paused},
        {"reset-counters", reset_counters},
    };
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    g_signal_connect_swapped(ls_settings(), "changed::recent-programs", G_CALLBACK(fill_recent_menu), self);
    fill_recent_menu(self);
    gtk_drag_dest_set(GTK_WIDGET(self), GTK_DEST_DEFAULT_ALL, NULL, 0, GDK_ACTION_COPY);
    gtk_drag_dest_add_uri_targets(GTK_WIDGET(self));
    g_signal_connect(self, "drag-data-received", G_CALLBACK(on_drop), NULL);
}
