/* Answers the helpers' greetings, and so follows the program through fork and exec. */
#include "record/session-private.h"

#include "base/error.h"
#include "base/limits.h"
#include "process/proc-files.h"
#include "record/bystander.h"
#include "record/notices.h"
#include "record/program-file.h"

#include <glib/gi18n.h>

static gboolean is_bystander(const LsSession *session, const char *executable, const char *name,
                             const LsLiveProcess *before)
{
    LsLineage lineage = {(const char *const *)session->run.options->command, session->main_executable,
                         before && before->recorder ? ls_recorder_get_executable(before->recorder) : NULL};
    return ls_is_bystander(executable, name, &lineage);
}

static gboolean is_loader(const char *executable)
{
    return g_pattern_match_simple("ld-*.so*", basename(executable));
}

/* The program that the process runs: `executable` itself, unless that is the loader, as in
 * "ld.so --library-path lib ./server". */
static char *see_through_loader(int pid, const char *executable, char *const *command)
{
    static const char *const options_with_value[] = {
        "--argv0",         "--audit",        "--glibc-hwcaps-mask", "--glibc-hwcaps-prepend",
        "--inhibit-rpath", "--library-path", "--preload",           NULL};
    if (!is_loader(executable))
        return g_strdup(executable);
    char *const *word = command + 1;
    while (*word && g_str_has_prefix(*word, "--"))
        word += word[1] && g_strv_contains(options_with_value, *word) ? 2 : 1;
    if (!*word)
        return g_strdup(executable);
    g_autofree char *path =
        g_path_is_absolute(*word) ? g_strdup(*word) : g_strdup_printf("/proc/%d/cwd/%s", pid, *word);
    return realpath(path, NULL) ?: g_strdup(executable);
}

void ls_session_add_main(LsSession *session, int pid, int parent_pid)
{
    char **command = session->run.options->command;
    session->main_pid = pid;
    g_autofree char *executable = ls_read_executable(pid);
    session->main_executable = see_through_loader(pid, executable ?: command[0], command);
    LsLiveProcess *process = ls_session_add_live(session, pid);
    LsProcessStatus identity = {++session->last_id, pid, parent_pid,
                                .bystander =
                                    is_bystander(session, session->main_executable, command[0], NULL)};
    process->recorder = ls_recorder_new(&session->run, &identity, command, session->main_executable);
    ls_session_add_recorder(session, process->recorder);
}

static LsRecorder *new_recorder(LsSession *session, const LsLiveProcess *process, const LsGreeting *greeting)
{
    LsProcessStatus identity = {++session->last_id, process->pid, ls_parent_pid(process->pid),
                                .forked = greeting->kind == LS_GREETING_FORKED};
    g_autoptr(LsRecorder) parent =
        identity.forked ? ls_session_find_recorder(session, greeting->sender, NULL) : NULL;
    if (parent)
        return ls_recorder_new_child(parent, identity);
    g_autofree char *executable = ls_read_executable(process->pid) ?: g_strdup(session->main_executable);
    g_auto(GStrv) command = ls_read_command(process->pid, executable);
    g_autofree char *program = see_through_loader(process->pid, executable, command);
    identity.bystander = is_bystander(session, program, command[0], process);
    return ls_recorder_new(&session->run, &identity, command, program);
}

static gboolean is_followed(const LsSession *session, int pid, gboolean forked)
{
    const LsRunOptions *options = session->run.options;
    const LsLiveProcess *process = ls_session_find_live(session, pid);
    if (process && process->is_detached)
        return FALSE;
    if (process && !process->has_greeted)
        return TRUE;
    return (options->follow_fork || pid == session->main_pid) && (forked || options->follow_exec);
}

static const LsLinkedAllocator *find_allocator(LsSession *session, int pid, const LsRecorder *recorder)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid), *executable = g_file_read_link(link, NULL);
    return ls_linked_allocators_find(session->allocators, ls_recorder_get_executable(recorder),
                                     executable && is_loader(executable) ? NULL : link);
}

