/* leakscope-cli report */
#include "analysis/outcome.h"
#include "cli/cli.h"
#include "cli/download.h"
#include "snapshot/capture.h"
#include "snapshot/explained.h"

#include <glib/gi18n.h>

static gboolean check_folders(char **folders, GError **error)
{
    for (; folders && *folders; folders++) {
        g_autoptr(GDir) folder = g_dir_open(*folders, 0, error);
        if (!folder)
            return FALSE;
    }
    return TRUE;
}

int ls_command_report(int argc, char **argv)
{
    g_autofree char *format_key = NULL, *output = NULL;
    g_auto(GStrv) debug_dirs = NULL;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_key,
         N_("text, json, html, sarif, valgrind-xml, massif or folded"), N_("FORMAT")},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         N_("Write to this file, in the format of its extension"), N_("FILE")},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &debug_dirs,
         N_("Name frames from the debug files in this folder"), N_("DIR")},
        ls_cli_debuginfod_entry(),
        {NULL},
    };
    g_autoptr(GOptionContext) context =
        ls_cli_context_new(_("CAPTURE"), _("Writes a report from a capture, to stdout by default."), entries);
    g_auto(LsCaptureOptions) options = {0};
    ls_cli_add_capture_options(context, &options);
    int n_operands = ls_cli_parse(context, argc, &argv);
    if (n_operands != 1)
        return n_operands < 0 ? LS_EXIT_FAILED : ls_cli_refuse(_("Give one capture."));
    if (output && ls_cli_same_file(output, argv[0]))
        return ls_cli_refuse(_("The report would replace its own capture. Give --output another name."));

    g_autoptr(GError) error = NULL;
    LsFormat format = LS_FORMAT_TEXT;
    if (!ls_cli_choose_format(format_key, output, &format, &error) || !check_folders(debug_dirs, &error) ||
        (output && !ls_output_check(output, &error)))
        return ls_cli_fail(error);
    g_autoptr(LsSnapshot) snapshot = ls_capture_load(argv[0], &error);
    if (!snapshot)
        return ls_cli_fail(error);
    g_autoptr(LsRenamer) renamer = debug_dirs ? ls_renamer_new((const char *const *)debug_dirs) : NULL;
    snapshot = ls_snapshot_rename(snapshot, renamer);
    ls_cli_download(&snapshot);
    if (!ls_cli_apply_capture_options(&options, (LsSnapshot * *[]){&snapshot}, 1, &error))
        return ls_cli_fail(error);
    return ls_cli_write_report(snapshot, format, output, &error) ? 0 : ls_cli_fail(error);
}
