#include "process/supervisor/follow.h"

#include "process/supervisor/followed-threads.h"
#include "process/supervisor/thread-status.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WATCH_INTERVAL_MS = 200, TRACER_STACK_SIZE = 256 * 1024 };

static LsOrder order;
static pid_t app;
static int channel;
static int statuses[2] = {-1, -1}; /* a pipe of LsWaitStatus, from the thread that reaps */
static pthread_t tracer;
static timer_t wake_timer;
static _Atomic pid_t tracer_tid;
static _Atomic bool is_tracing, must_end;

static void send_stop(LsStop stop)
{
    send(channel, &stop, sizeof stop, MSG_NOSIGNAL);
}

/* Stopped by SIGSTOP, we would keep the program stopped. A periodic timer would not do: its signal is
 * blocked, so it fires only once. */
static void put_off_alarm(void)
{
    timer_settime(wake_timer, 0, &(struct itimerspec){.it_value = {1}}, NULL);
}

static long monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Returns 0 once the app has sent a move, EINPROGRESS if a trap fired first, or else the reason to let go.
 * Statuses may come without a break, so they are served last. */
static int await_move(LsMove *move, bool is_running)
{
    struct pollfd sources[] = {{channel, POLLIN}, {statuses[0], POLLIN}};
    for (long watched_at = monotonic_ms();;) {
        put_off_alarm();
        if (must_end)
            return EINTR;
        if (ls_followed_have_ended())
            return ESRCH;
        if (is_running && ls_followed_have_news())
            return EINPROGRESS;
        if (monotonic_ms() - watched_at >= WATCH_INTERVAL_MS) {
            char state = ls_read_thread_status(app, app).state;
            if (state == 'T' || state == 't')
                return EAGAIN;
            watched_at = monotonic_ms();
        }
        if (poll(sources, 2, WATCH_INTERVAL_MS) <= 0)
            ls_followed_forget_ended();
        else if (sources[0].revents)
            return recv(channel, move, sizeof *move, 0) == sizeof *move ? 0 : EPIPE;
        else
            ls_followed_take_status();
    }
}

/* Returns once the process is still again. */
static int run(const LsMove *move)
{
    int error = ls_followed_resume(move);
    LsMove interruption;
    if (!error)
        error = await_move(&interruption, true);
    return error && error != EINPROGRESS ? error : ls_followed_stop();
}

static int describe_threads(void)
{
    send_stop((LsStop){.n_threads = ls_followed_count()});
    for (uint32_t i = 0; i < ls_followed_count(); i++) {
        struct pollfd room = {channel, POLLOUT};
        if (poll(&room, 1, 10 * WATCH_INTERVAL_MS) <= 0)
            return EAGAIN;
        send(channel, ls_followed_describe(i), sizeof(LsFollowedThread), MSG_NOSIGNAL);
    }
    return 0;
}

/* Returns the reason for its end. */
static int serve(void)
{
    int error = ls_followed_seize(&order, statuses[0]);
    if (!error)
        send_stop((LsStop){0});
    for (LsMove move; !error && !(error = await_move(&move, false));) {
        if (move.kind == LS_MOVE_DESCRIBE)
            error = describe_threads();
        else if (move.kind != LS_MOVE_INTERRUPT && !(error = run(&move)))
            send_stop(ls_followed_take_news(move.tid));
    }
    return error;
}

static void *trace(void *unused)
{
    tracer_tid = gettid();
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT},
                 &wake_timer);
    put_off_alarm();
    int error = serve();
    ls_followed_release();
    timer_delete(wake_timer);
    is_tracing = false;
    send_stop((LsStop){error});
    close(channel);
    return NULL;
}

void ls_follow_begin(const LsOrder *new_order, int new_channel)
{
    order = *new_order;
    app = getppid();
    channel = new_channel;
    must_end = false;
    is_tracing = true;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, TRACER_STACK_SIZE);
    if (pipe2(statuses, O_CLOEXEC) != 0 || pthread_create(&tracer, &attributes, trace, NULL) != 0) {
        is_tracing = false;
        order.pid = 0;
        send_stop((LsStop){ENOMEM});
        close(channel);
    }
    pthread_attr_destroy(&attributes);
}

static void post(LsWaitStatus status)
{
    if (write(statuses[1], &status, sizeof status) < 0)
        must_end = true;
}

bool ls_follow_notice(pid_t tid, int status)
{
    if (!is_tracing)
        return false;
    post((LsWaitStatus){tid, status});
    return tid == order.pid && WIFSTOPPED(status) && status >> 16 != PTRACE_EVENT_STOP;
}

bool ls_follow_end(pid_t pid)
{
    if (!order.pid || (pid && pid != order.pid))
        return true;
    if (!atomic_exchange(&must_end, true))
        post((LsWaitStatus){0});
    if (is_tracing)
        return false;
    pthread_join(tracer, NULL);
    ls_await_thread_end(tracer_tid);
    close(statuses[0]);
    close(statuses[1]);
    order.pid = 0;
    return true;
}