static int start_recording(LsSession *session, int pid, const LsGreeting *greeting)
{
    gboolean forked = greeting->kind == LS_GREETING_FORKED;
    LsLiveProcess *process = ls_session_find_live(session, pid);
    if (process && process->has_greeted)
        ls_recorder_end(process->recorder, LS_PROCESS_REPLACED, 0);
    if (!is_followed(session, pid, forked))
        return -1;
    g_autoptr(GError) error = NULL;
    if (!process && !ls_limits_check_descriptors(LS_SPARE_DESCRIPTORS, &error)) {
        g_autofree char *executable = ls_read_executable(pid);
        ls_session_add_unrecorded(session, (LsProcessStatus){.pid = pid, .parent_pid = ls_parent_pid(pid)},
                                  executable ?: "?", error->message);
        return -1;
    }
    if (!process)
        process = ls_session_add_live(session, pid);

    const LsRunOptions *options = session->run.options;
    LsSettings settings = {options->max_depth, options->frame_pointers, options->leak_check,
                           .rate = options->rate};
    if (greeting->pid == pid) {
        settings.app_pid = getpid();
        settings.app_tid = gettid();
    }
    if (options->leak_check && !forked)
        ls_find_sanitizer_functions(pid, &settings);
    gboolean is_new = process->has_greeted || !process->recorder;
    g_autoptr(LsRecorder) recorder =
        is_new ? new_recorder(session, process, greeting) : ls_recorder_ref(process->recorder);
    settings.process_id = ls_recorder_get_status(recorder).id;
    int file = ls_recorder_start(recorder, &settings, find_allocator(session, pid, recorder));
    process->has_greeted = TRUE;
    if (is_new) {
        g_mutex_lock(&session->lock);
        g_clear_pointer(&process->recorder, ls_recorder_unref);
        process->recorder = ls_recorder_ref(recorder);
        g_mutex_unlock(&session->lock);
        ls_session_add_recorder(session, recorder);
    }
    if (process->pidfd < 0 && pid != session->main_pid)
        ls_session_end_live(process, LS_PROCESS_EXITED, -1);
    return file;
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
    const LsLiveProcess *process = ls_session_find_live(session, pid);
    if ((process && process->is_detached) || !is_followed(session, replaces ? pid : 0, FALSE))
        return FALSE;
    g_autofree char *path = find_program(pid, greeting);
    g_autoptr(GError) error = NULL;
    if (!path || ls_program_inspect(path, session->allocators, &error) ||
        !g_error_matches(error, LS_ERROR, LS_ERROR_PROGRAM_UNSUPPORTED))
        return TRUE;
    LsProcessStatus identity = {.pid = replaces ? pid : 0,
                                .parent_pid = replaces ? ls_parent_pid(pid) : pid,
                                .bystander = is_bystander(session, path, path, replaces ? process : NULL)};
    ls_session_add_unrecorded(session, identity, path, error->message);
    return FALSE;
}

gboolean ls_session_answer_greeting(int pid, const LsGreeting *greeting, int *file, gpointer data)
{
    if (greeting->kind == LS_GREETING_STARTED || greeting->kind == LS_GREETING_FORKED) {
        *file = start_recording(data, pid, greeting);
        return *file >= 0;
    }
    gboolean preloads = should_preload(data, pid, greeting);
    const LsLiveProcess *process = ls_session_find_live(data, pid);
    if (!preloads && process && greeting->kind == LS_GREETING_WILL_EXEC)
        ls_recorder_expect_silent_exec(process->recorder);
    return preloads;
}

/* What a system tool starts while it is out of our reach is unknown, and could be the user's. A service that
 * a library keeps outside the folders of commands, such as an image loader, is taken to start nothing of
 * theirs. */
static gboolean is_harmless_to_miss(const LsSession *session, const char *path)
{
    return is_bystander(session, path, path, NULL) &&
           (!strstr(path, "bin/") || !ls_program_may_start_others(path));
}

static void list_one_missed(LsSession *session, const LsMissedGreeting *missed)
{
    const LsRunOptions *options = session->run.options;
    gboolean forked = missed->kind == LS_GREETING_FORKED;
    g_autoptr(LsRecorder) sender = ls_session_find_recorder(session, missed->sender, NULL);
    LsProcessStatus ancestor = sender ? ls_recorder_get_status(sender) : (LsProcessStatus){0};
    const char *path = !forked  ? missed->path
                       : sender ? ls_recorder_get_executable(sender)
                                : session->main_executable;
    LsProcessStatus identity = {.parent_pid = ancestor.pid,
                                .bystander =
                                    forked ? ancestor.bystander : is_harmless_to_miss(session, path)};
    gboolean is_followed =
        forked ? options->follow_fork
               : options->follow_exec && (options->follow_fork || missed->kind == LS_GREETING_WILL_EXEC);
    if (!is_followed || !g_hash_table_add(session->missed, g_strdup_printf("%d%s", identity.bystander, path)))
        return;
    ls_session_add_unrecorded(
        session, identity, path,
        missed->is_filtered
            ? _("A seccomp filter forbids the system calls by which it would reach Leakscope, so it was not "
                "recorded. "
                "Run the program without its sandbox.")
            : _("It could not reach Leakscope, so it was not recorded. That happens in a sandbox or a chroot "
                "that refuses sockets or hides Leakscope’s files, with no descriptor to spare, or as a user "
                "who cannot read those files. Start Leakscope inside that setting instead."));
}

void ls_session_list_missed(LsSession *session)
{
    g_autoptr(GArray) missed = session->listener ? ls_listener_take_missed(session->listener) : NULL;
    for (guint i = 0; missed && i < missed->len; i++)
        list_one_missed(session, &g_array_index(missed, LsMissedGreeting, i));
}
