/* leakscope-cli check */
#include "analysis/outcome.h"
#include "cli/cli.h"
#include "record/control.h"

#include <glib/gi18n.h>

/* A process that was asked for by its id counts, even if it is a bystander. */
static int judge(const LsSnapshot *snapshot)
{
    if (snapshot->processes->len > 1)
        return ls_snapshot_judge(snapshot);
    const LsProcess *process = g_ptr_array_index(snapshot->processes, 0);
    if (ls_process_lost(process).blocks)
        return LS_EXIT_LOST;
    return ls_process_is_fully_checked(process) ? 0 : LS_EXIT_FAILED;
}

int ls_command_check(int argc, char **argv)
{
    g_autofree char *format_key = NULL;
    gboolean holders = FALSE;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_key,
         N_("text, json, html, valgrind-xml, massif or folded"), N_("FORMAT")},
        {"holders", 0, 0, G_OPTION_ARG_NONE, &holders, N_("Also find who holds the reachable memory")},
        {NULL},
    };
    g_autoptr(GOptionContext) context = ls_cli_context_new(
        "PID", _("Checks a program that “leakscope-cli run” or the window started, and lets it run on."),
        entries);
    int n_operands = ls_cli_parse(context, argc, &argv);
    guint64 pid = 0;
    if (n_operands != 1 || !g_ascii_string_to_unsigned(argv[0], 10, 1, G_MAXINT, &pid, NULL))
        return n_operands < 0 ? LS_EXIT_FAILED : ls_cli_refuse(_("Give one process id."));

    g_autoptr(GError) error = NULL;
    LsFormat format = LS_FORMAT_TEXT;
    if (!ls_cli_choose_format(format_key, NULL, &format, &error))
        return ls_cli_fail(error);
    g_autoptr(LsSnapshot) snapshot = ls_control_request_check((int)pid, holders, &error);
    return snapshot && ls_cli_write_report(snapshot, format, NULL, &error) ? judge(snapshot)
                                                                           : ls_cli_fail(error);
}
