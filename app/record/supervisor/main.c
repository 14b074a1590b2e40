/* Starts the program, reaps its descendants, and serves the app's orders. See protocol.h. */
#include "protocol.h"
#include "tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WATCH_INTERVAL_MS = 20, STOP_TIMEOUT_MS = 10000, PAUSED_APP_MS = 200 };

static int news_socket, orders_socket, child_signals;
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
static void launch(const char *folder, const char *file, char **arguments)
{
    sigset_t all, inherited_mask;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inherited_mask);
    sighandler_t inherited_child_action = signal(SIGCHLD, SIG_DFL);
    if (folder[0] && chdir(folder) != 0) {
        tell(LS_NEWS_NO_FOLDER, errno);
        return;
    }
    for (char **entry = environ; *entry; entry++)
        *entry += **entry == LS_SHIELD;

    int failure[2];
    pid_t child = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        signal(SIGCHLD, inherited_child_action);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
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

/* Whoever reads the program's output must see its end when the program closes it. */
static void close_all_but(int first, int second)
{
    int low = first < second ? first : second, high = first < second ? second : first;
    close_range(0, low - 1, 0);
    close_range(low + 1, high - 1, 0);
    close_range(high + 1, ~0U, 0);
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

/* Returns false once no descendant is left. */
static bool reap(void)
{
    struct signalfd_siginfo unused;
    while (read(child_signals, &unused, sizeof unused) > 0)
        continue;
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0) {
        bool was_traced = !WIFCONTINUED(status) && ls_tracer_notice(pid, status);
        if (pid == program && !was_traced)
            share_job_state(status);
        if (pid == program && (WIFEXITED(status) || WIFSIGNALED(status))) {
            tell(LS_NEWS_ENDED, status);
            program = 0;
        }
    }
    return pid == 0;
}

static int stop_all_threads(const LsOrder *order)
{
    ls_tracer_begin(order);
    for (int waited_ms = 0; waited_ms < STOP_TIMEOUT_MS;) {
        int state = ls_tracer_advance();
        if (state != EINPROGRESS)
            return state;
        if (poll(&(struct pollfd){child_signals, POLLIN}, 1, WATCH_INTERVAL_MS) == 0) {
            waited_ms += WATCH_INTERVAL_MS;
            ls_tracer_forget_ended();
        }
        reap();
    }
    return ETIMEDOUT;
}

/* Returns false if the app is gone, or was found paused. */
static bool await_app(short event)
{
    struct pollfd orders = {orders_socket, event};
    while (poll(&orders, 1, PAUSED_APP_MS) == 0) {
        char state = ls_thread_state(app, app);
        if (state == 'T' || state == 't')
            return false;
    }
    return !(orders.revents & (POLLHUP | POLLERR));
}

static void send_receipt(int error, uint32_t n_threads)
{
    send(orders_socket, &(LsReceipt){error, n_threads}, sizeof(LsReceipt), MSG_NOSIGNAL);
}

static void hold_for_check(const LsOrder *order)
{
    int error = stop_all_threads(order);
    uint32_t n_threads = error ? 0 : ls_tracer_count();
    if (error)
        ls_tracer_release();
    send_receipt(error, n_threads);
    bool is_held = true;
    for (uint32_t i = 0; i < n_threads; i++) {
        LsStoppedThread thread = {0};
        if (is_held && !(is_held = await_app(POLLOUT)))
            ls_tracer_release();
        if (is_held)
            ls_tracer_describe(i, &thread);
        send(orders_socket, &thread, sizeof thread, MSG_NOSIGNAL);
    }
    if (error)
        return;
    is_held = is_held && await_app(POLLIN);
    bool has_survived = ls_tracer_release();
    LsOrder resume;
    if (recv(orders_socket, &resume, sizeof resume, 0) > 0)
        send_receipt(!has_survived ? ESRCH : is_held ? 0 : EAGAIN, 0);
}

/* We block every signal, so one that was sent to the group that we share with the program is still pending.
 */
static bool take_group_signal(int number)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    return sigtimedwait(&wanted, NULL, &(struct timespec){0}) == number && program &&
           getpgid(program) == getpgrp();
}

static void serve(void)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    child_signals = signalfd(-1, &children, SFD_NONBLOCK);
    struct pollfd sources[] = {{child_signals, POLLIN}, {orders_socket, POLLIN}};
    while (reap() && poll(sources, 2, -1) > 0) {
        LsOrder order;
        if (!sources[1].revents)
            continue;
        if (recv(orders_socket, &order, sizeof order, 0) != sizeof order)
            sources[1].fd = -1;
        else if (order.kind == LS_ORDER_CONFIRM_SIGNAL)
            send_receipt(take_group_signal(order.pid) ? 0 : ESRCH, 0);
        else
            hold_for_check(&order);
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

int main(int argc, char **argv)
{
    if (argc < 8) {
        fputs("This is a part of Leakscope. Run leakscope or leakscope-cli instead.\n", stderr);
        return 2;
    }
    app = getppid();
    news_socket = descriptor_from(argv[1]);
    orders_socket = descriptor_from(argv[2]);
    int terminal = descriptor_from(argv[3]);
    if (terminal >= 0)
        attach_terminal(terminal);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    limit_files(strtoul(argv[4], NULL, 10));
    launch(argv[5], argv[6], argv + 7);
    close_all_but(news_socket, orders_socket);
    /* It may outlive the program's need for its folder, which could be about to be unmounted. */
    if (chdir("/") == 0)
        serve();
    return 0;
}
