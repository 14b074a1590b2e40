#include "window/window-private.h"

#include "actions.h"
#include "background.h"

#include <glib/gi18n.h>

enum { NOTICE_SECONDS = 5 };

gboolean ls_window_is_running(LsWindow *self)
{
    LsSession *session = ls_state_get_session(self->state);
    return session && !ls_session_is_finished(session);
}

gboolean ls_window_is_attached(LsWindow *self)
{
    return self->launch && self->launch->pid;
}

/* Whether its terminal serves a program. */
static gboolean has_terminal(LsWindow *self)
{
    return (self->launch && !self->launch->pid) || self->has_rerun;
}

gboolean ls_window_has_detached(LsWindow *self)
{
    g_autoptr(GArray) statuses = ls_state_get_statuses(self->state);
    for (guint i = 0; self->launch && !self->launch->pid && i < statuses->len; i++) {
        const LsProcessStatus *status = &g_array_index(statuses, LsProcessStatus, i);
        if (status->state == LS_PROCESS_DETACHED && status->pid && kill(status->pid, 0) == 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_explaining(LsWindow *self)
{
    return self->explainer && ls_explainer_is_busy(self->explainer);
}

gboolean ls_window_is_rerunning(LsWindow *self)
{
    return is_explaining(self) && ls_explainer_has_rerun(self->explainer);
}

LsApplication *ls_window_get_application(LsWindow *self)
{
    return LS_APPLICATION(gtk_window_get_application(GTK_WINDOW(self)));
}

static gboolean makes_checks(LsWindow *self)
{
    const LsAnalysis *analysis = ls_state_get_analysis(self->state);
    return self->launch && !ls_profile_is_sampled(self->launch->profile) &&
           (!analysis || analysis->snapshot->leak_check);
}

static void update_actions(LsWindow *self)
{
    const LsAnalysis *analysis = ls_state_get_analysis(self->state);
    GActionMap *actions = G_ACTION_MAP(self);
    gboolean running = ls_window_is_running(self) && !self->stopping;
    ls_action_enable(actions, "run-again",
                     self->launch && !self->run_when_finished && !self->opening &&
                         !ls_window_is_rerunning(self));
    ls_action_enable(actions, "open-previous", self->previous != NULL);
    ls_action_enable(actions, "stop", running);
    ls_action_enable(actions, "check", running && !self->checking && makes_checks(self));
    ls_action_enable(actions, "explain", analysis && !is_explaining(self));
    ls_action_enable(actions, "stop-explaining", is_explaining(self));
    ls_action_enable(actions, "download-symbols", analysis && !self->downloader);
    ls_action_enable(actions, "stop-downloading", self->downloader != NULL);
    ls_action_enable(actions, "pause", running);
    ls_action_enable(actions, "reset-counters", running);
    ls_action_enable(actions, "save", analysis != NULL);
    ls_action_enable(actions, "compare", analysis != NULL);
    ls_action_enable(actions, "processes", analysis != NULL);
    ls_action_enable(actions, "terminal", has_terminal(self));
    ls_action_enable(actions, "search", analysis && ls_window_page_has_search(self));
    if (analysis && !ls_window_page_has_search(self))
        gtk_search_bar_set_search_mode(self->search_bar, FALSE);
}

static void update_title(LsWindow *self)
{
    const char *path = self->launch ? self->launch->command[0] : self->capture_path;
    g_autofree char *name = path ? g_filename_display_basename(path) : NULL;
    g_autofree char *title = name ? g_strdup_printf("%s – Leakscope", name) : g_strdup("Leakscope");
    gtk_window_set_title(GTK_WINDOW(self), title);
}

static void update_run_buttons(LsWindow *self)
{
    gboolean is_attached = ls_window_is_attached(self);
    g_object_set(self->run_button, "label",
                 is_attached    ? _("Attach Again")
                 : self->launch ? _("Run Again")
                                : _("Run…"),
                 "action-name", self->launch ? "win.run-again" : "win.run", NULL);
    gtk_widget_set_tooltip_text(self->stop_button,
                                is_attached ? _("Check for leaks, and detach from the process (Shift+F5)")
                                            : _("Check for leaks, and stop the program (Shift+F5)"));
    atk_object_set_name(gtk_widget_get_accessible(self->stop_button), is_attached ? _("Detach") : _("Stop"));
}

void ls_window_update(LsWindow *self)
{
    if (!self->state)
        return;
    const LsAnalysis *analysis = ls_state_get_analysis(self->state);
    gboolean occupied = self->launch || self->capture_path;
    ls_window_update_pages(self);
    update_actions(self);
    update_title(self);
    update_run_buttons(self);
    gtk_widget_set_visible(self->check_button, makes_checks(self));
    gtk_stack_set_visible_child_name(self->title, analysis ? "pages" : "name");
    gtk_widget_set_visible(GTK_WIDGET(self->terminal), has_terminal(self));
    g_autofree char *explaining = self->explainer ? ls_explainer_describe(self->explainer) : NULL;
    gtk_label_set_text(self->explaining_label, explaining ? explaining : "");
    gtk_button_set_label(self->explaining_button,
                         ls_window_is_rerunning(self) ? _("Stop the Program") : _("Cancel"));
    gtk_widget_set_visible(self->explaining_bar, explaining != NULL);
    g_autofree char *downloading = self->downloader ? ls_downloader_describe(self->downloader) : NULL;
    gtk_label_set_text(self->downloading_label, downloading ? downloading : "");
    gtk_widget_set_visible(self->downloading_bar, downloading != NULL);
    gboolean attaches = self->attaching || (ls_window_is_attached(self) && !self->opening);
    gtk_label_set_text(self->waiting_label, attaches ? _("Attaching to the process…")
                                            : self->launch && !self->opening ? _("Starting the program…")
                                                                             : _("Opening the capture…"));
    ls_summary_bar_set_activity(
        self->summary, self->stopping   ? (ls_window_is_attached(self) ? _("Detaching…") : _("Stopping…"))
                       : self->checking ? _("Checking for leaks…")
                                        : NULL);
    gtk_stack_set_visible_child_name(self->screens, self->opening || (occupied && !analysis) ? "waiting"
                                                    : occupied                               ? "results"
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

void ls_window_end_session(LsWindow *self)
{
    g_clear_pointer(&self->explainer, ls_explainer_free);
    g_clear_pointer(&self->downloader, ls_downloader_abandon);
    self->has_rerun = self->has_given_up_downloads = FALSE;
    LsSession *session = ls_state_get_session(self->state);
    if (session) {
        g_signal_handlers_disconnect_by_data(session, self);
        g_object_ref(session);
        ls_state_clear(self->state);
        ls_stop_in_background(session);
    }
    self->checking = self->stopping = self->run_when_finished = self->saved = FALSE;
    g_simple_action_set_state(G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), "pause")),
                              g_variant_new_boolean(FALSE));
}
