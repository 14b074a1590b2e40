/* leakscope-cli run */
#include "config.h"

#include "cli/run.h"

#include "base/error.h"
#include "cli/cli.h"
#include "cli/download.h"
#include "cli/watch.h"
#include "record/option-group.h"
#include "snapshot/capture.h"

#include <glib/gi18n.h>

LsRun *ls_run_new(void)
{
    /* Buffered, a report is not torn apart by others that share the log. */
    static char stderr_buffer[64 * 1024];
    setvbuf(stderr, stderr_buffer, _IOFBF, sizeof stderr_buffer);

    LsRun *run = g_new0(LsRun, 1);
    run->options = ls_run_options_new();
    run->error_exitcode = -1;
    return run;
}

void ls_run_free(LsRun *run)
{
    g_clear_pointer(&run->control, ls_control_free);
    ls_run_options_free(run->options);
    g_free(run->capture);
    g_strfreev(run->reports);
    g_free(run->format_key);
    g_free(run->error_exitcode_text);
    g_strfreev(run->fail_on_lists);
    g_free(run);
}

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

static gboolean check_outputs(const LsRun *run, GError **error)
{
    const LsRunOptions *options = run->options;
    for (char **name = run->reports; name && *name; name++) {
        LsFormat format = LS_FORMAT_TEXT;
        if (!ls_cli_choose_format(run->format_key, *name, &format, error) ||
            !ls_format_check_profile(format, options->profile, error) ||
            !check_output(*name, options->command[0], error))
            return FALSE;
        if (run->capture && ls_cli_same_file(*name, run->capture)) {
            g_set_error_literal(
                error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                _("The report would replace the capture. Give --report and --output different names."));
            return FALSE;
        }
    }
    return !run->capture || check_output(run->capture, options->command[0], error);
}

/* One failure does not stop the others. Returns whether all were saved. */
static gboolean save_outputs(const LsSnapshot *snapshot, const LsRun *run)
{
    int pid = ((const LsProcess *)g_ptr_array_index(snapshot->processes, 0))->status.pid;
    g_autofree char *capture = run->capture ? expand_name(run->capture, pid) : NULL;
    g_autoptr(GError) error = NULL;
    gboolean saved = !capture || ls_capture_save(snapshot, capture, &error);
    if (!saved)
        ls_cli_fail(error);
    for (char **name = run->reports; name && *name; name++) {
        g_autofree char *path = expand_name(*name, pid);
        LsFormat format = LS_FORMAT_TEXT;
        g_clear_error(&error);
        if (!ls_cli_choose_format(run->format_key, path, &format, &error) ||
            !ls_report_save(snapshot, format, path, &error)) {
            ls_cli_fail(error);
            saved = FALSE;
        }
    }
    return saved;
}

LsSession *ls_run_start(LsRun *run, const LsRunOptions *options, GError **error)
{
    ls_cli_hold_signals();
    g_autoptr(GError) unreachable = NULL;
    if (!run->control)
        run->control = ls_control_new(&unreachable);
    if (unreachable)
        ls_cli_say("%s", unreachable->message);
    LsSession *session =
        run->pid ? ls_session_attach(options, run->pid, error) : ls_session_start(options, error);
    if (session && run->control)
        ls_control_add_session(run->control, session);
    return session;
}

LsSnapshot *ls_run_record(LsRun *run, GError **error)
{
    g_autoptr(LsSession) session = ls_run_start(run, run->options, error);
    if (!session)
        return NULL;
    g_autoptr(GArray) statuses = ls_session_get_statuses(session);
    int pid = g_array_index(statuses, LsProcessStatus, 0).pid;
    g_autofree char *capture = run->capture ? expand_name(run->capture, pid) : NULL;
    if (run->pid) {
        ls_cli_say(run->seconds ? _("Attached to process %d.")
                                : _("Attached to process %d. Ctrl-C checks it, reports and detaches."),
                   pid);
    }
    LsSnapshot *snapshot = ls_cli_watch(session, run->options->check_every, run->seconds, capture);
    ls_cli_download(&snapshot);
    return snapshot;
}

