#include "window/window-private.h"

#include "base/text-safe.h"
#include "dialogs/message.h"
#include "record/same-program.h"

#include <glib/gi18n.h>

static void on_changed(gpointer data)
{
    LsWindow *self = data;
    self->saved = FALSE;
    self->has_rerun |= ls_explainer_has_rerun(self->explainer);
    ls_window_update(self);
}

/* A capture has no environment, so the program gets ours. */
static LsLaunch *get_launch(LsWindow *self)
{
    if (self->launch)
        return ls_launch_ref(self->launch);
    const LsSnapshot *snapshot = ls_state_get_analysis(self->state)->snapshot;
    const LsProcess *first = g_ptr_array_index(snapshot->processes, 0);
    LsLaunch *launch = ls_launch_new(first->command, NULL);
    if (snapshot->directory) {
        g_free(launch->directory);
        launch->directory = g_canonicalize_filename(snapshot->directory, NULL);
    }
    return launch;
}

static void on_response(GtkDialog *dialog, int response, LsWindow *self)
{
    /* What the dialog spoke of is gone if another run or capture has come meanwhile. */
    if (response != GTK_RESPONSE_ACCEPT || !self->explainer)
        return;
    g_autoptr(LsLaunch) launch = get_launch(self);
    ls_explainer_rerun(self->explainer, ls_window_get_application(self), launch, self->terminal);
}

/* Sentences, or NULL if it can be run. */
static char *find_obstacle(LsWindow *self, const LsLaunch *launch)
{
    if (launch->pid)
        return g_strdup(
            _("Leakscope did not start this process. Attach to it again, and ask while it is recorded."));
    /* They would lose their terminal, and may hold a port or a lock. */
    if (ls_window_is_running(self) || ls_window_has_detached(self))
        return g_strdup(_("This process is no longer recorded, but others of the program are still running. "
                          "End them, and ask again."));
    if (!launch->command || !launch->command[0])
        return g_strdup(_("The capture does not have the program’s command. Record a new run."));
    g_autoptr(GError) error = NULL;
    ls_check_same_program(ls_state_get_analysis(self->state)->snapshot, launch->command[0], launch->directory,
                          g_environ_getenv(launch->environment, "PATH") ?: g_getenv("PATH"), &error);
    return error ? g_strdup(error->message) : NULL;
}

static void offer_to_rerun(LsWindow *self)
{
    g_autoptr(LsLaunch) launch = get_launch(self);
    g_autofree char *obstacle = find_obstacle(self, launch);
    if (obstacle) {
        ls_show_error(GTK_WIDGET(self), _("Cannot run the program again"), obstacle);
        return;
    }
    g_autofree char *folder = ls_text_safe(launch->directory), *command = ls_format_command(launch->command);
    g_autofree char *message = g_strdup_printf(
        _("Leakscope has to see the leak happen. It will run this command in %s, perhaps more "
          "than once. The present results stay."),
        folder);
    GtkDialog *dialog =
        ls_message_new(GTK_WIDGET(self), GTK_MESSAGE_QUESTION, _("Run the program again?"), message);
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", command, "wrap", TRUE, "wrap-mode",
                                    PANGO_WRAP_WORD_CHAR, "max-width-chars", 60, "visible", TRUE, NULL);
    gtk_style_context_add_class(gtk_widget_get_style_context(label), GTK_STYLE_CLASS_MONOSPACE);
    gtk_container_add(GTK_CONTAINER(gtk_message_dialog_get_message_area(GTK_MESSAGE_DIALOG(dialog))), label);
    gtk_dialog_add_buttons(dialog, _("_Cancel"), GTK_RESPONSE_CANCEL, _("_Run"), GTK_RESPONSE_ACCEPT, NULL);
    /* A capture may come from anyone, so a stray Enter must not run its command. */
    gtk_dialog_set_default_response(dialog, self->launch ? GTK_RESPONSE_ACCEPT : GTK_RESPONSE_CANCEL);
    g_signal_connect(dialog, "response", G_CALLBACK(on_response), self);
    gtk_widget_show(GTK_WIDGET(dialog));
}

static void explain(GSimpleAction *action, GVariant *stack, gpointer data)
{
    LsWindow *self = data;
    g_clear_pointer(&self->explainer, ls_explainer_free);
    self->explainer = ls_explainer_new(self->state, g_variant_get_uint32(stack), on_changed, self);
    if (ls_state_is_live(self->state))
        ls_explainer_wait(self->explainer);
    else
        offer_to_rerun(self);
}

static void stop_explaining(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ls_explainer_cancel(((LsWindow *)self)->explainer);
    ls_window_update(self);
}

void ls_window_add_explain_actions(LsWindow *self)
{
    static const GActionEntry actions[] = {{"explain", explain, "u"}, {"stop-explaining", stop_explaining}};
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
}
