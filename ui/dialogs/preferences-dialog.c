#include "dialogs/preferences-dialog.h"

#include "config.h"
#include "dialogs/file-dialogs.h"
#include "dialogs/message.h"
#include "dialogs/setting-list.h"
#include "settings.h"
#include "suppress/suppressions.h"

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
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget_class, LS_RESOURCES "/dialogs/preferences-dialog.ui");
    gtk_widget_class_bind_template_child(widget_class, LsPreferencesDialog, skipped);
    gtk_widget_class_bind_template_child(widget_class, LsPreferencesDialog, skip_entry);
    gtk_widget_class_bind_template_child(widget_class, LsPreferencesDialog, suppression_files);
    gtk_widget_class_bind_template_child(widget_class, LsPreferencesDialog, source_folders);
    gtk_widget_class_bind_template_child(widget_class, LsPreferencesDialog, editor);
    gtk_widget_class_bind_template_callback(widget_class, add_skipped);
    gtk_widget_class_bind_template_callback(widget_class, ask_for_suppression_file);
    gtk_widget_class_bind_template_callback(widget_class, ls_preferences_ask_for_source_folder);
}

static void ls_preferences_dialog_init(LsPreferencesDialog *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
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
