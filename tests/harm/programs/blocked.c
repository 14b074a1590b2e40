/* Blocks in the call that its argument names, while another thread asks for check after check. */
#include "common.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum { LIMIT_MS = 300, LARGE = 1 << 20 };

static int ends[2];
static char sent[LARGE], received[LARGE];

static void wait_in(const char *call)
{
    const struct timespec limit = {0, LIMIT_MS * 1000000L};
    sigset_t none;
    sigemptyset(&none);
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, LIMIT_MS * 1000L},
               sizeof(struct timeval));
    double start = now();
    if (is(call, "sleep"))
        assert(nanosleep(&limit, NULL) == 0);
    else if (is(call, "poll"))
        assert(poll(NULL, 0, LIMIT_MS) == 0);
    else if (is(call, "epoll_wait"))
        assert(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, LIMIT_MS) == 0);
    else if (is(call, "sigtimedwait"))
        assert(sigtimedwait(&none, NULL, &limit) < 0 && errno == EAGAIN);
    else
        assert(is(call, "recv") && recv(ends[0], received, 1, 0) < 0 && errno == EAGAIN);
    /* A socket's limit is counted in the kernel's ticks. */
    assert(now() - start >= (LIMIT_MS - (is(call, "recv") ? 10 : 0)) / 1000.0);
}

static void *read_slowly(void *unused)
{
    for (size_t done = 0; done < LARGE; leakscope_check_now()) {
        ssize_t count = read(ends[0], received + done, LARGE - done);
        assert(count > 0);
        done += count;
    }
    return NULL;
}

static void *write_after_checks(void *unused)
{
    for (int i = 0; i < 16; i++) {
        leakscope_check_now();
        assert(write(ends[1], sent + i * (LARGE / 16), LARGE / 16) == LARGE / 16);
    }
    return NULL;
}

static void transfer_in(const char *call)
{
    for (int i = 0; i < LARGE; i++)
        sent[i] = (char)(i % 251);
    bool uses_pipe = is(call, "read") || is(call, "write") || is(call, "writev");
    assert((uses_pipe ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0);
    bool receives = is(call, "read") || is(call, "waitall");
    pthread_t partner = start_thread(receives ? write_after_checks : read_slowly, NULL);
    struct iovec parts[] = {{sent, 100000}, {sent + 100000, 0}, {sent + 100000, LARGE - 100000}};
    if (is(call, "read"))
        read_slowly(NULL);
    else if (is(call, "waitall"))
        assert(recv(ends[0], received, LARGE, MSG_WAITALL) == LARGE);
    else if (is(call, "write"))
        assert(write(ends[1], sent, LARGE) == LARGE);
    else if (is(call, "writev"))
        assert(writev(ends[1], parts, 3) == LARGE);
    else if (is(call, "sendmsg"))
        assert(sendmsg(ends[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0) == LARGE);
    else
        assert(is(call, "send") && send(ends[1], sent, LARGE, 0) == LARGE);
    assert(pthread_join(partner, NULL) == 0 && memcmp(sent, received, LARGE) == 0);
}

int main(int argc, char **argv)
{
    pthread_t checker = start_thread(check_until_over, NULL);
    (is(argv[1], "wait") ? wait_in : transfer_in)(argv[2]);
    end_thread(checker);
    lose(LOST_BYTES);
}
