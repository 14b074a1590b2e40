#include "config.h"

#include "analysis/outcome.h"
#include "base/limits.h"
#include "base/paths.h"
#include "cli/cli.h"

#include <glib/gi18n.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", ls_command_run, N_("Run a program, and check it for leaks")},
    {"attach", ls_command_attach, N_("Record a running process for a while, and check it for leaks")},
    {"check", ls_command_check, N_("Check a running program now")},
    {"mark", ls_command_mark, N_("Measure the growth of a running program from now")},
    {"explain", ls_command_explain, N_("Find the line where each of the largest leaks is lost")},
    {"report", ls_command_report, N_("Write a report from a capture")},
    {"diff", ls_command_diff, N_("Compare two captures, and fail if a leak is new or has grown")},
};

static void print_usage(FILE *out)
{
    fprintf(out, "%s\n\n",
            _("Usage:\n"
              "  leakscope-cli run [OPTION...] -- PROGRAM [ARG...]\n"
              "  leakscope-cli attach [OPTION...] PID\n"
              "  leakscope-cli check [OPTION...] PID\n"
              "  leakscope-cli mark PID\n"
              "  leakscope-cli explain [OPTION...] -- PROGRAM [ARG...]\n"
              "  leakscope-cli explain [OPTION...] PID\n"
              "  leakscope-cli report [OPTION...] CAPTURE\n"
              "  leakscope-cli diff [OPTION...] OLD NEW\n"
              "  leakscope-cli --help | --version"));
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-9s%s\n", commands[i].name, _(commands[i].summary));
    fprintf(out, "\n%s\n", _("“leakscope-cli COMMAND --help” lists the options of a command."));
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return LS_EXIT_FAILED;
    }
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
        print_usage(stdout);
        return 0;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("leakscope-cli " PACKAGE_VERSION);
        return 0;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[1], commands[i].name)) {
            g_autofree char *name = g_strconcat("leakscope-cli ", commands[i].name, NULL);
            g_set_prgname(name);
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    g_set_prgname("leakscope-cli");
    g_autofree char *message = g_strdup_printf(
        _("“%s” is not a command. Choose run, attach, check, mark, explain, report or diff."), argv[1]);
    return ls_cli_refuse(message);
}

static gpointer run_command_line(gpointer argv)
{
    return GINT_TO_POINTER(dispatch((int)g_strv_length(argv), argv));
}

int main(int argc, char **argv)
{
    ls_init_locale();
    ls_limits_prepare(LS_EXIT_FAILED);
    return GPOINTER_TO_INT(ls_call_with_full_stack(run_command_line, argv));
}
