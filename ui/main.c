#include "analysis/outcome.h"
#include "application.h"
#include "base/limits.h"
#include "base/paths.h"
#include "config.h"
#include "toolkit.h"

#include <glib/gi18n.h>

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
    return g_application_run(G_APPLICATION(application), 1, argv);
}
