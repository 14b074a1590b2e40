#include "analysis/outcome.h"
#include "base/limits.h"
#include "base/paths.h"
#include "config.h"
#include "toolkit.h"
#include "window/window.h"

#include <glib/gi18n.h>

static void new_window(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    gtk_window_present(GTK_WINDOW(ls_window_new(self)));
}

static void open_operands(LsWindow *window, char **operands)
{
    if (!ls_path_is_capture(operands[0])) {
        LsApplication *application = LS_APPLICATION(gtk_window_get_application(GTK_WINDOW(window)));
        g_autoptr(LsLaunch) launch = ls_application_new_launch(application, operands);
        ls_window_run(window, launch);
        return;
    }
    for (char **path = operands; *path; path++)
        ls_window_open_capture(window, *path);
}

/* A dialog that came before its window would lose the keyboard to it. */
static gboolean on_first_map(LsWindow *window, GdkEvent *event, char **operands)
{
    g_signal_handlers_disconnect_by_func(window, on_first_map, operands);
    open_operands(window, operands);
    return GDK_EVENT_PROPAGATE;
}

static void activate(LsApplication *application, char **operands)
{
    g_action_map_add_action_entries(G_ACTION_MAP(application), &(GActionEntry){"new-window", new_window}, 1,
                                    application);
    LsWindow *window = ls_window_new(application);
    if (operands[0])
        g_signal_connect(window, "map-event", G_CALLBACK(on_first_map), operands);
    gtk_window_present(GTK_WINDOW(window));
}

int main(int argc, char **argv)
{
    ls_init_locale();
    ls_limits_prepare(LS_EXIT_FAILED);
    g_set_prgname(PACKAGE);
    g_autoptr(GError) error = NULL;
    g_autoptr(LsCommandLine) command_line = ls_command_line_parse(argv, &error);
    if (!command_line) {
        g_printerr("%s: %s\n", PACKAGE, error->message);
        return LS_EXIT_FAILED;
    }
    if (command_line->show_version) {
        g_print("%s %s\n", PACKAGE, PACKAGE_VERSION);
        return EXIT_SUCCESS;
    }
    if (!gtk_init_check(NULL, NULL)) {
        g_printerr("%s: %s\n", PACKAGE,
                   _("There is no display. Use “leakscope-cli run -- PROGRAM” without one."));
        return LS_EXIT_FAILED;
    }
    ls_toolkit_prepare();
    g_autoptr(LsApplication) application = ls_application_new(command_line);
    g_signal_connect(application, "activate", G_CALLBACK(activate), command_line->operands);
    return g_application_run(G_APPLICATION(application), 1, argv);
}
