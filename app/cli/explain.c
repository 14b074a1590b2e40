/* leakscope-cli explain, for a program that it runs */
#include "config.h"

#include "analysis/subjects.h"
#include "base/error.h"
#include "cli/cli.h"
#include "cli/download.h"
#include "cli/run.h"
#include "cli/watch.h"
#include "explain/inquiry.h"
#include "record/same-program.h"
#include "snapshot/capture.h"
#include "snapshot/explained.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

static void announce_run(guint number, const GArray *subjects)
{
    if (g_array_index(subjects, LsSubject, 0).is_lost)
        ls_cli_say(ngettext("Run %u, to find where %u leak is lost.",
                            "Run %u, to find where %u leaks are lost.", subjects->len),
                   number, subjects->len);
    else
        ls_cli_say(ngettext("Run %u, to follow %u site that grows.", "Run %u, to follow %u sites that grow.",
                            subjects->len),
                   number, subjects->len);
}

typedef struct {
    LsRun *run;
    off_t input_start; /* negative if stdin cannot be rewound */
    guint n_runs;      /* that this command has made */
    int failure;       /* the exit status for a run that could not start, or 0 */
} Runs;

static gboolean run_again(Runs *runs, LsInquiry *inquiry)
{
    if (runs->input_start >= 0)
        lseek(STDIN_FILENO, runs->input_start, SEEK_SET);
    g_autoptr(LsRunOptions) options = ls_run_options_copy(runs->run->options);
    options->inquiry = ls_inquiry_ref(inquiry);
    g_autoptr(GError) error = NULL;
    g_autoptr(LsSession) session = ls_run_start(runs->run, options, &error);
    if (!session) {
        runs->failure = ls_cli_fail(error);
        return FALSE;
    }
    runs->n_runs++;
    ls_snapshot_unref(ls_cli_watch(session, 0, 0, NULL));
    ls_inquiry_end_run(inquiry);
    return TRUE;
}

static gboolean may_go_on(void)
{
    gboolean was_interrupted = ls_cli_was_interrupted();
    if (was_interrupted)
        ls_cli_say(_("Interrupted, so the program is not run again."));
    return !was_interrupted;
}

/* Returns `first` with the explanations. */
static LsSnapshot *explain(Runs *runs, LsSnapshot *first)
{
    g_autoptr(GArray) subjects = ls_choose_subjects(first, FALSE);
    if (!subjects->len)
        ls_cli_say(_("Nothing is lost or growing, so there is nothing to explain."));
    g_autoptr(LsInquiry) inquiry = ls_inquiry_new_about(first, subjects);
    guint n_further = 0;
    while (ls_inquiry_needs_run(inquiry) && may_go_on()) {
        announce_run(n_further + 2, subjects);
        if (!run_again(runs, inquiry))
            break;
        n_further++;
    }
    /* Without a run, the answer would be that the leaks did not happen again. */
    return n_further ? ls_inquiry_answer(inquiry, first) : ls_snapshot_ref(first);
}

static void blame_piped_input(const LsSnapshot *snapshot)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) != 0 || !(S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)))
        return;
    for (guint i = 0; i < snapshot->explanations->len; i++) {
        if (((const LsExplanation *)snapshot->explanations->pdata[i])->outcome == LS_NOT_REPEATED) {
            ls_cli_say(_("Standard input is a pipe, which only the first run could read. If the leak needs "
                         "that input, redirect it from a file: “< FILE”."));
            return;
        }
    }
}

static LsSnapshot *load_first_run(const LsRun *run, const char *path, GError **error)
{
    for (char **report = run->reports; report && *report; report++) {
        if (ls_cli_same_file(*report, path)) {
            g_set_error_literal(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                                _("The report would replace the capture. Give --report another name."));
            return NULL;
        }
    }
    g_autoptr(LsSnapshot) capture = ls_capture_load(path, error);
    if (!capture)
        return NULL;
    if (!ls_snapshot_has_checks(capture)) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                            _("The capture was recorded without leak checks. Record a new run."));
        return NULL;
    }
    if (!ls_check_same_program(capture, run->options->command[0], NULL, g_getenv("PATH"), error))
        return NULL;
    return ls_snapshot_with_skip(capture, (const char *const *)run->options->skip ?: (const char *[]){NULL});
}

static int explain_program(LsRun *run, const char *from)
{
    Runs runs = {run, lseek(STDIN_FILENO, 0, SEEK_CUR), from ? 0 : 1};
    if (!from)
        ls_cli_say(_("The program is run more than once: first to find its leaks, and then to follow them."));
    g_autoptr(GError) error = NULL;
    g_autoptr(LsSnapshot) first = from ? load_first_run(run, from, &error) : ls_run_record(run, &error);
    if (!first)
        return ls_cli_fail(error);
    if (from) {
        ls_cli_say(_("The capture stands for the first run. The program may be run more than once."));
        ls_cli_download(&first);
    }
    g_autoptr(LsSnapshot) explained = explain(&runs, first);
    ls_cli_download(&explained);
    int status = ls_run_report(run, explained);
    if (runs.n_runs > 1)
        blame_piped_input(explained);
    return status ? status : runs.failure;
}

/* Options end at the first operand, unless "--" came before it. */
static gboolean names_process(char **arguments, const char *operand)
{
    for (; *arguments && *arguments != operand; arguments++) {
        if (g_str_equal(*arguments, "--"))
            return FALSE;
    }
    return *operand && !operand[strspn(operand, "0123456789")];
}

int ls_command_explain(int argc, char **argv)
{
    g_autoptr(LsRun) run = ls_run_new();
    g_autofree char *from = NULL, *seconds = NULL;
    const GOptionEntry entries[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &from, N_("Use this capture in place of the first run"),
         N_("CAPTURE")},
        {"for", 0, 0, G_OPTION_ARG_STRING, &seconds,
         N_("With a process id: wait at most this long (10 minutes by default)"), N_("SECONDS")},
        {NULL},
    };
    g_autoptr(GOptionContext) context =
        ls_run_context_new(run, _("-- PROGRAM [ARG...] | PID"),
                           _("Finds the line where each of the largest leaks is lost. It runs the program "
                             "more than once; or, in a "
                             "process that is being recorded, waits for the leak to happen again."));
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
    g_autofree char **as_given = g_memdup2(argv, (argc + 1) * sizeof *argv);
    int n_operands = ls_cli_parse(context, argc, &argv);
    if (n_operands < 0)
        return LS_EXIT_FAILED;
    if (!n_operands)
        return ls_cli_refuse(
            from ? _("Give the program to run as well: a command is never taken from a capture.")
                 : _("Give a program to run, or a process id."));
    if (names_process(as_given, argv[0]))
        return ls_command_explain_process(argc, as_given);
    if (seconds)
        return ls_cli_refuse(_("--for goes with a process id. A program is followed until it ends."));
    if (!run->options->leak_check || run->options->profile != LS_PROFILE_MEMORY)
        return ls_cli_refuse(_("An explanation needs a profile of memory, with leak checks."));
    int status = ls_run_prepare(run, n_operands, argv);
    return status ? status : explain_program(run, from);
}
