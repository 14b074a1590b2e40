#include "dialogs/preferences-dialog.h"

#include "dialogs/file-dialogs.h"
#include "dialogs/message.h"
#include "dialogs/setting-list.h"
#include "settings.h"
#include "suppress/suppressions.h"
#include "template.h"

#include <glib/gi18n.h>

struct _LsPreferencesDialog {
    GtkDialog parent_instance;
    GtkListBox *skipped;
    GtkEntry *skip_entry;
    GtkListBox *suppression_files;
    GtkListBox *source_folders;
    GtkWidget *editor;
};

G_DEFINE_FINAL_TYPE(LsPreferencesDialog, ls_preferences_dialog, GTK_TYPE_DIALOG)

static void add_skipped(LsPreferencesDialog *self)
{
    g_autofree char *text = g_strstrip(g_strdup(gtk_entry_get_text(self->skip_entry)));
    g_autoptr(GError) error = NULL;
    if (!*text)
        return;
    if (!ls_blame_validate_skip((const char *const[]){text, NULL}, &error)) {
        ls_show_error(GTK_WIDGET(self), _("Could not add the function"), error->message);
        return;
    }
    ls_settings_add("skip-functions", text);
    gtk_entry_set_text(self->skip_entry, "");
}

static void add_path(GtkWindow *parent, const char *path, gpointer key)
{
    if (g_utf8_validate(path, -1, NULL))
        ls_settings_add(key, path);
    else
        ls_show_error(GTK_WIDGET(parent), _("Could not keep the path"),
                      _("It is not valid UTF-8. Rename it, or make a link to it."));
}

static void add_suppression_file(GtkWindow *parent, const char *path, gpointer key)
{
    g_autoptr(LsSuppressions) trial = ls_suppressions_new();
    g_autoptr(GError) error = NULL;
    if (ls_suppressions_add_file(trial, path, &error))
        add_path(parent, path, key);
    else
        ls_show_error(GTK_WIDGET(parent), _("Could not read the suppressions"), error->message);
}

static void ask_for_suppression_file(GtkWindow *parent)
{
    ls_ask_for_path(parent, _("Add a Suppression File"), GTK_FILE_CHOOSER_ACTION_OPEN, _("_Add"),
                    add_suppression_file, (gpointer) "suppression-files");
}

void ls_preferences_ask_for_source_folder(GtkWindow *parent)
{
    ls_ask_for_path(parent, _("Add a Source Folder"), GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _("_Add"),
                    add_path, (gpointer) "source-folders");
}

static void ls_preferences_dialog_class_init(LsPreferencesDialogClass *class)
{
    LS_TEMPLATE(class, LsPreferencesDialog, "dialogs/preferences-dialog.ui", skipped, skip_entry,
                suppression_files, source_folders, editor);
    LS_TEMPLATE_CALLBACKS(class, add_skipped, ask_for_suppression_file, ls_preferences_ask_for_source_folder);
}

static void ls_preferences_dialog_init(LsPreferencesDialog *self)
{
    ls_template_init(self);
    ls_setting_list_bind(self->skipped, "skip-functions",
                         _("Only the usual ones, such as g_malloc and strdup"));
    ls_setting_list_bind(self->suppression_files, "suppression-files", _("Only the built-in rules"));
    ls_setting_list_bind(self->source_folders, "source-folders", _("Only where the program was built"));
    g_settings_bind(ls_settings(), "editor-command", self->editor, "text", G_SETTINGS_BIND_DEFAULT);
    g_signal_connect(self, "response", G_CALLBACK(gtk_widget_destroy), NULL);
}

void ls_preferences_dialog_show(GtkWindow *parent)
{
    gtk_widget_show(
        g_object_new(LS_TYPE_PREFERENCES_DIALOG, "transient-for", parent, "use-header-bar", TRUE, NULL));
}
