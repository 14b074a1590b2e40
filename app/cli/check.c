/* leakscope-cli check */
#include "analysis/outcome.h"
#include "cli/cli.h"
#include "record/control.h"

#include <glib/gi18n.h>

int ls_command_check(int argc, char **argv)
{
    g_autofree char *format_key = NULL;
    gboolean holders = FALSE;
    g_auto(GStrv) fail_on_lists = NULL;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_key,
         N_("text, json, html, valgrind-xml, massif or folded"), N_("FORMAT")},
        {"holders", 0, 0, G_OPTION_ARG_NONE, &holders, N_("Also find who holds the reachable memory")},
        ls_cli_fail_on_entry(&fail_on_lists),
        {NULL},
    };
    g_autoptr(GOptionContext) context = ls_cli_context_new(
        "PID", _("Checks a program that “leakscope-cli run” or the window started, and lets it run on."),
        entries);
    int pid = ls_cli_parse_pid(context, argc, argv);
    LsFailOn fail_on = 0;
    if (!pid || !ls_cli_parse_fail_on(fail_on_lists, &fail_on))
        return LS_EXIT_FAILED;

    g_autoptr(GError) error = NULL;
    LsFormat format = LS_FORMAT_TEXT;
    if (!ls_cli_choose_format(format_key, NULL, &format, &error))
        return ls_cli_fail(error);
    g_autoptr(LsSnapshot) snapshot =
        ls_control_request(pid, holders ? LS_CONTROL_FIND_HOLDERS : LS_CONTROL_CHECK, &error);
    return snapshot && ls_cli_write_report(snapshot, format, NULL, &error)
               ? ls_cli_judge_reply(snapshot, fail_on)
               : ls_cli_fail(error);
}
