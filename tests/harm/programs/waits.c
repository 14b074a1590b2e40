/* waits MODE CALL: sleeps in the call until its time limit runs out, during many checks. */
#include "checker.h"

#include <linux/io_uring.h>
#include <poll.h>
#include <pty.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

enum { LIMIT_MS = 300 };

static const struct timespec limit = {0, LIMIT_MS * 1000000L};
static char buffer[16];

static int limited(int socket)
{
    const struct timeval time = {0, LIMIT_MS * 1000L};
    assert(setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time) == 0);
    assert(setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof time) == 0);
    return socket;
}

static void wait_for_listener(void)
{
    struct sockaddr_un address = {AF_UNIX};
    socklen_t size = sizeof address;
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    assert(bind(listener, (void *)&address, sizeof address.sun_family) == 0 && listen(listener, 0) == 0);
    getsockname(listener, (void *)&address, &size);
    assert(connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, size) == 0);
    assert(connect(limited(socket(AF_UNIX, SOCK_STREAM, 0)), (void *)&address, size) < 0 && errno == EAGAIN);
}

static void wait_for_key(void)
{
    struct termios mode = {.c_cc[VTIME] = LIMIT_MS / 100};
    int master, terminal;
    assert(openpty(&master, &terminal, NULL, &mode, NULL) == 0 && read(terminal, buffer, 1) == 0);
}

/* With `submits`, one call hands in a timer and waits for it. */
static void wait_for_ring(bool submits)
{
    struct io_uring_params ring = {0};
    int file = (int)syscall(SYS_io_uring_setup, 1, &ring);
    if (file < 0)
        exit(77);
    if (!submits) {
        struct io_uring_getevents_arg wait = {.ts = (uintptr_t)&limit};
        long flags = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG;
        assert(syscall(SYS_io_uring_enter, file, 0, 1, flags, &wait, sizeof wait) < 0 && errno == ETIME);
        return;
    }
    char *queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, IORING_OFF_SQ_RING);
    struct io_uring_sqe *request = mmap(NULL, 64, PROT_READ | PROT_WRITE, MAP_SHARED, file, IORING_OFF_SQES);
    *request = (struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (uintptr_t)&limit, .len = 1};
    *(volatile unsigned *)(queues + ring.sq_off.tail) = 1;
    assert(syscall(SYS_io_uring_enter, file, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
    assert(*(volatile unsigned *)(queues + ring.cq_off.tail) == 1);
}

static void wait_for_socket(const char *call)
{
    int ends[2], pipe_ends[2];
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && pipe(pipe_ends) == 0);
    int socket = limited(ends[0]);
    if (is(call, "low-water-mark")) {
        assert(setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &(int){10}, sizeof(int)) == 0);
        assert(write(ends[1], "abc", 3) == 3 && read(socket, buffer, sizeof buffer) == 3);
        return;
    }
    ssize_t result = is(call, "splice")    ? splice(socket, NULL, pipe_ends[1], NULL, 1, 0)
                     : is(call, "preadv2") ? preadv2(socket, &(struct iovec){buffer, 1}, 1, -1, 0)
                                           : recv(socket, buffer, 1, 0);
    assert(result < 0 && errno == EAGAIN);
}

static void wait_in(const char *call)
{
    sigset_t none;
    sigemptyset(&none);
    if (is(call, "sleep"))
        assert(nanosleep(&limit, NULL) == 0);
    else if (is(call, "poll"))
        assert(poll(NULL, 0, LIMIT_MS) == 0);
    else if (is(call, "epoll_wait"))
        assert(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, LIMIT_MS) == 0);
    else if (is(call, "sigtimedwait"))
        assert(sigtimedwait(&none, NULL, &limit) < 0 && errno == EAGAIN);
    else if (is(call, "connect"))
        wait_for_listener();
    else if (is(call, "terminal"))
        wait_for_key();
    else if (is(call, "io_uring") || is(call, "io_uring-submit"))
        wait_for_ring(is(call, "io_uring-submit"));
    else
        wait_for_socket(call);
}

int main(int argc, char **argv)
{
    pthread_t checker = start_checker(argv[1]);
    double start = now();
    wait_in(argv[2]);
    /* The limits of sockets and terminals are counted in the kernel's ticks. */
    bool is_exact = is(argv[2], "sleep") || is(argv[2], "poll") || is(argv[2], "epoll_wait") ||
                    is(argv[2], "sigtimedwait");
    assert(now() - start >= (LIMIT_MS - (is_exact ? 0 : 10)) / 1000.0);
    end_checker(checker);
}
