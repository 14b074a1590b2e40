/* leakscope-cli mark */
#include "analysis/outcome.h"
#include "cli/cli.h"
#include "record/control.h"

#include <glib/gi18n.h>

/* A check that could not read the process has nothing to measure from. */
static gboolean confirm_mark(const LsSnapshot *snapshot, const LsProcess *process)
{
    const LsProcessStatus *status = &process->status;
    if (status->state != LS_PROCESS_RUNNING || (status->bystander && snapshot->processes->len > 1))
        return TRUE;
    g_autofree char *doubt = ls_process_explain_doubt(snapshot, process);
    if (doubt)
        ls_cli_say(_("Cannot mark process %d: %s"), status->pid, doubt);
    else
        printf(_("Process %d is marked: growth counts from now.\n"), status->pid);
    return !doubt;
}

int ls_command_mark(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = ls_cli_context_new(
        "PID",
        _("Measures the growth of a running program from now. Later checks list what has stayed behind."),
        NULL);
    int pid = ls_cli_parse_pid(context, argc, argv);
    if (!pid)
        return LS_EXIT_FAILED;
    g_autoptr(GError) error = NULL;
    g_autoptr(LsSnapshot) snapshot = ls_control_request(pid, LS_CONTROL_MARK, &error);
    if (!snapshot)
        return ls_cli_fail(error);
    gboolean is_marked = TRUE;
    for (guint i = 0; i < snapshot->processes->len; i++)
        is_marked &= confirm_mark(snapshot, g_ptr_array_index(snapshot->processes, i));
    return is_marked ? 0 : LS_EXIT_FAILED;
}
