/* leakscope-cli check */
#include "analysis/outcome.h"
#include "base/error.h"
#include "cli/cli.h"
#include "cli/download.h"
#include "process/core-image.h"
#include "process/live-image.h"
#include "record/contents.h"
#include "record/control.h"
#include "record/unrecorded.h"

#include <glib/gi18n.h>

/* Takes the image, which may be NULL. */
static void add_contents(LsSnapshot *snapshot, LsImage *image)
{
    g_autoptr(LsImage) owned = image;
    if (image)
        ls_check_add_contents((LsCheck *)ls_process_last_check(snapshot->processes->pdata[0]), image);
}

static LsSnapshot *check_process(int pid, gboolean holders, gboolean contents, GError **error)
{
    LsSnapshot *snapshot = ls_control_request(pid,
                                              (holders ? LS_CONTROL_FIND_HOLDERS : LS_CONTROL_CHECK) |
                                                  (contents ? LS_CONTROL_WITH_CONTENTS : 0),
                                              error);
    if (!g_error_matches(*error, LS_ERROR, LS_ERROR_NOT_RECORDED))
        return snapshot;
    g_clear_error(error);
    snapshot = ls_check_unrecorded(pid, error);
    if (snapshot && contents)
        add_contents(snapshot, ls_live_image_open(pid, NULL, NULL));
    return snapshot;
}

static LsSnapshot *check_core(const char *path, const char *executable, gboolean contents, GError **error)
{
    LsSnapshot *snapshot = ls_check_core(path, executable, error);
    if (snapshot && contents)
        add_contents(snapshot, ls_core_image_open(path, executable, NULL));
    return snapshot;
}

/* Gives a process id, or else leaves it 0 for a core file. */
static gboolean parse_operands(int count, char **operands, const char *core, const char *executable, int *pid)
{
    guint64 number = 0;
    if (core ? count != 0
             : count != 1 || !g_ascii_string_to_unsigned(operands[0], 10, 1, G_MAXINT, &number, NULL))
        return !ls_cli_refuse(_("Give one process id, or a core file with --core."));
    if (executable && !core)
        return !ls_cli_refuse(_("--executable goes with --core."));
    *pid = (int)number;
    return TRUE;
}

int ls_command_check(int argc, char **argv)
{
    g_autofree char *format_key = NULL, *core = NULL, *executable = NULL;
    gboolean holders = FALSE, contents = FALSE;
    g_auto(GStrv) fail_on_lists = NULL;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_key,
         N_("text, json, html, sarif, valgrind-xml, massif or folded"), N_("FORMAT")},
        {"holders", 0, 0, G_OPTION_ARG_NONE, &holders, N_("Also find who holds the reachable memory")},
        ls_cli_show_contents_entry(&contents),
        ls_cli_fail_on_entry(&fail_on_lists),
        ls_cli_debuginfod_entry(),
        {"core", 0, 0, G_OPTION_ARG_FILENAME, &core, N_("Check a core file, in place of a process"),
         N_("FILE")},
        {"executable", 0, 0, G_OPTION_ARG_FILENAME, &executable, N_("The core’s program, if it has moved"),
         N_("FILE")},
        {NULL},
    };
    g_autoptr(GOptionContext) context = ls_cli_context_new(
        "PID", _("Checks a running process, recorded or not, and lets it run on."), entries);
    int n_operands = ls_cli_parse(context, argc, &argv), pid = 0;
    LsFailOn fail_on = 0;
    if (n_operands < 0 || !parse_operands(n_operands, argv, core, executable, &pid) ||
        !ls_cli_parse_fail_on(fail_on_lists, &fail_on))
        return LS_EXIT_FAILED;

    g_autoptr(GError) error = NULL;
    LsFormat format = LS_FORMAT_TEXT;
    if (!ls_cli_choose_format(format_key, NULL, &format, &error))
        return ls_cli_fail(error);
    g_autoptr(LsSnapshot) snapshot =
        core ? check_core(core, executable, contents, &error) : check_process(pid, holders, contents, &error);
    ls_cli_download(&snapshot);
    return snapshot && ls_cli_write_report(snapshot, format, NULL, &error)
               ? ls_cli_judge_reply(snapshot, fail_on)
               : ls_cli_fail(error);
}
