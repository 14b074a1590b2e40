#include "dialogs/run-dialog.h"

#include "base/error.h"
#include "dialogs/file-dialogs.h"
#include "record/program-file.h"
#include "symbols/symbolizer.h"
#include "template.h"

#include <glib/gi18n.h>

struct _LsRunDialog {
    GtkDialog parent_instance;
    GtkEntry *program;
    GtkEntry *arguments;
    GtkEntry *folder;
    GtkEntry *environment;
    GtkComboBox *profile; /* in the order of LsProfile */
    GtkToggleButton *leak_check;
    GtkStack *pace;
    GtkSpinButton *rate;
    GtkSpinButton *check_every;
    GtkWidget *problem;

    LsLaunchFunc chosen;
};

G_DEFINE_FINAL_TYPE(LsRunDialog, ls_run_dialog, GTK_TYPE_DIALOG)

/* An entry holds only UTF-8. The original bytes are used until the user edits it. */
static void set_bytes(GtkEntry *entry, const char *bytes)
{
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    gtk_entry_set_text(entry, text);
    gtk_editable_set_position(GTK_EDITABLE(entry), -1);
    g_object_set_data_full(G_OBJECT(entry), "ls-bytes", g_strdup(bytes), g_free);
}

static char *get_bytes(GtkEntry *entry)
{
    const char *bytes = g_object_get_data(G_OBJECT(entry), "ls-bytes");
    g_autofree char *shown = g_utf8_make_valid(bytes, -1);
    const char *text = gtk_entry_get_text(entry);
    return g_str_equal(text, shown) ? g_strdup(bytes) : g_strstrip(g_strdup(text));
}

static char *get_path(GtkEntry *entry)
{
    g_autofree char *path = get_bytes(entry);
    if (g_str_equal(path, "~") || g_str_has_prefix(path, "~/"))
        return g_strconcat(g_get_home_dir(), path + 1, NULL);
    return g_steal_pointer(&path);
}

static void set_words(GtkEntry *entry, char *const *words)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *words; words++) {
        gboolean plain = **words && !strpbrk(*words, " \t\n'\"\\#");
        g_autofree char *word = plain ? g_strdup(*words) : g_shell_quote(*words);
        g_string_append_printf(text, text->len > 0 ? " %s" : "%s", word);
    }
    set_bytes(entry, text->str);
}

static char **get_words(GtkEntry *entry, GError **error)
{
    g_autofree char *text = get_bytes(entry);
    char **words = NULL;
    if (!*text)
        return g_new0(char *, 1);
    if (!g_shell_parse_argv(text, NULL, &words, error))
        gtk_widget_grab_focus(GTK_WIDGET(entry));
    return words;
}

static gboolean read_environment(LsRunDialog *self, LsLaunch *launch, GError **error)
{
    g_strfreev(launch->environment);
    launch->environment = get_words(self->environment, error);
    for (char **word = launch->environment; word && *word; word++) {
        if (**word == '=' || !strchr(*word, '=')) {
            g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                        _("“%s” is not of the form NAME=value. Put quotes around a value with spaces."),
                        *word);
            gtk_widget_grab_focus(GTK_WIDGET(self->environment));
            return FALSE;
        }
    }
    return launch->environment != NULL;
}

static gboolean read_folder(LsRunDialog *self, LsLaunch *launch, GError **error)
{
    g_autofree char *folder = get_path(self->folder);
    g_free(launch->directory);
    launch->directory = g_canonicalize_filename(folder, NULL);
    if (g_file_test(launch->directory, G_FILE_TEST_IS_DIR))
        return TRUE;
    g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT, _("There is no folder “%s”."), folder);
    gtk_widget_grab_focus(GTK_WIDGET(self->folder));
    return FALSE;
}

static gboolean inspect_program(LsRunDialog *self, const LsLaunch *launch, GError **error)
{
    const char *own_path = g_environ_getenv(launch->environment, "PATH");
    g_autofree char *path =
        ls_program_find(launch->command[0], launch->directory, own_path ? own_path : g_getenv("PATH"), error);
    if (path && ls_program_inspect(path, NULL, error))
        return TRUE;
    gtk_widget_grab_focus(GTK_WIDGET(self->program));
    return FALSE;
}

static LsLaunch *read_launch(LsRunDialog *self, GError **error)
{
    g_auto(GStrv) arguments = get_words(self->arguments, error);
    if (!arguments)
        return NULL;
    g_autofree char *program = get_path(self->program);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) command = g_strv_builder_end(builder);

    g_autoptr(LsLaunch) launch = ls_launch_new(command, NULL);
    gtk_spin_button_update(self->rate);
    gtk_spin_button_update(self->check_every);
    launch->profile = gtk_combo_box_get_active(self->profile);
    launch->rate = gtk_spin_button_get_value_as_int(self->rate);
    launch->check_every = gtk_spin_button_get_value(self->check_every);
    launch->leak_check = gtk_toggle_button_get_active(self->leak_check);
    if (!read_folder(self, launch, error) || !read_environment(self, launch, error) ||
        !inspect_program(self, launch, error))
        return NULL;
    return g_steal_pointer(&launch);
}

