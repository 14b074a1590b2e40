/* leakscope-cli attach */
#include "config.h"

#include "cli/cli.h"
#include "cli/run.h"
#include "record/option-group.h"

#include <glib/gi18n.h>

int ls_command_attach(int argc, char **argv)
{
    g_autoptr(LsRun) run = ls_run_new();
    g_autofree char *duration = NULL;
    const GOptionEntry entries[] = {
        {"for", 0, 0, G_OPTION_ARG_STRING, &duration, N_("Check, report and detach after this long"),
         N_("SECONDS")},
        {NULL},
    };
    g_autoptr(GOptionContext) context =
        ls_run_context_new(run, "PID",
                           _("Records a running process until Ctrl-C, checks it for leaks, reports to "
                             "stderr, and lets it run on."));
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
    g_option_context_set_strict_posix(context, FALSE);
    if (!(run->pid = ls_cli_parse_pid(context, argc, argv)))
        return LS_EXIT_FAILED;
    g_autoptr(GError) error = NULL;
    if (duration && !ls_parse_seconds("--for", duration, &run->seconds, &error))
        return ls_cli_refuse(error->message);
    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", run->pid);
    int status = ls_run_prepare(run, 1, &executable);
    if (status)
        return status;
    g_autoptr(LsSnapshot) snapshot = ls_run_record(run, &error);
    return snapshot ? ls_run_report(run, snapshot) : ls_cli_fail(error);
}
