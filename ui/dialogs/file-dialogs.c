#include "dialogs/file-dialogs.h"

#include "snapshot/capture.h"

#include <glib/gi18n.h>

typedef struct {
    LsPathFunc chosen;
    gpointer data;
} Question;

static void on_response(GtkWindow *dialog, int response, const Question *question)
{
    g_autofree char *path = gtk_file_chooser_get_filename(GTK_FILE_CHOOSER(dialog));
    g_autoptr(GtkWindow) kept = g_object_ref(dialog);
    gtk_widget_hide(GTK_WIDGET(dialog));
    if (response == GTK_RESPONSE_ACCEPT && path)
        question->chosen(gtk_window_get_transient_for(dialog), path, question->data);
    gtk_widget_destroy(GTK_WIDGET(dialog));
}

GtkFileChooser *ls_ask_for_path(GtkWindow *parent, const char *title, GtkFileChooserAction action,
                                const char *verb, LsPathFunc chosen, gpointer data)
{
    GtkWidget *dialog = gtk_file_chooser_dialog_new(title, parent, action, _("_Cancel"), GTK_RESPONSE_CANCEL,
                                                    verb, GTK_RESPONSE_ACCEPT, NULL);
    g_autofree char *here = g_get_current_dir();
    g_object_set(dialog, "modal", TRUE, "destroy-with-parent", TRUE, "do-overwrite-confirmation", TRUE, NULL);
    gtk_dialog_set_default_response(GTK_DIALOG(dialog), GTK_RESPONSE_ACCEPT);
    gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(dialog), here);

    Question *question = g_memdup2(&(Question){chosen, data}, sizeof(Question));
    g_object_set_data_full(G_OBJECT(dialog), "ls-question", question, g_free);
    g_signal_connect(dialog, "response", G_CALLBACK(on_response), question);
    gtk_widget_show(dialog);
    return GTK_FILE_CHOOSER(dialog);
}

static GtkFileFilter *add_filter(GtkFileChooser *dialog, const char *name, const char *pattern)
{
    GtkFileFilter *filter = gtk_file_filter_new();
    gtk_file_filter_set_name(filter, name);
    gtk_file_filter_add_pattern(filter, pattern);
    gtk_file_chooser_add_filter(dialog, filter);
    return filter;
}

void ls_ask_for_capture(GtkWindow *parent, LsPathFunc chosen, gpointer data)
{
    GtkFileChooser *dialog =
        ls_ask_for_path(parent, _("Open Capture"), GTK_FILE_CHOOSER_ACTION_OPEN, _("_Open"), chosen, data);
    GtkFileFilter *filter = add_filter(dialog, _("Captures and core files"), "*" LS_CAPTURE_EXTENSION);
    gtk_file_filter_add_mime_type(filter, "application/x-core");
    gtk_file_filter_add_pattern(filter, "core");
    gtk_file_filter_add_pattern(filter, "core.*");
    add_filter(dialog, _("All files"), "*");
}

typedef struct {
    GtkFileChooser *dialog;
    GtkComboBox *formats; /* the capture first, and then each LsFormat */
    LsSaveFunc chosen;
    gpointer data;
} Saving;

static const char *extension_of(int format)
{
    return format == LS_SAVE_CAPTURE ? LS_CAPTURE_EXTENSION : ls_format_extension(format);
}

/* Negative if the name ends in none of our extensions. */
static int format_of_name(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    int format = LS_SAVE_CAPTURE;
    while (format >= 0 && !g_str_has_suffix(lower, extension_of(format)))
        format--;
    return format;
}

static int listed_format(const Saving *saving)
{
    int position = gtk_combo_box_get_active(saving->formats);
    return position == 0 ? LS_SAVE_CAPTURE : position - 1;
}

static void change_extension(const Saving *saving)
{
    g_autofree char *name = gtk_file_chooser_get_current_name(saving->dialog);
    int old = format_of_name(name);
    if (old >= 0)
        name[strlen(name) - strlen(extension_of(old))] = '\0';
    g_autofree char *changed = g_strconcat(name, extension_of(listed_format(saving)), NULL);
    gtk_file_chooser_set_current_name(saving->dialog, changed);
}

/* Choosing a format rewrites the extension, so one that differs was typed later, and wins. */
static void on_target_chosen(GtkWindow *parent, const char *path, gpointer data)
{
    const Saving *saving = data;
    int typed = format_of_name(path);
    saving->chosen(parent, path, typed >= 0 ? typed : listed_format(saving), saving->data);
}

static GtkWidget *new_format_row(Saving *saving)
{
    GtkWidget *formats = gtk_combo_box_text_new();
    gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(formats), _("Capture, to open here again"));
    for (LsFormat format = 0; format < LS_N_FORMATS; format++)
        gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(formats), ls_format_title(format));
    saving->formats = GTK_COMBO_BOX(formats);
    g_signal_connect_swapped(formats, "changed", G_CALLBACK(change_extension), saving);

    GtkWidget *label = gtk_label_new_with_mnemonic(_("_Format"));
    gtk_label_set_mnemonic_widget(GTK_LABEL(label), formats);
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
    gtk_container_add(GTK_CONTAINER(row), label);
    gtk_container_add(GTK_CONTAINER(row), formats);
    gtk_widget_show_all(row);
    return row;
}

void ls_ask_where_to_save(GtkWindow *parent, const char *name, int format, LsSaveFunc chosen, gpointer data)
{
    Saving *saving = g_new(Saving, 1);
    *saving = (Saving){.chosen = chosen, .data = data};
    saving->dialog = ls_ask_for_path(parent, _("Save Results"), GTK_FILE_CHOOSER_ACTION_SAVE, _("_Save"),
                                     on_target_chosen, saving);
    g_object_set_data_full(G_OBJECT(saving->dialog), "ls-saving", saving, g_free);
    gtk_file_chooser_set_extra_widget(saving->dialog, new_format_row(saving));
    gtk_file_chooser_set_current_name(saving->dialog, name);
    gtk_combo_box_set_active(saving->formats, format == LS_SAVE_CAPTURE ? 0 : format + 1);
}
