#include "cli/watch.h"

#include "analysis/outcome.h"
#include "cli/cli.h"
#include "process/proc-files.h"
#include "snapshot/capture.h"
#include "snapshot/wording.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>

enum { DAEMON_NOTICE_MILLISECONDS = 2000 };

typedef struct {
    LsSession *session;
    double check_every;
    const char *capture;
    gboolean done;
    gboolean awaits_daemons; /* and has said so */
    guint notice_source, summary_source, end_source;
    gint64 next_summary;    /* monotonic time */
    GHashTable *summarised; /* the number of a process's last check that got its line, by process id */
} Watch;

typedef struct {
    int number;
    pid_t sender; /* -1 for the kernel, as when the terminal raises it */
} CaughtSignal;

static int signal_pipe[2] = {-1, -1};
static gboolean was_interrupted;

static void catch_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    CaughtSignal caught = {number, info->si_code == SI_KERNEL ? -1 : info->si_pid};
    G_GNUC_UNUSED ssize_t written = write(signal_pipe[1], &caught, sizeof caught);
    errno = saved_errno;
}

static const int passed_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
static sigset_t mask_before_hold;

void ls_cli_hold_signals(void)
{
    sigset_t held;
    sigemptyset(&held);
    for (gsize i = 0; i < G_N_ELEMENTS(passed_signals); i++)
        sigaddset(&held, passed_signals[i]);
    pthread_sigmask(SIG_BLOCK, &held, &mask_before_hold);
}

