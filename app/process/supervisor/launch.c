#include "process/supervisor/launch.h"

#include "process/supervisor/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int news_socket;
static pid_t app, program;

static void tell(LsNewsKind kind, int value)
{
    send(news_socket, &(LsNews){kind, value}, sizeof(LsNews), MSG_NOSIGNAL);
}

static void attach_terminal(int terminal)
{
    setsid();
    ioctl(terminal, TIOCSCTTY, 0);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        dup2(terminal, standard);
    /* A window's libraries may have left descriptors open that are nothing to the program. */
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
}

/* Leaves `program` at 0, having told the app why, if it could not be executed. */
static void launch(const char *folder, const char *file, char **arguments, const LsInherited *inherited)
{
    if (folder[0] && chdir(folder) != 0) {
        tell(LS_NEWS_NO_FOLDER, errno);
        return;
    }
    for (char **entry = environ; *entry; entry++)
        *entry += **entry == LS_SHIELD;

    int failure[2];
    pid_t child = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        signal(SIGCHLD, inherited->child_action);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        execvp(file, arguments);
        _exit(write(failure[1], &errno, sizeof errno) > 0 ? 127 : 126);
    }
    int error = errno;
    if (child > 0 && close(failure[1]) == 0 && read(failure[0], &error, sizeof error) == 0) {
        program = child;
        tell(LS_NEWS_STARTED, program);
    } else {
        tell(LS_NEWS_NO_EXEC, error);
    }
}

static int descriptor_from(const char *text)
{
    int descriptor = (int)strtol(text, NULL, 10);
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return descriptor;
}

static void limit_files(rlim_t count)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){count, files.rlim_max});
}

/* The app does so too, unless it is killed. */
static void remove_socket(void)
{
    unlink(getenv(LS_SOCKET_VARIABLE) ?: "");
}

int ls_launch(char **arguments, const LsInherited *inherited)
{
    app = getppid();
    news_socket = descriptor_from(arguments[0]);
    int terminal = descriptor_from(arguments[1]);
    if (terminal >= 0)
        attach_terminal(terminal);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    limit_files(strtoul(arguments[2], NULL, 10));
    launch(arguments[3], arguments[4], arguments + 5, inherited);
    atexit(remove_socket);
    return news_socket;
}

/* A program that reads Ctrl-Z as a key may stop only itself. The user's shell waits for the app. */
static void share_job_state(int status)
{
    static bool has_stopped_app;
    int number = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
    if (getppid() != app)
        return;
    if (number == SIGTSTP && getpgid(program) == getpgid(app)) {
        has_stopped_app = kill(app, SIGTSTP) == 0;
    } else if (!number && has_stopped_app) {
        kill(app, SIGCONT);
        has_stopped_app = false;
    }
}

void ls_launch_notice(pid_t pid, int status)
{
    if (pid != program)
        return;
    share_job_state(status);
    if (WIFEXITED(status) || WIFSIGNALED(status)) {
        tell(LS_NEWS_ENDED, status);
        program = 0;
    }
}

/* We block every signal, so one that was sent to the group that we share with the program is still pending.
 */
bool ls_launch_take_group_signal(int number)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    return sigtimedwait(&wanted, NULL, &(struct timespec){0}) == number && program &&
           getpgid(program) == getpgrp();
}
