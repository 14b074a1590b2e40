#include "process/supervisor/orders.h"

#include "process/supervisor/copies.h"
#include "process/supervisor/follow.h"
#include "process/supervisor/hold.h"
#include "process/supervisor/launch.h"
#include "process/supervisor/loan.h"
#include "process/supervisor/thread-status.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    WATCH_INTERVAL_MS = 20,
    STOP_TIMEOUT_MS = 10000,
    PAUSED_APP_MS = 200,
    SETTLE_STEP_US = 100,
    SETTLE_US = 20000,
    TRACER_STACK_SIZE = 256 * 1024,
};

static pid_t app;
static int orders_socket, child_signals;
static timer_t wake_timer;

/* Stopped by SIGSTOP during a hold, we would keep the program stopped. Each wait puts this alarm off. */
static void continue_after(time_t seconds)
{
    timer_settime(wake_timer, 0, &(struct itimerspec){.it_value = {seconds}}, NULL);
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
        if (WIFEXITED(status) || WIFSIGNALED(status))
            ls_copies_notice_end(pid);
        if (WIFCONTINUED(status) ||
            !(ls_loan_notice(pid, status) || ls_hold_notice(pid, status) || ls_follow_notice(pid, status)))
            ls_launch_notice(pid, status);
    }
    return pid == 0;
}

/* Returns false if nothing happened to any child or traced thread in that time. */
static bool await_children(long microseconds)
{
    continue_after(1);
    const struct timespec limit = {0, microseconds * 1000};
    bool has_news = ppoll(&(struct pollfd){child_signals, POLLIN}, 1, &limit, NULL) > 0;
    if (!has_news)
        ls_hold_forget_ended();
    reap();
    return has_news;
}

static int stop_all_threads(void)
{
    for (int waited_ms = 0; waited_ms < STOP_TIMEOUT_MS;) {
        int state = ls_hold_advance();
        if (state != EINPROGRESS)
            return state;
        if (!await_children(WATCH_INTERVAL_MS * 1000L))
            waited_ms += WATCH_INTERVAL_MS;
    }
    return ETIMEDOUT;
}

static bool is_app_paused(void)
{
    char state = ls_read_thread_status(app, app).state;
    return state == 'T' || state == 't';
}

/* Returns 0, or the reason to end the hold now. */
static int await_app(short event)
{
    struct pollfd orders = {orders_socket, event};
    for (int waited_ms = 0; continue_after(1), poll(&orders, 1, WATCH_INTERVAL_MS) == 0;) {
        if ((waited_ms += WATCH_INTERVAL_MS) >= PAUSED_APP_MS && is_app_paused())
            return EAGAIN;
        if (ls_hold_is_spoiled())
            return EINTR;
    }
    return orders.revents & (POLLHUP | POLLERR) ? EPIPE : 0;
}

static void send_receipt(int error, uint32_t count)
{
    send(orders_socket, &(LsReceipt){error, count}, sizeof(LsReceipt), MSG_NOSIGNAL);
}

static void send_memory(LsRange range)
{
    static char bytes[LS_LARGEST_READ];
    size_t size = range.end - range.start;
    size = ls_hold_read(range.start, bytes, size < sizeof bytes ? size : sizeof bytes);
    send_receipt(0, size);
    if (size)
        send(orders_socket, bytes, size, MSG_NOSIGNAL);
}

static void send_copy(const LsOrder *order)
{
    pid_t copy = ls_hold_copy(order);
    for (reap(); ls_hold_awaits_stop();)
        await_children(WATCH_INTERVAL_MS * 1000L);
    send_receipt(0, copy);
}

typedef struct {
    const LsOrder *order;
    pid_t tracer;
    bool has_begun;    /* the app was told that the process is still */
    uint32_t n_unsent; /* of the threads that it was promised */
    bool was_resumed;
    int error;
} Hold;

/* Returns 0, or the reason to end the hold. */
static int serve_order(const LsOrder *order)
{
    if (order->kind == LS_ORDER_READ) {
        send_memory(order->range);
        return 0;
    }
    if (order->kind == LS_ORDER_COPY) {
        send_copy(order);
        return 0;
    }
    LsReceipt receipt = ls_loan_serve(order, await_children);
    send(orders_socket, &receipt, sizeof receipt, MSG_NOSIGNAL);
    return receipt.error;
}

