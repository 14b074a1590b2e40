#include "editor.h"

#include "base/error.h"
#include "dialogs/message.h"
#include "settings.h"

#include <glib/gi18n.h>

static char *expand_word(const char *word, const char *path, guint line, gboolean *has_path)
{
    GString *text = g_string_new(NULL);
    for (const char *at = word; *at; at++) {
        if (at[0] != '%' || !at[1] || !strchr("fl%", at[1])) {
            g_string_append_c(text, *at);
        } else if (*++at == 'f') {
            g_string_append(text, path);
            *has_path = TRUE;
        } else if (*at == 'l') {
            g_string_append_printf(text, "%u", line);
        } else {
            g_string_append_c(text, '%');
        }
    }
    return g_string_free(text, FALSE);
}

char **ls_editor_arguments(const char *command, const char *path, guint line, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, error))
        return NULL;
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    gboolean has_path = FALSE;
    for (char **word = words; *word; word++) {
        g_autofree char *argument = expand_word(*word, path, line, &has_path);
        g_strv_builder_add(arguments, argument);
    }
    if (!has_path)
        g_strv_builder_add(arguments, path);
    return g_strv_builder_end(arguments);
}

/* A capture can name any file, so its type must not choose the application. */
static gboolean open_in_text_editor(const char *path, GError **error)
{
    g_autoptr(GAppInfo) editor = g_app_info_get_default_for_type("text/plain", FALSE);
    if (!editor) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, _("This desktop has no default text editor."));
        return FALSE;
    }
    g_autolist(GFile) files = g_list_append(NULL, g_file_new_for_path(path));
    return g_app_info_launch(editor, files, NULL, error);
}

static gboolean open_editor(const char *path, guint line, GError **error)
{
    g_autofree char *command = g_settings_get_string(ls_settings(), "editor-command");
    if (!*g_strstrip(command))
        return open_in_text_editor(path, error);
    g_auto(GStrv) arguments = ls_editor_arguments(command, path, line, error);
    return arguments && g_spawn_async(NULL, arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, error);
}

void ls_editor_open(GtkWidget *parent, const char *path, guint line)
{
    g_autoptr(GError) error = NULL;
    if (open_editor(path, line, &error))
        return;
    g_autofree char *message =
        g_strconcat(error->message, "\n\n", _("Set the editor command in Preferences."), NULL);
    ls_show_error(parent, _("Could not open the editor"), message);
}