/* The handlers stay to the end, so that a late signal cannot cost the report. */
static void catch_signals(void)
{
    if (signal_pipe[0] >= 0 || pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(passed_signals); i++) {
        struct sigaction action = {.sa_sigaction = catch_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
        sigaction(passed_signals[i], &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
}

static gboolean is_of_run(LsSession *session, pid_t pid, gboolean only_recorded)
{
    g_autoptr(GArray) statuses = ls_session_get_statuses(session);
    for (guint i = 0; i < statuses->len; i++) {
        const LsProcessStatus *status = &g_array_index(statuses, LsProcessStatus, i);
        if (status->pid == pid && (!only_recorded || status->state == LS_PROCESS_RUNNING))
            return TRUE;
    }
    return FALSE;
}

static gboolean asks_to_end(CaughtSignal caught)
{
    return caught.number != SIGUSR1 && caught.number != SIGUSR2;
}

gboolean ls_cli_was_interrupted(void)
{
    for (CaughtSignal caught; read(signal_pipe[0], &caught, sizeof caught) == sizeof caught;)
        was_interrupted |= asks_to_end(caught);
    return was_interrupted;
}

static void handle_signal(Watch *watch, CaughtSignal caught)
{
    /* That process is not ours to signal. */
    if (ls_session_is_attached(watch->session)) {
        if (asks_to_end(caught))
            ls_session_stop(watch->session, LS_ALL_PROCESSES);
        return;
    }
    gboolean from_terminal = caught.sender < 0;
    was_interrupted |= asks_to_end(caught) && !is_of_run(watch->session, caught.sender, FALSE);
    if (from_terminal && watch->awaits_daemons) {
        /* Daemons have left the terminal. If there is nothing to check, the report says so. */
        ls_session_check(watch->session, LS_ALL_PROCESSES, FALSE, NULL);
        watch->done = TRUE;
        return;
    }
    /* The terminal signals our whole process group, except that a hang-up goes to the session's leader alone.
     * A signal from the program itself was meant for its group or its parent, and must not come back to it.
     */
    gboolean ours_alone = from_terminal ? caught.number == SIGHUP && getsid(0) == getpid()
                                        : !is_of_run(watch->session, caught.sender, TRUE);
    if (!ls_session_shared_signal(watch->session, caught.number) && ours_alone)
        ls_session_send_signal(watch->session, caught.number);
}

static gboolean on_signal(int fd, GIOCondition condition, gpointer watch)
{
    CaughtSignal caught;
    while (read(fd, &caught, sizeof caught) == sizeof caught)
        handle_signal(watch, caught);
    return G_SOURCE_CONTINUE;
}

static gboolean tell_of_daemons(gpointer data)
{
    Watch *watch = data;
    g_autoptr(GArray) statuses = ls_session_get_statuses(watch->session);
    const LsProcessStatus *first = NULL;
    guint count = 0;
    for (guint i = statuses->len; i-- > 0;) {
        const LsProcessStatus *status = &g_array_index(statuses, LsProcessStatus, i);
        /* A process that has exited still counts as running while its last check is worked out. */
        if (status->state == LS_PROCESS_RUNNING && ls_find_live_thread(status->pid)) {
            first = status;
            count++;
        }
    }
    if (!first)
        return G_SOURCE_CONTINUE;
    g_auto(GStrv) words = ls_session_get_command(watch->session, first->id);
    g_autofree char *command = ls_format_command(words);
    g_autofree char *shortened = ls_text_shorten(command, 60);
    watch->awaits_daemons = TRUE;
    watch->notice_source = 0;
    ls_cli_say(
        ngettext("The program has ended. Waiting for %u process that it left: %s (process %d). "
                 "Ctrl-C reports now, and lets it run on.",
                 "The program has ended. Waiting for %u processes that it left, such as %s (process %d). "
                 "Ctrl-C reports now, and lets them run on.",
                 count),
        count, shortened, first->pid);
    return G_SOURCE_REMOVE;
}

static void on_program_ended(LsSession *session, Watch *watch)
{
    watch->notice_source = g_timeout_add(DAEMON_NOTICE_MILLISECONDS, tell_of_daemons, watch);
}

static void summarise_process(const LsProcess *process, const LsCheck *check)
{
    const LsProcessStatus *status = &process->status;
    g_autofree char *time = ls_format_duration(check->time);
    g_autofree char *live = ls_format_amount((LsAmount){status->heap.live_bytes, status->heap.live_blocks});
    g_autofree char *resident = ls_format_size(status->resident.rss_bytes);
    g_autofree char *lost = ls_format_size(ls_process_lost(process).bytes);
    g_autofree char *growth = ls_format_size(ls_process_gain(process));
    if (check->complete)
        ls_cli_say(_("Process %d after %s: %s live, %s resident, %s lost, %s of growth."), status->pid, time,
                   live, resident, lost, growth);
    else
        ls_cli_say(_("Process %d after %s: %s live, %s resident; the check is incomplete."), status->pid,
                   time, live, resident);
}

/* Saves the capture before it prints, so that a script that sees the line finds the new capture. */
static gboolean summarise(gpointer data)
{
    Watch *watch = data;
    g_autoptr(LsSnapshot) snapshot = ls_session_snapshot(watch->session);
    g_autoptr(GError) error = NULL;
    if (watch->capture && !ls_capture_save(snapshot, watch->capture, &error))
        ls_cli_say("%s", error->message);
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(snapshot->processes, i);
        const LsCheck *check = ls_process_last_check(process);
        gpointer id = GUINT_TO_POINTER(process->status.id);
        if (!check || ls_trigger_is_final(check->trigger) ||
            (process->status.bystander && !process->growth->len) ||
            GPOINTER_TO_UINT(g_hash_table_lookup(watch->summarised, id)) == check->number)
            continue;
        g_hash_table_insert(watch->summarised, id, GUINT_TO_POINTER(check->number));
        summarise_process(process, check);
    }
    watch->next_summary = g_get_monotonic_time() + (gint64)(watch->check_every / 2 * G_TIME_SPAN_SECOND);
    watch->summary_source = 0;
    return G_SOURCE_REMOVE;
}

/* Every child is checked as it ends, and there can be thousands: one snapshot serves all that come close
 * together. */
static void on_checked(LsSession *session, Watch *watch)
{
    gint64 milliseconds = (watch->next_summary - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
    if (!watch->summary_source)
        watch->summary_source = g_timeout_add((guint)CLAMP(milliseconds, 0, G_MAXINT), summarise, watch);
}

static gboolean on_time_up(gpointer data)
{
    Watch *watch = data;
    watch->end_source = 0;
    ls_session_stop(watch->session, LS_ALL_PROCESSES);
    return G_SOURCE_REMOVE;
}

static void on_finished(LsSession *session, Watch *watch)
{
    watch->done = TRUE;
}

LsSnapshot *ls_cli_watch(LsSession *session, double check_every, double seconds, const char *capture)
{
    catch_signals();
    pthread_sigmask(SIG_SETMASK, &mask_before_hold, NULL);
    g_autoptr(GHashTable) summarised = g_hash_table_new(NULL, NULL);
    Watch watch = {session, check_every, capture, .summarised = summarised};
    guint signal_source = g_unix_fd_add(signal_pipe[0], G_IO_IN, on_signal, &watch);
    g_signal_connect(session, "program-ended", G_CALLBACK(on_program_ended), &watch);
    g_signal_connect(session, "finished", G_CALLBACK(on_finished), &watch);
    if (check_every > 0)
        g_signal_connect(session, "checked", G_CALLBACK(on_checked), &watch);
    if (seconds > 0)
        watch.end_source = g_timeout_add((guint)MIN(seconds * 1000, G_MAXUINT), on_time_up, &watch);
    while (!watch.done)
        g_main_context_iteration(NULL, TRUE);

    g_signal_handlers_disconnect_by_data(session, &watch);
    g_source_remove(signal_source);
    g_clear_handle_id(&watch.end_source, g_source_remove);
    g_clear_handle_id(&watch.notice_source, g_source_remove);
    g_clear_handle_id(&watch.summary_source, g_source_remove);
    return ls_session_snapshot(session);
}