/* Returns 0 when the app has ordered the end of the hold, or else the reason for its end. */
static int serve_hold(Hold *hold)
{
    int error = stop_all_threads();
    if (error)
        return error;
    hold->has_begun = true;
    send_receipt(0, hold->n_unsent = ls_hold_count());
    for (uint32_t i = 0; hold->n_unsent; i++, hold->n_unsent--) {
        LsStoppedThread thread = {0};
        if ((error = await_app(POLLOUT)))
            return error;
        ls_hold_describe(i, &thread);
        send(orders_socket, &thread, sizeof thread, MSG_NOSIGNAL);
    }
    LsOrder order = {0};
    while (!(error = await_app(POLLIN)) && recv(orders_socket, &order, sizeof order, 0) > 0 &&
           order.kind != LS_ORDER_RESUME && !(error = serve_order(&order)))
        continue;
    hold->was_resumed = order.kind == LS_ORDER_RESUME;
    return error;
}

static void *trace(void *data)
{
    Hold *hold = data;
    hold->tracer = gettid();
    continue_after(1);
    ls_hold_begin(hold->order);
    hold->error = serve_hold(hold);
    ls_loan_end(await_children);
    reap();
    if (!hold->error && ls_hold_is_spoiled())
        hold->error = EINTR;
    if (!ls_hold_release() && hold->has_begun)
        hold->error = ESRCH;
    for (long waited_us = 0;
         waited_us < STOP_TIMEOUT_MS * 1000L && !ls_hold_has_settled(waited_us >= SETTLE_US);
         waited_us += SETTLE_STEP_US)
        await_children(SETTLE_STEP_US);
    ls_hold_end();
    return NULL;
}

/* The tracer is a thread of its own, whose end detaches the sleepers without waking them. */
static void run_tracer(Hold *hold)
{
    pthread_t tracer;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, TRACER_STACK_SIZE);
    if (pthread_create(&tracer, &attributes, trace, hold) == 0)
        pthread_join(tracer, NULL);
    else
        hold->error = ENOMEM;
    pthread_attr_destroy(&attributes);
    ls_await_thread_end(hold->tracer);
    continue_after(0);
}

static void stop_following(pid_t pid)
{
    while (!ls_follow_end(pid))
        await_children(SETTLE_STEP_US);
    continue_after(0);
}

/* Like poll() without a limit. A copy comes to cost as much memory as the program changes, so it does not
 * wait for a paused app. */
static bool await_either(struct pollfd sources[2])
{
    int count;
    while ((count = poll(sources, 2, ls_copies_exist() ? PAUSED_APP_MS : -1)) == 0) {
        if (is_app_paused())
            ls_copies_kill();
    }
    return count > 0;
}

/* However long the app is paused, a process that is being followed needs its stops to be reaped. */
static void reap_until_ready(short event)
{
    struct pollfd sources[] = {{orders_socket, event}, {child_signals, POLLIN}};
    while (await_either(sources) && !sources[0].revents)
        reap();
}

static void hold_for_check(const LsOrder *order)
{
    stop_following(order->pid);
    Hold hold = {order};
    run_tracer(&hold);
    /* After an early end, the app still gets an answer to all that it asks. */
    for (; hold.n_unsent; hold.n_unsent--) {
        reap_until_ready(POLLOUT);
        send(orders_socket, &(LsStoppedThread){0}, sizeof(LsStoppedThread), MSG_NOSIGNAL);
    }
    for (LsOrder next; hold.has_begun && !hold.was_resumed; send_receipt(hold.error, 0)) {
        reap_until_ready(POLLIN);
        if (recv(orders_socket, &next, sizeof next, 0) <= 0 || next.kind == LS_ORDER_RESUME)
            break;
    }
    send_receipt(hold.error, 0);
}

/* Returns false if the app is gone. */
static bool take_order(void)
{
    LsOrder order;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order}, 1, control, sizeof control};
    if (recvmsg(orders_socket, &message, 0) != sizeof order)
        return false;
    if (order.kind == LS_ORDER_CONFIRM_SIGNAL) {
        send_receipt(ls_launch_take_group_signal(order.pid) ? 0 : ESRCH, 0);
    } else if (order.kind != LS_ORDER_FOLLOW) {
        hold_for_check(&order);
    } else if (CMSG_FIRSTHDR(&message)) {
        stop_following(0);
        ls_follow_begin(&order, *(const int *)CMSG_DATA(CMSG_FIRSTHDR(&message)));
    }
    return true;
}

void ls_serve_orders(pid_t parent, int socket, bool has_launched)
{
    app = parent;
    orders_socket = socket;
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    child_signals = signalfd(-1, &children, SFD_NONBLOCK);
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT},
                 &wake_timer);
    struct pollfd sources[] = {{child_signals, POLLIN}, {orders_socket, POLLIN}};
    while ((reap() || (!has_launched && sources[1].fd >= 0)) && await_either(sources)) {
        if (sources[1].revents && !take_order())
            sources[1].fd = -1;
        if (sources[1].fd < 0)
            ls_copies_kill();
    }
    stop_following(0);
}
