/* leakscope-cli run */
#include "config.h"

#include "analysis/outcome.h"
#include "base/error.h"
#include "cli/cli.h"
#include "cli/watch.h"
#include "record/control.h"
#include "record/option-group.h"
#include "snapshot/capture.h"

#include <glib/gi18n.h>

/* The files to write. Until the program has started, their names may hold %p. */
typedef struct {
    char *capture;
    char **reports;
    char *format_key;
} Outputs;

static void clear_outputs(Outputs *outputs)
{
    g_free(outputs->capture);
    g_strfreev(outputs->reports);
    g_free(outputs->format_key);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outputs, clear_outputs)

static char *expand_name(const char *name, int pid)
{
    GString *expanded = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (g_str_has_prefix(at, "%p"))
            g_string_append_printf(expanded, "%d", pid);
        else
            g_string_append_c(expanded, *at);
        at += g_str_has_prefix(at, "%p") || g_str_has_prefix(at, "%%");
    }
    return g_string_free(expanded, FALSE);
}

/* Our own id stands in for the program's, which is not known yet. */
static gboolean check_output(const char *name, const char *program, GError **error)
{
    g_autofree char *path = expand_name(name, getpid());
    if (!strchr(program, '/') || !ls_cli_same_file(path, program))
        return ls_output_check(path, error);
    g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                _("“%s” is the program itself. Give the output another name."), path);
    return FALSE;
}

static gboolean check_outputs(const Outputs *outputs, const LsRunOptions *options, GError **error)
{
    for (char **name = outputs->reports; name && *name; name++) {
        LsFormat format = LS_FORMAT_TEXT;
        if (!ls_cli_choose_format(outputs->format_key, *name, &format, error) ||
            !ls_format_check_profile(format, options->profile, error) ||
            !check_output(*name, options->command[0], error))
            return FALSE;
        if (outputs->capture && ls_cli_same_file(*name, outputs->capture)) {
            g_set_error_literal(
                error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                _("The report would replace the capture. Give --report and --output different names."));
            return FALSE;
        }
    }
    return !outputs->capture || check_output(outputs->capture, options->command[0], error);
}

/* One failure does not stop the others. Returns whether all were saved. */
static gboolean save_outputs(const LsSnapshot *snapshot, const Outputs *outputs, const char *capture, int pid)
{
    g_autoptr(GError) error = NULL;
    gboolean saved = !capture || ls_capture_save(snapshot, capture, &error);
    if (!saved)
        ls_cli_fail(error);
    for (char **name = outputs->reports; name && *name; name++) {
        g_autofree char *path = expand_name(*name, pid);
        LsFormat format = LS_FORMAT_TEXT;
        g_clear_error(&error);
        if (!ls_cli_choose_format(outputs->format_key, path, &format, &error) ||
            !ls_report_save(snapshot, format, path, &error)) {
            ls_cli_fail(error);
            saved = FALSE;
        }
    }
    return saved;
}

static int record(const LsRunOptions *options, const Outputs *outputs, LsFailOn fail_on)
{
    ls_cli_hold_signals();
    g_autoptr(GError) error = NULL;
    g_autoptr(LsControl) control = ls_control_new(&error);
    if (!control)
        ls_cli_say("%s", error->message);
    g_clear_error(&error);
    g_autoptr(LsSession) session = ls_session_start(options, &error);
    if (!session)
        return ls_cli_fail(error);
    if (control)
        ls_control_add_session(control, session);

    g_autoptr(GArray) statuses = ls_session_get_statuses(session);
    int pid = g_array_index(statuses, LsProcessStatus, 0).pid;
    g_autofree char *capture = outputs->capture ? expand_name(outputs->capture, pid) : NULL;
    g_autoptr(LsSnapshot) snapshot = ls_cli_watch(session, options->check_every, capture);

    /* A closed stderr is the user's choice, and no failure. */
    ls_report_write(snapshot, LS_FORMAT_TEXT, stderr, NULL);
    gboolean saved = save_outputs(snapshot, outputs, capture, pid);
    if (snapshot->exit_status)
        return snapshot->exit_status;
    int status = ls_snapshot_judge(snapshot, fail_on);
    return status || saved ? status : LS_EXIT_FAILED;
}

int ls_command_run(int argc, char **argv)
{
    /* Buffered, a report is not torn apart by others that share the log. */
    static char stderr_buffer[64 * 1024];
    setvbuf(stderr, stderr_buffer, _IOFBF, sizeof stderr_buffer);

    g_auto(Outputs) outputs = {0};
    g_auto(GStrv) fail_on_lists = NULL;
    g_autoptr(LsRunOptions) options = ls_run_options_new();
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &outputs.capture,
         N_("Save a capture; %p in a name becomes the process id"), N_("CAPTURE")},
        {"report", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &outputs.reports,
         N_("Save a report, in the format of its extension"), N_("FILE")},
        {"format", 0, 0, G_OPTION_ARG_STRING, &outputs.format_key,
         N_("text, json, html, valgrind-xml, massif or folded"), N_("FORMAT")},
        {"holders", 0, 0, G_OPTION_ARG_NONE, &options->find_holders,
         N_("Also find who holds the reachable memory")},
        ls_cli_fail_on_entry(&fail_on_lists),
        {NULL},
    };
    g_autoptr(GOptionContext) context =
        ls_cli_context_new(_("-- PROGRAM [ARG...]"),
                           _("Runs a program, checks it for leaks as it ends, and reports to stderr."), NULL);
    g_option_context_set_main_group(context, ls_run_option_group_new(options));
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
    g_option_context_set_strict_posix(context, TRUE);
    int n_operands = ls_cli_parse(context, argc, &argv);
    if (n_operands < 1)
        return n_operands < 0 ? LS_EXIT_FAILED : ls_cli_refuse(_("Give a program to run."));
    if (outputs.format_key && !outputs.reports)
        return ls_cli_refuse(
            _("--format needs a file to write: add --report FILE, or --report /dev/stdout."));
    LsFailOn fail_on = 0;
    if (!ls_cli_parse_fail_on(fail_on_lists, &fail_on))
        return LS_EXIT_FAILED;
    if (fail_on && (!options->leak_check || ls_profile_is_sampled(options->profile)))
        return ls_cli_refuse(_("--fail-on needs leak checks, and this run would make none."));

    options->command = g_new0(char *, n_operands + 1);
    for (int i = 0; i < n_operands; i++)
        options->command[i] = g_strdup(argv[i]);
    g_autoptr(GError) error = NULL;
    return check_outputs(&outputs, options, &error) ? record(options, &outputs, fail_on) : ls_cli_fail(error);
}
