/* leakscope-cli explain, for a process that is being recorded */
#include "analysis/functions.h"
#include "analysis/subjects.h"
#include "cli/cli.h"
#include "cli/download.h"
#include "record/control.h"
#include "snapshot/wording.h"

#include <glib-unix.h>
#include <glib/gi18n.h>

enum { DEFAULT_SECONDS = 600, MOST_SECONDS = G_MAXINT / 1000 };

typedef struct {
    int pid;
    double seconds;
    GCancellable *cancellable;
    LsSnapshot *snapshot;
    GError *error;
    GMainLoop *loop;
} Wait;

static gboolean quit_loop(gpointer loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

static void say_waiting(gpointer wait)
{
    g_autofree char *duration = ls_format_duration(((Wait *)wait)->seconds);
    ls_cli_say(
        _("Waiting for that to happen again, for %s at most. Repeat what caused it. Ctrl-C reports now."),
        duration);
}

static gpointer request_explanations(gpointer data)
{
    Wait *wait = data;
    wait->snapshot =
        ls_control_explain(wait->pid, &(LsControlWait){say_waiting, wait, wait->cancellable}, &wait->error);
    g_idle_add(quit_loop, wait->loop);
    return NULL;
}

/* With its source gone, a second signal ends us. */
static gboolean stop_waiting(gpointer cancellable)
{
    g_cancellable_cancel(cancellable);
    return G_SOURCE_REMOVE;
}

static LsSnapshot *await_explanations(int pid, double seconds, GError **error)
{
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    g_unix_signal_add(SIGINT, stop_waiting, cancellable);
    g_unix_signal_add(SIGTERM, stop_waiting, cancellable);
    g_timeout_add((guint)(seconds * 1000), stop_waiting, cancellable);
    Wait wait = {pid, seconds, cancellable, .loop = loop};
    GThread *thread = g_thread_new("explain", request_explanations, &wait);
    g_main_loop_run(loop);
    g_thread_join(thread);
    if (wait.error)
        g_propagate_error(error, wait.error);
    return wait.snapshot;
}

/* Returns whether there are any. */
static gboolean list_subjects(const LsSnapshot *snapshot)
{
    g_autoptr(GArray) subjects = ls_choose_subjects(snapshot, TRUE);
    g_autoptr(LsFunctions) functions =
        ls_functions_new(snapshot->symbols, (const char *const *)snapshot->skip);
    for (guint i = 0; i < subjects->len; i++) {
        const LsSubject *subject = &g_array_index(subjects, LsSubject, i);
        g_autofree char *size = ls_format_size(subject->bytes);
        g_autofree char *site = ls_format_frame(
            snapshot->symbols, ls_functions_site(functions, subject->process->stacks, subject->stack));
        ls_cli_say(subject->is_lost ? _("Process %d has lost %s from %s.")
                                    : _("Process %d has gained %s from %s."),
                   subject->process->status.pid, size, site);
    }
    if (!subjects->len)
        ls_cli_say(_("Nothing is lost or growing, so there is nothing to explain."));
    return subjects->len > 0;
}

int ls_command_explain_process(int argc, char **argv)
{
    g_autofree char *format_key = NULL;
    g_auto(GStrv) fail_on_lists = NULL;
    double seconds = DEFAULT_SECONDS;
    const GOptionEntry entries[] = {
        {"for", 0, 0, G_OPTION_ARG_DOUBLE, &seconds, N_("Wait at most this long (10 minutes by default)"),
         N_("SECONDS")},
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_key,
         N_("text, json, html, sarif, valgrind-xml, massif or folded"), N_("FORMAT")},
        ls_cli_fail_on_entry(&fail_on_lists),
        ls_cli_debuginfod_entry(),
        {NULL},
    };
    g_autoptr(GOptionContext) context = ls_cli_context_new(
        "PID",
        _("Waits for the largest leaks of a running program to happen again, and finds where they are lost."),
        entries);
    int pid = ls_cli_parse_pid(context, argc, argv);
    LsFailOn fail_on = 0;
    if (!pid || !ls_cli_parse_fail_on(fail_on_lists, &fail_on))
        return LS_EXIT_FAILED;
    if (!(seconds > 0 && seconds <= MOST_SECONDS)) {
        g_autofree char *message =
            g_strdup_printf(_("--for takes more than 0 seconds, and at most %d."), MOST_SECONDS);
        return ls_cli_refuse(message);
    }

    g_autoptr(GError) error = NULL;
    LsFormat format = LS_FORMAT_TEXT;
    if (!ls_cli_choose_format(format_key, NULL, &format, &error))
        return ls_cli_fail(error);
    g_autoptr(LsSnapshot) checked = ls_control_request(pid, LS_CONTROL_CHECK, &error);
    if (!checked)
        return ls_cli_fail(error);
    g_autoptr(LsSnapshot) snapshot =
        list_subjects(checked) ? await_explanations(pid, seconds, &error) : ls_snapshot_ref(checked);
    ls_cli_download(&snapshot);
    return snapshot && ls_cli_write_report(snapshot, format, NULL, &error)
               ? ls_cli_judge_reply(snapshot, fail_on)
               : ls_cli_fail(error);
}
