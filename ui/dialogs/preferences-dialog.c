#include "dialogs/preferences-dialog.h"

#include "dialogs/file-dialogs.h"
#include "dialogs/message.h"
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

static void on_remove(GtkWidget *button, const char *key)
{
    GtkLabel *label = g_object_get_data(G_OBJECT(button), "ls-label");
    g_autofree char *text = g_strdup(gtk_label_get_text(label));
    ls_settings_remove(key, text);
}

static GtkWidget *new_row(const char *key, const char *text)
{
    g_autofree char *name = g_strdup_printf(_("Remove %s"), text);
    GtkWidget *label =
        g_object_new(GTK_TYPE_LABEL, "label", text, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "xalign", 0.0,
                     "hexpand", TRUE, "margin-start", 10, "max-width-chars", 40, NULL);
    GtkWidget *button = gtk_button_new_from_icon_name("list-remove-symbolic", GTK_ICON_SIZE_BUTTON);
    g_object_set(button, "relief", GTK_RELIEF_NONE, "tooltip-text", name, NULL);
    atk_object_set_name(gtk_widget_get_accessible(button), name);
    g_object_set_data(G_OBJECT(button), "ls-label", label);
    g_signal_connect(button, "clicked", G_CALLBACK(on_remove), (gpointer)key);

    GtkWidget *box = g_object_new(GTK_TYPE_BOX, "child", label, NULL);
    gtk_container_add(GTK_CONTAINER(box), button);
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", FALSE, NULL);
    gtk_widget_show_all(row);
    return row;
}

static void fill(GtkContainer *list, const char *key)
{
    g_auto(GStrv) values = g_settings_get_strv(ls_settings(), key);
    gtk_container_foreach(list, (GtkCallback)(GCallback)gtk_widget_destroy, NULL);
    for (char **value = values; *value; value++)
        gtk_container_add(list, new_row(g_intern_string(key), *value));
}

/* Shows a setting that is a list of strings, each with a button that removes it. */
static void bind_list(GtkListBox *list, const char *key, const char *placeholder)
{
    g_autofree char *changed = g_strconcat("changed::", key, NULL);
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", placeholder, "visible", TRUE, "margin", 8, NULL);
    gtk_style_context_add_class(gtk_widget_get_style_context(label), GTK_STYLE_CLASS_DIM_LABEL);
    gtk_list_box_set_placeholder(list, label);
    g_signal_connect_object(ls_settings(), changed, G_CALLBACK(fill), list, G_CONNECT_SWAPPED);
    fill(GTK_CONTAINER(list), key);
}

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
    bind_list(self->skipped, "skip-functions", _("Only the usual ones, such as g_malloc and strdup"));
    bind_list(self->suppression_files, "suppression-files", _("Only the built-in rules"));
    bind_list(self->source_folders, "source-folders", _("Only where the program was built"));
    g_settings_bind(ls_settings(), "editor-command", self->editor, "text", G_SETTINGS_BIND_DEFAULT);
    g_signal_connect(self, "response", G_CALLBACK(gtk_widget_destroy), NULL);
}

void ls_preferences_dialog_show(GtkWindow *parent)
{
    gtk_widget_show(
        g_object_new(LS_TYPE_PREFERENCES_DIALOG, "transient-for", parent, "use-header-bar", TRUE, NULL));
}
