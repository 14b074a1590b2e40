/* transfers MODE CALL: moves much data in one call, during many checks. */
#include "checker.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { LARGE = 1 << 20, PIECE = LARGE / 16 };

static int ends[2];
static char sent[LARGE], received[LARGE];

static void *read_slowly(void *unused)
{
    for (size_t done = 0; done < LARGE; leakscope_check_now()) {
        ssize_t count = read(ends[0], received + done, LARGE - done < PIECE ? LARGE - done : PIECE);
        assert(count > 0);
        done += count;
    }
    return NULL;
}

static void *write_after_checks(void *unused)
{
    for (size_t done = 0; done < LARGE; done += PIECE) {
        leakscope_check_now();
        assert(write(ends[1], sent + done, PIECE) == PIECE);
    }
    return NULL;
}

static void receive_in(const char *call)
{
    struct iovec parts[] = {{received, 100000}, {received + 100000, LARGE - 100000}};
    if (is(call, "read"))
        read_slowly(NULL);
    else if (is(call, "recv"))
        assert(recv(ends[0], received, LARGE, MSG_WAITALL) == LARGE);
    else
        assert(recvmsg(ends[0], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_WAITALL) == LARGE);
}

static void send_from_descriptor(bool splices)
{
    int source[2] = {memfd_create("source", 0)};
    if (splices)
        assert(pipe(source) == 0 && fcntl(source[1], F_SETPIPE_SZ, LARGE) >= LARGE);
    assert(write(source[splices], sent, LARGE) == LARGE);
    /* The pipe's end stays open, and it is asked for more than it has. */
    assert((splices ? splice(source[0], NULL, ends[1], NULL, LARGE + 1, 0)
                    : sendfile(ends[1], source[0], &(off_t){0}, LARGE)) == LARGE);
}

/* The rest of a transfer must be done by the call that the program made. */
static void forbid_sendmsg(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sendmsg, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

static void send_in(const char *call)
{
    struct iovec parts[] = {{sent, 400000}, {sent + 400000, 0}, {sent + 400000, LARGE - 400000}};
    struct mmsghdr messages[] = {{{.msg_iov = parts, .msg_iovlen = 2}},
                                 {{.msg_iov = parts + 2, .msg_iovlen = 1}}};
    if (is(call, "sendmmsg"))
        forbid_sendmsg();
    if (is(call, "write"))
        assert(write(ends[1], sent, LARGE) == LARGE);
    else if (is(call, "writev"))
        assert(writev(ends[1], parts, 3) == LARGE);
    else if (is(call, "pwritev2"))
        assert(pwritev2(ends[1], parts, 3, -1, 0) == LARGE);
    else if (is(call, "sendmsg"))
        assert(sendmsg(ends[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0) == LARGE);
    else if (is(call, "sendmmsg"))
        assert(sendmmsg(ends[1], messages, 2, 0) == 2 && messages[0].msg_len + messages[1].msg_len == LARGE);
    else if (is(call, "sendfile") || is(call, "splice"))
        send_from_descriptor(is(call, "splice"));
    else
        assert(is(call, "send") && send(ends[1], sent, LARGE, 0) == LARGE);
}

static void transfer_in(const char *call)
{
    for (int i = 0; i < LARGE; i++)
        sent[i] = (char)(i % 251);
    bool uses_pipe = is(call, "read") || strstr(call, "write");
    assert((uses_pipe ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0);
    bool receives = call[0] == 'r';
    pthread_t partner = start_thread(receives ? write_after_checks : read_slowly, NULL);
    (receives ? receive_in : send_in)(call);
    assert(pthread_join(partner, NULL) == 0 && memcmp(sent, received, LARGE) == 0);
}

/* These never sleep, but look for a signal after each page. */
static void read_random_bytes(void)
{
    int device = open("/dev/urandom", O_RDONLY);
    for (int i = 0; i < 40; i++)
        assert(read(device, received, LARGE) == LARGE && getrandom(received, LARGE, 0) == LARGE);
    memset(received, 0, LARGE);
}

static void on_alarm(int number)
{
}

/* A handled signal still ends a write that a check has interrupted before, or while the signal came. */
static void write_until_alarm(void)
{
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &alarms, NULL);
    ualarm(20000, 20000);
    for (int i = 0; i < 10; i++) {
        assert(pipe(ends) == 0);
        assert(write(ends[1], sent, LARGE) == fcntl(ends[1], F_GETPIPE_SZ));
    }
    ualarm(0, 0);
}

int main(int argc, char **argv)
{
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarms, NULL);
    pthread_t checker = start_checker(argv[1]);
    if (is(argv[2], "random"))
        read_random_bytes();
    else if (is(argv[2], "alarm"))
        write_until_alarm();
    else
        transfer_in(argv[2]);
    end_checker(checker);
}
