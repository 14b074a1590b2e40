/* A session that attaches to a running process. It records that one alone, and nothing can connect to it. */
#include "record/session-private.h"

#include "base/error.h"
#include "process/proc-files.h"

#include <glib/gi18n.h>

static LsSession *attach(const LsRunOptions *given, int pid, GError **error)
{
    if (given->profile != LS_PROFILE_MEMORY) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                            _("Only the memory profile can begin in a running process. For the others, start "
                              "the program with “leakscope-cli run”."));
        return NULL;
    }
    g_autofree char *executable = ls_read_executable(pid) ?: g_strdup("?");
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", pid);
    g_autoptr(LsRunOptions) options = ls_run_options_copy(given);
    g_strfreev(options->command);
    g_free(options->directory);
    options->command = ls_read_command(pid, executable);
    options->directory = g_file_read_link(link, NULL);
    options->follow_fork = options->follow_exec = FALSE;

    g_autoptr(LsSession) session = ls_session_new(options, error);
    if (!session || !(session->run.supervisor = ls_supervisor_start(NULL, error)))
        return NULL;
    session->is_attached = TRUE;
    LsStream *stream = NULL;
    if (!(session->attachment = ls_attachment_new(&session->run, pid, executable, &stream, error)))
        return NULL;
    session->main_pid = pid;
    LsLiveProcess *process = ls_session_add_live(session, pid);
    process->has_greeted = TRUE;
    process->recorder =
        ls_recorder_new(&session->run, &(LsProcessStatus){++session->last_id, pid, ls_parent_pid(pid)},
                        options->command, executable);
    ls_session_add_recorder(session, process->recorder);
    ls_recorder_expect_silent_exec(process->recorder);
    ls_recorder_start_with(process->recorder, stream);
    if (process->pidfd < 0)
        ls_session_end_live(process, LS_PROCESS_EXITED, -1);
    ls_session_begin_following(session);
    return g_steal_pointer(&session);
}

LsSession *ls_session_attach(const LsRunOptions *options, int pid, GError **error)
{
    g_autoptr(GError) cause = NULL;
    LsSession *session = attach(options, (int)ls_read_status_number(pid, "Tgid") ?: pid, &cause);
    if (!session)
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED, _("Cannot attach to process %d: %s"), pid,
                    cause->message);
    return session;
}
