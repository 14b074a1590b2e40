/* Follows the program through fork and exec, and decides when the run is over. */
#include "record/session-private.h"

#include "base/error.h"
#include "process/image.h"
#include "process/proc-files.h"
#include "record/bystander.h"
#include "record/program-file.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HEARTBEAT_MS = 100,
    /* Once only system tools are left, the time in which one of them may still start a program of the user's.
     */
    GRACE_MS = 1500,
};

static GSource *attach(const LsSession *session, GSource *source, GSourceFunc callback, gpointer data)
{
    g_source_set_callback(source, callback, data, NULL);
    g_source_attach(source, session->context);
    g_source_unref(source);
    return source;
}

static int program_pid(const LsSession *session)
{
    return ls_launcher_get_program_pid(session->run.launcher);
}

/* Only the session's thread changes the table, so it reads without the lock. */
static LsLiveProcess *find_live(const LsSession *session, int pid)
{
    return g_hash_table_lookup(session->live, GINT_TO_POINTER(pid));
}

static void free_live(gpointer data)
{
    LsLiveProcess *process = data;
    if (process->watch)
        g_source_destroy(process->watch);
    if (process->pidfd >= 0)
        close(process->pidfd);
    g_clear_pointer(&process->recorder, ls_recorder_unref);
    g_free(process);
}

static void bury(LsLiveProcess *process, LsProcessState state, int status)
{
    LsSession *session = process->session;
    if (!process->has_greeted)
        ls_recorder_set_problem(
            process->recorder,
            _("The program ended before Leakscope’s helper could start in it. See whether it "
              "starts without Leakscope, and whether it is linked against glibc."));
    ls_recorder_end(process->recorder, state, status);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    g_hash_table_remove(session->live, GINT_TO_POINTER(process->pid));
}

static gboolean on_process_gone(int pidfd, GIOCondition condition, gpointer data)
{
    bury(data, LS_PROCESS_EXITED, -1);
    return G_SOURCE_REMOVE;
}

static LsLiveProcess *add_live(LsSession *session, int pid)
{
    LsLiveProcess *process = g_new(LsLiveProcess, 1);
    *process = (LsLiveProcess){session, pid, (int)syscall(SYS_pidfd_open, pid, 0)};
    /* The supervisor tells of the launched process's end, with its status. */
    if (pid != program_pid(session) && process->pidfd >= 0)
        process->watch = attach(session, g_unix_fd_source_new(process->pidfd, G_IO_IN),
                                G_SOURCE_FUNC(on_process_gone), process);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    g_hash_table_insert(session->live, GINT_TO_POINTER(pid), process);
    return process;
}

static void enlist(LsSession *session, LsRecorder *recorder)
{
    g_mutex_lock(&session->lock);
    g_ptr_array_add(session->recorders, ls_recorder_ref(recorder));
    g_hash_table_add(session->unfinished, recorder);
    g_mutex_unlock(&session->lock);
    /* A shell loop in the background would otherwise renew the grace for ever. */
    if (!ls_recorder_get_status(recorder).bystander)
        g_clear_pointer(&session->grace, g_source_destroy);
    ls_session_emit(session, LS_SESSION_PROCESSES_CHANGED, 0);
}

static gboolean is_bystander(const LsSession *session, const char *executable, const char *name,
                             const LsLiveProcess *before)
{
    LsLineage lineage = {(const char *const *)session->run.options->command, session->launched,
                         before && before->recorder ? ls_recorder_get_executable(before->recorder) : NULL};
    return ls_is_bystander(executable, name, &lineage);
}

static LsRecorder *new_recorder(LsSession *session, const LsLiveProcess *process, gboolean forked)
{
    LsProcessStatus identity = {++session->last_id, process->pid, ls_parent_pid(process->pid),
                                .forked = forked};
    const LsLiveProcess *parent = forked ? find_live(session, identity.parent_pid) : NULL;
    g_autofree char *executable = ls_read_executable(process->pid);
    if (!executable)
        executable = g_strdup(parent ? ls_recorder_get_executable(parent->recorder) : session->launched);
    g_auto(GStrv) command = ls_read_command(process->pid, executable);
    identity.bystander = parent ? ls_recorder_get_status(parent->recorder).bystander
                                : is_bystander(session, executable, command[0], process);
    return ls_recorder_new(&session->run, &identity, command, executable);
}

