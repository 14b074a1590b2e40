/* leakscope-cli check */
#include "analysis/outcome.h"
#include "cli/cli.h"
#include "record/control.h"

#include <glib/gi18n.h>

/* A process that was asked for by its id counts, even if it is a bystander. */
static int judge(const LsSnapshot *snapshot, LsFailOn fail_on)
{
    if (snapshot->processes->len > 1)
        return ls_snapshot_judge(snapshot, fail_on);
    const LsProcess *process = g_ptr_array_index(snapshot->processes, 0);
    if (ls_process_fails(process, fail_on))
        return LS_EXIT_LOST;
    return ls_process_is_fully_checked(process) ? 0 : LS_EXIT_FAILED;
}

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
    return snapshot && ls_cli_write_report(snapshot, format, NULL, &error) ? judge(snapshot, fail_on)
                                                                           : ls_cli_fail(error);
}
