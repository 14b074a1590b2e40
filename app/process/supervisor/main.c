/* Starts the program, reaps its descendants, and serves the app's orders. See protocol.h. */
#include "process/supervisor/hold.h"
#include "process/supervisor/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WATCH_INTERVAL_MS = 20, STOP_TIMEOUT_MS = 10000, PAUSED_APP_MS = 200 };

static int orders_socket, child_signals;
static pid_t app;

/* Whoever reads the program's output must see its end when the program closes it. */
static void close_all_but(int first, int second)
{
    int low = first < second ? first : second, high = first < second ? second : first;
    close_range(0, low - 1, 0);
    close_range(low + 1, high - 1, 0);
    close_range(high + 1, ~0U, 0);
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
        if (WIFCONTINUED(status) || !ls_hold_notice(pid, status))
            ls_launch_notice(pid, status);
    }
    return pid == 0;
}

static int stop_all_threads(const LsOrder *order)
{
    ls_hold_begin(order);
    for (int waited_ms = 0; waited_ms < STOP_TIMEOUT_MS;) {
        int state = ls_hold_advance();
        if (state != EINPROGRESS)
            return state;
        if (poll(&(struct pollfd){child_signals, POLLIN}, 1, WATCH_INTERVAL_MS) == 0) {
            waited_ms += WATCH_INTERVAL_MS;
            ls_hold_forget_ended();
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
    uint32_t n_threads = error ? 0 : ls_hold_count();
    if (error)
        ls_hold_release();
    send_receipt(error, n_threads);
    bool is_held = true;
    for (uint32_t i = 0; i < n_threads; i++) {
        LsStoppedThread thread = {0};
        if (is_held && !(is_held = await_app(POLLOUT)))
            ls_hold_release();
        if (is_held)
            ls_hold_describe(i, &thread);
        send(orders_socket, &thread, sizeof thread, MSG_NOSIGNAL);
    }
    if (error)
        return;
    is_held = is_held && await_app(POLLIN);
    bool has_survived = ls_hold_release();
    LsOrder resume;
    if (recv(orders_socket, &resume, sizeof resume, 0) > 0)
        send_receipt(!has_survived ? ESRCH : is_held ? 0 : EAGAIN, 0);
}

/* Having launched a program, it stays for as long as that has descendants; else for as long as the app. */
static void serve(bool has_launched)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    child_signals = signalfd(-1, &children, SFD_NONBLOCK);
    struct pollfd sources[] = {{child_signals, POLLIN}, {orders_socket, POLLIN}};
    while ((reap() || (!has_launched && sources[1].fd >= 0)) && poll(sources, 2, -1) > 0) {
        LsOrder order;
        if (!sources[1].revents)
            continue;
        if (recv(orders_socket, &order, sizeof order, 0) != sizeof order)
            sources[1].fd = -1;
        else if (order.kind == LS_ORDER_CONFIRM_SIGNAL)
            send_receipt(ls_launch_take_group_signal(order.pid) ? 0 : ESRCH, 0);
        else
            hold_for_check(&order);
    }
}

int main(int argc, char **argv)
{
    bool launches = argc >= 2 + LS_N_LAUNCH_ARGUMENTS;
    if (argc != 2 && !launches) {
        fputs("This is a part of Leakscope. Run leakscope or leakscope-cli instead.\n", stderr);
        return 2;
    }
    app = getppid();
    orders_socket = (int)strtol(argv[1], NULL, 10);
    fcntl(orders_socket, F_SETFD, FD_CLOEXEC);
    sigset_t all;
    sigfillset(&all);
    LsInherited inherited;
    sigprocmask(SIG_SETMASK, &all, &inherited.mask);
    inherited.child_action = signal(SIGCHLD, SIG_DFL);
    close_all_but(launches ? ls_launch(argv + 2, &inherited) : orders_socket, orders_socket);
    /* It may outlive the program's need for its folder, which could be about to be unmounted. */
    if (chdir("/") == 0)
        serve(launches);
    return 0;
}