static gboolean is_followed(const LsSession *session, int pid, gboolean forked)
{
    const LsRunOptions *options = session->run.options;
    const LsLiveProcess *process = find_live(session, pid);
    if (process && process->is_let_go)
        return FALSE;
    if (process && !process->has_greeted)
        return TRUE;
    return (options->follow_fork || pid == program_pid(session)) && (forked || options->follow_exec);
}

static int start_recording(LsSession *session, int pid, const LsGreeting *greeting)
{
    gboolean forked = greeting->kind == LS_GREETING_FORKED;
    LsLiveProcess *process = find_live(session, pid);
    if (process && process->has_greeted)
        ls_recorder_end(process->recorder, LS_PROCESS_REPLACED, 0);
    if (!is_followed(session, pid, forked))
        return -1;
    if (!process)
        process = add_live(session, pid);

    const LsRunOptions *options = session->run.options;
    LsSettings settings = {options->max_depth, options->frame_pointers, options->leak_check,
                           .rate = options->rate};
    if (greeting->pid == pid) {
        settings.app_pid = getpid();
        settings.app_tid = gettid();
    }
    gboolean is_new = process->has_greeted || !process->recorder;
    g_autoptr(LsRecorder) recorder =
        is_new ? new_recorder(session, process, forked) : ls_recorder_ref(process->recorder);
    int file = ls_recorder_start(recorder, &settings);
    process->has_greeted = TRUE;
    if (is_new) {
        g_mutex_lock(&session->lock);
        g_clear_pointer(&process->recorder, ls_recorder_unref);
        process->recorder = ls_recorder_ref(recorder);
        g_mutex_unlock(&session->lock);
        enlist(session, recorder);
    }
    if (process->pidfd < 0 && pid != program_pid(session))
        bury(process, LS_PROCESS_EXITED, -1);
    return file;
}

static void note_unrecorded(LsSession *session, LsProcessStatus identity, const char *path,
                            const char *problem)
{
    identity.id = ++session->last_id;
    g_autoptr(LsRecorder) recorder =
        ls_recorder_new(&session->run, &identity, (char *[]){(char *)path, NULL}, path);
    enlist(session, recorder);
    ls_recorder_set_problem(recorder, problem);
    ls_recorder_end(recorder, LS_PROCESS_DETACHED, 0);
}

/* NULL if there is no such program. */
static char *find_program(int pid, const LsGreeting *greeting)
{
    const char *name = greeting->text, *search_path = name + strlen(name) + 1;
    if (g_str_has_prefix(search_path, LS_DESCRIPTOR_FOLDER)) {
        g_autofree char *link =
            g_strdup_printf("/proc/%d/fd/%s", pid, search_path + strlen(LS_DESCRIPTOR_FOLDER));
        g_autofree char *opened = g_file_read_link(link, NULL);
        return opened ? g_build_filename(opened, name, NULL) : NULL;
    }
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", pid), *folder = g_file_read_link(link, NULL);
    return name[0] ? ls_program_find(name, folder, search_path[0] ? search_path : NULL, NULL) : NULL;
}

static gboolean should_preload(LsSession *session, int pid, const LsGreeting *greeting)
{
    gboolean replaces = greeting->kind == LS_GREETING_WILL_EXEC;
    const LsLiveProcess *process = find_live(session, pid);
    if ((process && process->is_let_go) || !is_followed(session, replaces ? pid : 0, FALSE))
        return FALSE;
    g_autofree char *path = find_program(pid, greeting);
    g_autoptr(GError) error = NULL;
    if (!path || ls_program_inspect(path, &error) ||
        !g_error_matches(error, LS_ERROR, LS_ERROR_PROGRAM_UNSUPPORTED))
        return TRUE;
    LsProcessStatus identity = {.pid = replaces ? pid : 0,
                                .parent_pid = replaces ? ls_parent_pid(pid) : pid,
                                .bystander = is_bystander(session, path, path, replaces ? process : NULL)};
    note_unrecorded(session, identity, path, error->message);
    return FALSE;
}