static void on_response(LsRunDialog *self, int response)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(LsLaunch) launch = response == GTK_RESPONSE_ACCEPT ? read_launch(self, &error) : NULL;
    if (error) {
        g_autofree char *text = g_utf8_make_valid(error->message, -1);
        g_object_set(self->problem, "label", text, "visible", TRUE, NULL);
        return;
    }
    GtkWindow *parent = gtk_window_get_transient_for(GTK_WINDOW(self));
    LsLaunchFunc chosen = self->chosen;
    gtk_widget_destroy(GTK_WIDGET(self));
    if (launch)
        chosen(parent, launch);
}

static void on_program_chosen(GtkWindow *dialog, const char *path, gpointer unused)
{
    LsRunDialog *self = LS_RUN_DIALOG(dialog);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *current = get_path(self->folder);
    set_bytes(self->program, path);
    /* A desktop launcher leaves us in the home folder, which nobody chose. */
    if (!ls_path_is_system(path) && g_str_equal(current, g_get_home_dir()))
        set_bytes(self->folder, folder);
    gtk_widget_grab_focus(GTK_WIDGET(self->arguments));
}

static void browse_for_program(LsRunDialog *self)
{
    ls_ask_for_path(GTK_WINDOW(self), _("Choose a Program"), GTK_FILE_CHOOSER_ACTION_OPEN, _("_Choose"),
                    on_program_chosen, NULL);
}

static void on_folder_chosen(GtkWindow *dialog, const char *path, gpointer unused)
{
    set_bytes(LS_RUN_DIALOG(dialog)->folder, path);
}

static void browse_for_folder(LsRunDialog *self)
{
    ls_ask_for_path(GTK_WINDOW(self), _("Choose a Folder"), GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
                    _("_Choose"), on_folder_chosen, NULL);
}

static void update(LsRunDialog *self)
{
    gboolean sampled = ls_profile_is_sampled(gtk_combo_box_get_active(self->profile));
    gtk_stack_set_visible_child_name(self->pace, sampled ? "rate" : "checks");
    gtk_widget_set_visible(GTK_WIDGET(self->leak_check), !sampled);
    gtk_dialog_set_response_sensitive(GTK_DIALOG(self), GTK_RESPONSE_ACCEPT,
                                      gtk_entry_get_text_length(self->program) > 0);
    gtk_widget_hide(self->problem);
}

static void ls_run_dialog_class_init(LsRunDialogClass *class)
{
    LS_TEMPLATE(class, LsRunDialog, "dialogs/run-dialog.ui", program, arguments, folder, environment, profile,
                leak_check, pace, rate, check_every, problem);
    LS_TEMPLATE_CALLBACKS(class, on_response, browse_for_program, browse_for_folder, update);
}

static void ls_run_dialog_init(LsRunDialog *self)
{
    ls_template_init(self);
    gtk_spin_button_set_range(self->rate, 1, LS_LARGEST_RATE);
}

void ls_run_dialog_show(GtkWindow *parent, LsLaunch *initial, LsLaunchFunc chosen)
{
    LsRunDialog *self =
        g_object_new(LS_TYPE_RUN_DIALOG, "transient-for", parent, "use-header-bar", TRUE, NULL);
    const char *program = initial->command[0];
    self->chosen = chosen;
    gtk_dialog_add_buttons(GTK_DIALOG(self), _("_Cancel"), GTK_RESPONSE_CANCEL, _("_Run"),
                           GTK_RESPONSE_ACCEPT, NULL);
    gtk_dialog_set_default_response(GTK_DIALOG(self), GTK_RESPONSE_ACCEPT);
    set_bytes(self->program, program ? program : "");
    set_words(self->arguments, program ? initial->command + 1 : initial->command);
    set_bytes(self->folder, initial->directory);
    set_words(self->environment, initial->environment);
    gtk_combo_box_set_active(self->profile, (int)initial->profile);
    gtk_toggle_button_set_active(self->leak_check, initial->leak_check);
    gtk_spin_button_set_value(self->rate, initial->rate);
    gtk_spin_button_set_value(self->check_every, initial->check_every);
    gtk_widget_grab_focus(GTK_WIDGET(program ? self->arguments : self->program));
    gtk_widget_show(GTK_WIDGET(self));
    if (!program)
        browse_for_program(self);
}
