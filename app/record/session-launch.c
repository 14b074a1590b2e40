/* A session that launches its program. It admits that program's descendants, and waits for them. */
#include "record/session-private.h"

#include "process/proc-files.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The id of one that has ended may be a stranger's by now. */
static gboolean is_admitted(const LsSession *session, int pid)
{
    const LsLiveProcess *process = ls_session_find_live(session, pid);
    return process && syscall(SYS_pidfd_send_signal, process->pidfd, 0, NULL, 0) == 0;
}

static gboolean is_descendant(int pid, gpointer session)
{
    return is_admitted(session, pid) || is_admitted(session, ls_parent_pid(pid)) ||
           ls_is_descendant(pid, ls_supervisor_get_pid(((LsSession *)session)->run.supervisor));
}

static gboolean on_news(int socket, GIOCondition condition, gpointer data)
{
    LsSession *session = data;
    LsLiveProcess *program = ls_session_find_live(session, session->main_pid);
    LsNews news;
    gboolean supervisor_lives = ls_launcher_read_news(session->launcher, &news);
    session->has_descendants &= supervisor_lives;
    if (supervisor_lives) {
        ls_session_end_live(program, WIFSIGNALED(news.value) ? LS_PROCESS_KILLED : LS_PROCESS_EXITED,
                            WIFSIGNALED(news.value) ? WTERMSIG(news.value) : WEXITSTATUS(news.value));
    } else if (program) {
        ls_recorder_set_problem(program->recorder,
                                _("Leakscope’s supervisor process was killed, so the program "
                                  "could no longer be followed. Run it again."));
        ls_session_end_live(program, LS_PROCESS_DETACHED, 0);
        ls_session_detach_all(session);
    }
    ls_session_consider_finishing(session);
    return supervisor_lives;
}

LsSession *ls_session_start(const LsRunOptions *options, GError **error)
{
    g_autoptr(LsSession) session = ls_session_new(options, error);
    if (!session || !(session->listener = ls_listener_new(error)) ||
        !(session->launcher = ls_launcher_start(options, session->allocators,
                                                ls_listener_get_name(session->listener), error)))
        return NULL;
    session->run.supervisor = session->launcher->supervisor;
    session->has_descendants = TRUE;
    ls_session_add_main(session, session->launcher->pid, getpid());
    ls_session_add_source(session, g_unix_fd_source_new(session->launcher->news, G_IO_IN),
                          G_SOURCE_FUNC(on_news), session);
    ls_listener_serve(session->listener, session->context, is_descendant, ls_session_answer_greeting,
                      session);
    ls_session_begin_following(session);
    return g_steal_pointer(&session);
}