static gboolean on_greeting(int pid, const LsGreeting *greeting, int *file, gpointer data)
{
    if (greeting->kind == LS_GREETING_STARTED || greeting->kind == LS_GREETING_FORKED) {
        *file = start_recording(data, pid, greeting);
        return *file >= 0;
    }
    gboolean preloads = should_preload(data, pid, greeting);
    const LsLiveProcess *process = find_live(data, pid);
    if (!preloads && process && greeting->kind == LS_GREETING_WILL_EXEC)
        ls_recorder_expect_silent_exec(process->recorder);
    return preloads;
}

static gboolean admit(int pid, gpointer data)
{
    return ls_launcher_is_ancestor_of(((LsSession *)data)->run.launcher, pid);
}

static gpointer check_all(gpointer data)
{
    LsSession *session = data;
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(session, LS_ALL_PROCESSES);
    for (guint i = 0; i < recorders->len; i++) {
        LsRecorder *recorder = g_ptr_array_index(recorders, i);
        if (!ls_recorder_get_status(recorder).bystander)
            ls_recorder_check(recorder, LS_TRIGGER_SCHEDULE, 0);
    }
    g_atomic_int_set(&session->is_checking, FALSE);
    return NULL;
}

static gboolean on_schedule(gpointer data)
{
    LsSession *session = data;
    if (g_atomic_int_compare_and_exchange(&session->is_checking, FALSE, TRUE)) {
        g_clear_pointer(&session->scheduled_check, g_thread_join);
        session->scheduled_check = g_thread_new("schedule", check_all, session);
    }
    return G_SOURCE_CONTINUE;
}

static gboolean on_heartbeat(gpointer data)
{
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(data, LS_ALL_PROCESSES);
    for (guint i = 0; i < recorders->len; i++)
        ls_recorder_beat(g_ptr_array_index(recorders, i));
    return G_SOURCE_CONTINUE;
}

static void detach_all(LsSession *session)
{
    g_clear_pointer(&session->listener, ls_listener_free);
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(session, LS_ALL_PROCESSES);
    for (guint i = 0; i < recorders->len; i++)
        ls_recorder_end(g_ptr_array_index(recorders, i), LS_PROCESS_DETACHED, 0);
}

static void consider_finishing(LsSession *session);

/* A tool that lingers, such as an agent or a bus, must not keep the run open for ever. */
static gboolean on_grace_over(gpointer data)
{
    LsSession *session = data;
    session->grace = NULL;
    session->has_descendants = FALSE;
    detach_all(session);
    consider_finishing(session);
    return G_SOURCE_REMOVE;
}

static void consider_finishing(LsSession *session)
{
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(session, LS_ALL_PROCESSES);
    const LsLiveProcess *program = find_live(session, program_pid(session));
    if (session->is_finished || (program && !program->is_let_go))
        return;
    for (guint i = 0; i < recorders->len; i++) {
        if (!ls_recorder_get_status(g_ptr_array_index(recorders, i)).bystander)
            return;
    }
    guint grace_ms = session->run.options->follow_fork ? GRACE_MS : 0;
    if (session->has_descendants && !session->grace)
        session->grace = attach(session, g_timeout_source_new(grace_ms), on_grace_over, session);
    if (session->has_descendants || recorders->len)
        return;
    g_clear_pointer(&session->listener, ls_listener_free);
    g_atomic_int_set(&session->is_finished, TRUE);
    ls_session_emit(session, LS_SESSION_FINISHED, 0);
}

static void end_program(LsSession *session, LsProcessState state, int status)
{
    g_atomic_int_set(&session->exit_status, state == LS_PROCESS_KILLED ? 128 + status : MAX(status, 0));
    bury(find_live(session, program_pid(session)), state, status);
    ls_session_emit(session, LS_SESSION_PROGRAM_ENDED, 0);
}

