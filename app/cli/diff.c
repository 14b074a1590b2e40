/* leakscope-cli diff */
#include "analysis/outcome.h"
#include "cli/cli.h"
#include "cli/download.h"
#include "report/diff-text.h"
#include "snapshot/capture.h"

#include <glib/gi18n.h>

static int judge(const LsDiff *diff, LsFailOn fail_on)
{
    if (ls_diff_is_worse(diff, fail_on))
        return diff->old_checked ? LS_EXIT_LOST : LS_EXIT_FAILED;
    gboolean checks_wanted = ls_snapshot_has_checks(diff->old_run) || ls_snapshot_has_checks(diff->new_run);
    return checks_wanted && !diff->new_checked ? LS_EXIT_FAILED : 0;
}

int ls_command_diff(int argc, char **argv)
{
    g_auto(GStrv) fail_on_lists = NULL;
    const GOptionEntry entries[] = {ls_cli_fail_on_entry(&fail_on_lists), ls_cli_debuginfod_entry(), {NULL}};
    g_autoptr(GOptionContext) context = ls_cli_context_new(
        _("OLD NEW"), _("Compares two captures. The exit status is 23 if a leak is new or has grown."),
        entries);
    g_auto(LsCaptureOptions) options = {0};
    ls_cli_add_capture_options(context, &options);
    int n_operands = ls_cli_parse(context, argc, &argv);
    if (n_operands != 2)
        return n_operands < 0 ? LS_EXIT_FAILED : ls_cli_refuse(_("Give two captures, the old one first."));
    LsFailOn fail_on = 0;
    if (!ls_cli_parse_fail_on(fail_on_lists, &fail_on))
        return LS_EXIT_FAILED;

    g_autoptr(GError) error = NULL;
    g_autoptr(LsSnapshot) old_run = ls_capture_load(argv[0], &error);
    g_autoptr(LsSnapshot) new_run = old_run ? ls_capture_load(argv[1], &error) : NULL;
    ls_cli_download(&old_run);
    ls_cli_download(&new_run);
    if (!new_run ||
        !ls_cli_apply_capture_options(&options, (LsSnapshot * *[]){&old_run, &new_run}, 2, &error))
        return ls_cli_fail(error);
    g_autoptr(LsDiff) diff = ls_diff_new(old_run, new_run, &error);
    if (!diff)
        return ls_cli_fail(error);
    if (ls_diff_write_text(diff, stdout, &error))
        return judge(diff, fail_on);
    g_prefix_error(&error, "%s", _("Cannot write the report: "));
    return ls_cli_fail(error);
}
