#include "dialogs/suppress-dialog.h"

#include "base/error.h"
#include "base/output.h"
#include "config.h"
#include "dialogs/file-dialogs.h"
#include "settings.h"
#include "suppress/suppressions.h"
#include "template.h"
#include "toolkit.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

struct _LsSuppressDialog {
    GtkDialog parent_instance;
    GtkTextBuffer *rules;
    GtkTextView *view;
    GtkEntry *file;
    GtkWidget *problem;

    LsState *state; /* the parent's, which outlives the dialog */
};

G_DEFINE_FINAL_TYPE(LsSuppressDialog, ls_suppress_dialog, GTK_TYPE_DIALOG)

/* A file with one bad line would stop every later run, so the whole of it is tried before it is written. */
static gboolean try_rules(const char *text, const char *path, GError **error)
{
    g_autoptr(LsSuppressions) trial = ls_suppressions_new();
    return ls_suppressions_add_text(trial, path, text, strlen(text), error);
}

static gboolean write_text(FILE *stream, gconstpointer text, GError **error)
{
    fputs(text, stream);
    return TRUE;
}

static gboolean append_rules(const char *rules, const char *path, GError **error)
{
    g_autofree char *old = NULL;
    gsize length = 0;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_get_contents(path, &old, &length, error))
        return FALSE;
    if (old && strlen(old) != length) {
        g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                    _("Rules can only be added to a UTF-8 text file, and “%s” is none."), path);
        return FALSE;
    }
    g_autofree char *text = g_strconcat(old ? old : "", old && *old && old[length - 1] != '\n' ? "\n" : "",
                                        rules, g_str_has_suffix(rules, "\n") ? "" : "\n", NULL);
    return try_rules(text, path, error) && ls_output_save(path, write_text, text, error);
}

static char *own_folder(void)
{
    return g_build_filename(g_get_user_config_dir(), PACKAGE, NULL);
}

static gboolean save(LsSuppressDialog *self, GError **error)
{
    g_autofree char *rules = NULL;
    g_autofree char *path = g_canonicalize_filename(gtk_entry_get_text(self->file), NULL);
    g_autofree char *folder = own_folder();
    g_object_get(self->rules, "text", &rules, NULL);
    if (g_str_has_prefix(path, folder))
        g_mkdir_with_parents(folder, 0700);
    if (!append_rules(rules, path, error))
        return FALSE;
    ls_settings_add("suppression-files", path);
    LsSession *session = ls_state_get_session(self->state);
    return !session ||
           ls_suppressions_add_text(ls_session_get_suppressions(session), path, rules, strlen(rules), error);
}

static void on_response(LsSuppressDialog *self, int response)
{
    g_autoptr(GError) error = NULL;
    if (response == GTK_RESPONSE_ACCEPT) {
        if (!save(self, &error)) {
            g_autofree char *text = g_utf8_make_valid(error->message, -1);
            g_object_set(self->problem, "label", text, "visible", TRUE, NULL);
            return;
        }
        const char *notice = ls_state_is_live(self->state)
                                 ? _("The leak is suppressed from the next check on.")
                                 : _("The leak is suppressed from the next run on.");
        g_action_group_activate_action(G_ACTION_GROUP(gtk_window_get_transient_for(GTK_WINDOW(self))),
                                       "notify", g_variant_new_string(notice));
    }
    gtk_widget_destroy(GTK_WIDGET(self));
}

static void on_file_chosen(GtkWindow *dialog, const char *path, gpointer unused)
{
    g_autofree char *text = g_filename_display_name(path);
    gtk_entry_set_text(LS_SUPPRESS_DIALOG(dialog)->file, text);
}

static void browse(GtkWindow *self)
{
    GtkFileChooser *chooser =
        ls_ask_for_path(self, _("Choose a Suppression File"), GTK_FILE_CHOOSER_ACTION_SAVE, _("_Choose"),
                        on_file_chosen, NULL);
    gtk_file_chooser_set_do_overwrite_confirmation(chooser, FALSE);
    gtk_file_chooser_set_current_name(chooser, "leaks.supp");
}

/* The preferences list the most recently used file last. */
static char *suggest_file(void)
{
    g_auto(GStrv) files = g_settings_get_strv(ls_settings(), "suppression-files");
    guint count = g_strv_length(files);
    if (count > 0 && g_access(files[count - 1], W_OK) == 0 && !g_str_has_prefix(files[count - 1], "/usr/"))
        return g_strdup(files[count - 1]);
    g_autofree char *folder = own_folder();
    return g_build_filename(folder, "leaks.supp", NULL);
}

static void ls_suppress_dialog_class_init(LsSuppressDialogClass *class)
{
    LS_TEMPLATE(class, LsSuppressDialog, "dialogs/suppress-dialog.ui", rules, view, file, problem);
    LS_TEMPLATE_CALLBACKS(class, on_response, browse);
}

static void ls_suppress_dialog_init(LsSuppressDialog *self)
{
    ls_template_init(self);
    ls_text_view_set_up(self->view, _("Rules"));
}

void ls_suppress_dialog_show(GtkWindow *parent, LsState *state, const char *rules)
{
    LsSuppressDialog *self =
        g_object_new(LS_TYPE_SUPPRESS_DIALOG, "transient-for", parent, "use-header-bar", TRUE, NULL);
    g_autofree char *text = g_utf8_make_valid(rules, -1);
    g_autofree char *path = suggest_file();
    self->state = state;
    gtk_dialog_add_buttons(GTK_DIALOG(self), _("_Cancel"), GTK_RESPONSE_CANCEL, _("_Suppress"),
                           GTK_RESPONSE_ACCEPT, NULL);
    gtk_dialog_set_default_response(GTK_DIALOG(self), GTK_RESPONSE_ACCEPT);
    gtk_text_buffer_set_text(self->rules, text, -1);
    on_file_chosen(GTK_WINDOW(self), path, NULL);
    gtk_widget_show(GTK_WIDGET(self));
}