int ls_run_report(const LsRun *run, const LsSnapshot *snapshot)
{
    /* A closed stderr is the user's choice, and no failure. */
    ls_report_write(snapshot, LS_FORMAT_TEXT, stderr, NULL);
    gboolean saved = save_outputs(snapshot, run);
    int status = ls_snapshot_judge(snapshot, run->fail_on);
    if (status == LS_EXIT_LOST && run->error_exitcode > 0)
        return run->error_exitcode;
    if (snapshot->exit_status)
        return snapshot->exit_status;
    if (status == LS_EXIT_LOST && run->error_exitcode == 0)
        status = ls_snapshot_is_in_doubt(snapshot) ? LS_EXIT_FAILED : 0;
    return status || saved ? status : LS_EXIT_FAILED;
}

GOptionContext *ls_run_context_new(LsRun *run, const char *operands, const char *summary)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &run->capture,
         N_("Save a capture; %p in a name becomes the process id"), N_("CAPTURE")},
        {"report", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &run->reports,
         N_("Save a report, in the format of its extension"), N_("FILE")},
        {"format", 0, 0, G_OPTION_ARG_STRING, &run->format_key,
         N_("text, json, html, sarif, valgrind-xml, massif or folded"), N_("FORMAT")},
        {"holders", 0, 0, G_OPTION_ARG_NONE, &run->options->find_holders,
         N_("Also find who holds the reachable memory")},
        ls_cli_show_contents_entry(&run->options->show_contents),
        ls_cli_fail_on_entry(&run->fail_on_lists),
        {"error-exitcode", 0, 0, G_OPTION_ARG_STRING, &run->error_exitcode_text,
         N_("Exit with this status on a leak, whatever the program’s own"), "N"},
        ls_cli_debuginfod_entry(),
        {NULL},
    };
    GOptionContext *context = ls_cli_context_new(operands, summary, NULL);
    g_option_context_set_main_group(context, ls_run_option_group_new(run->options));
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
    g_option_context_set_strict_posix(context, TRUE);
    return context;
}

int ls_run_prepare(LsRun *run, int n_words, char **command)
{
    LsRunOptions *options = run->options;
    if (run->format_key && !run->reports)
        return ls_cli_refuse(
            _("--format needs a file to write: add --report FILE, or --report /dev/stdout."));
    if (!ls_cli_parse_fail_on(run->fail_on_lists, &run->fail_on))
        return LS_EXIT_FAILED;
    if (run->fail_on && (!options->leak_check || ls_profile_is_sampled(options->profile)))
        return ls_cli_refuse(_("--fail-on needs leak checks, and this run would make none."));
    guint64 code = 0;
    if (run->error_exitcode_text &&
        !g_ascii_string_to_unsigned(run->error_exitcode_text, 10, 0, 255, &code, NULL))
        return ls_cli_refuse(_("Give --error-exitcode a status from 0 to 255."));
    run->error_exitcode = run->error_exitcode_text ? (int)code : -1;

    options->command = g_new0(char *, n_words + 1);
    for (int i = 0; i < n_words; i++)
        options->command[i] = g_strdup(command[i]);
    g_autoptr(GError) error = NULL;
    return check_outputs(run, &error) ? 0 : ls_cli_fail(error);
}

int ls_command_run(int argc, char **argv)
{
    g_autoptr(LsRun) run = ls_run_new();
    g_autoptr(GOptionContext) context =
        ls_run_context_new(run, _("-- PROGRAM [ARG...]"),
                           _("Runs a program, checks it for leaks as it ends, and reports to stderr."));
    int n_operands = ls_cli_parse(context, argc, &argv);
    if (n_operands < 1)
        return n_operands < 0 ? LS_EXIT_FAILED : ls_cli_refuse(_("Give a program to run."));
    int status = ls_run_prepare(run, n_operands, argv);
    if (status)
        return status;
    g_autoptr(GError) error = NULL;
    g_autoptr(LsSnapshot) snapshot = ls_run_record(run, &error);
    return snapshot ? ls_run_report(run, snapshot) : ls_cli_fail(error);
}