static gboolean on_news(int socket, GIOCondition condition, gpointer data)
{
    LsSession *session = data;
    const LsLiveProcess *program = find_live(session, program_pid(session));
    int status;
    gboolean supervisor_lives = ls_launcher_read_news(session->run.launcher, &status);
    if (supervisor_lives) {
        end_program(session, WIFSIGNALED(status) ? LS_PROCESS_KILLED : LS_PROCESS_EXITED,
                    WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    } else {
        session->has_descendants = FALSE;
        if (program) {
            ls_recorder_set_problem(program->recorder,
                                    _("Leakscope’s supervisor process was killed, so the program "
                                      "could no longer be followed. Run it again."));
            end_program(session, LS_PROCESS_DETACHED, 0);
            detach_all(session);
        }
    }
    consider_finishing(session);
    return supervisor_lives;
}

typedef struct {
    LsSession *session;
    LsRecorder *recorder;
} Finish;

static gboolean on_recorder_finished(gpointer data)
{
    LsSession *session = ((Finish *)data)->session;
    LsRecorder *recorder = ((Finish *)data)->recorder;
    LsProcessStatus status = ls_recorder_get_status(recorder);
    const char *lost = ls_recorder_get_lost_program(recorder);
    if (lost)
        note_unrecorded(session, (LsProcessStatus){.parent_pid = status.pid}, lost,
                        _("It could not reach Leakscope, so it was not recorded. That happens in a network "
                          "namespace, in a chroot, with no descriptor to spare, or as a user who cannot read "
                          "Leakscope’s files. Start Leakscope inside that setting instead."));
    /* The copy that a fork makes only in order to exec says nothing that its successor does not. */
    gboolean is_noise = status.forked && status.state == LS_PROCESS_REPLACED && !status.lost_bytes &&
                        !ls_recorder_has_problem(recorder);
    g_mutex_lock(&session->lock);
    g_hash_table_remove(session->unfinished, recorder);
    if (is_noise)
        g_ptr_array_remove(session->recorders, recorder);
    g_mutex_unlock(&session->lock);
    ls_session_emit(session, LS_SESSION_PROCESSES_CHANGED, 0);
    consider_finishing(session);
    return G_SOURCE_REMOVE;
}

static void on_recorder_news(LsRecorder *recorder, LsRecorderNews news, gpointer data)
{
    LsSession *session = data;
    if (news == LS_RECORDER_CHECKED) {
        ls_session_emit(session, LS_SESSION_CHECKED, ls_recorder_get_status(recorder).id);
        return;
    }
    g_autoptr(GSource) idle = g_idle_source_new();
    g_source_set_priority(idle, G_PRIORITY_DEFAULT);
    g_source_set_callback(idle, on_recorder_finished, g_memdup2(&(Finish){session, recorder}, sizeof(Finish)),
                          g_free);
    g_source_attach(idle, session->context);
}

static gpointer follow(gpointer data)
{
    LsSession *session = data;
    while (!g_atomic_int_get(&session->is_closing))
        g_main_context_iteration(session->context, TRUE);
    detach_all(session);
    g_clear_pointer(&session->scheduled_check, g_thread_join);
    return NULL;
}

void ls_session_begin_following(LsSession *session)
{
    const LsRunOptions *options = session->run.options;
    session->run.tell = on_recorder_news;
    session->run.data = session;
    session->context = g_main_context_new();
    session->live = g_hash_table_new_full(NULL, NULL, NULL, free_live);
    session->has_descendants = TRUE;
    session->launched = ls_read_executable(program_pid(session));
    if (!session->launched)
        session->launched = g_strdup(options->command[0]);

    LsLiveProcess *program = add_live(session, program_pid(session));
    LsProcessStatus identity = {++session->last_id, program->pid, getpid()};
    identity.bystander = is_bystander(session, session->launched, options->command[0], NULL);
    program->recorder = ls_recorder_new(&session->run, &identity, options->command, session->launched);
    enlist(session, program->recorder);

    ls_listener_serve(session->listener, session->context, admit, on_greeting, session);
    attach(session, g_unix_fd_source_new(ls_launcher_get_news_fd(session->run.launcher), G_IO_IN),
           G_SOURCE_FUNC(on_news), session);
    attach(session, g_timeout_source_new(HEARTBEAT_MS), on_heartbeat, session);
    if (options->check_every > 0 && options->leak_check)
        attach(session, g_timeout_source_new((guint)CLAMP(options->check_every * 1000, 1, G_MAXINT)),
               on_schedule, session);
    session->thread = g_thread_new("session", follow, session);
}

void ls_session_end_following(LsSession *session)
{
    g_atomic_int_set(&session->is_closing, TRUE);
    g_main_context_wakeup(session->context);
    g_thread_join(session->thread);
    for (guint i = 0; i < session->recorders->len; i++)
        ls_recorder_join(g_ptr_array_index(session->recorders, i));
    g_hash_table_unref(session->live);
    g_main_context_unref(session->context);
    g_free(session->launched);
}
