/* A ptrace stop interrupts a blocked system call as a signal does. The kernel restarts most by itself. The
 * rest would fail with EINTR or return a short count, which a program without signal handlers never expects.
 */
#include "process/supervisor/hold.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/user.h>
#include <time.h>
#include <unistd.h>

enum {
    RESTART_UNLESS_HANDLED = 514, /* the kernel's ERESTARTNOHAND */
    SYSCALL_INSTRUCTION = 0x050f,
    SYSCALL_LENGTH = 2,
    RED_ZONE = 128,
    CLOCK_WRAP_MS = 1 << 30,
};

typedef struct user_regs_struct Registers;

static long peek(pid_t tid, uint64_t address)
{
    return ptrace(PTRACE_PEEKDATA, tid, address, 0);
}

static bool can_be_repeated(long call)
{
    static const short calls[] = {
        SYS_epoll_wait, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop, SYS_read,        SYS_io_getevents, SYS_io_uring_enter,  SYS_readv,
        SYS_write,      SYS_writev,      SYS_recvfrom,     SYS_recvmsg,         SYS_recvmmsg,
        SYS_sendto,     SYS_sendmsg,     SYS_sendmmsg,     SYS_accept,          SYS_accept4,
        SYS_connect,    SYS_sendfile,    SYS_splice,
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (calls[i] == call)
            return true;
    }
    return false;
}

/* Leaves `value` as it is unless the descriptor is a socket. */
static void read_socket_option(pid_t pid, int descriptor, int option, void *value, socklen_t size)
{
    int process = (int)syscall(SYS_pidfd_open, pid, 0);
    int socket = (int)syscall(SYS_pidfd_getfd, process, descriptor, 0);
    getsockopt(socket, SOL_SOCKET, option, value, &size);
    close(socket);
    close(process);
}

static double socket_limit_ms(pid_t pid, int descriptor, int option)
{
    struct timeval limit = {0};
    read_socket_option(pid, descriptor, option, &limit, sizeof limit);
    return timerisset(&limit) ? (double)limit.tv_sec * 1e3 + (double)limit.tv_usec / 1e3 : -1;
}

static double milliseconds_at(pid_t tid, uint64_t timespec)
{
    return timespec ? (double)peek(tid, timespec) * 1e3 + (double)peek(tid, timespec + 8) / 1e6 : -1;
}

static bool is_epoll_in_milliseconds(int call)
{
    return call == SYS_epoll_wait || call == SYS_epoll_pwait;
}

/* The call's time limit, or a negative number; and what it returns when that runs out. */
static double time_limit_ms(pid_t pid, pid_t tid, const Registers *r, long *result)
{
    int call = (int)r->orig_rax;
    bool counts_events =
        is_epoll_in_milliseconds(call) || call == SYS_epoll_pwait2 || call == SYS_io_getevents;
    *result = counts_events ? 0 : -EAGAIN;
    switch (call) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return (int)r->r10;
    case SYS_epoll_pwait2:
    case SYS_semtimedop:
        return milliseconds_at(tid, r->r10);
    case SYS_io_getevents:
        return milliseconds_at(tid, r->r8);
    case SYS_rt_sigtimedwait:
        return milliseconds_at(tid, r->rdx);
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_accept:
    case SYS_accept4:
        return socket_limit_ms(pid, (int)r->rdi, SO_RCVTIMEO);
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
        return socket_limit_ms(pid, (int)r->rdi, SO_SNDTIMEO);
    default:
        return -1;
    }
}

/* Since Linux 5.14. */
static bool kernel_ignores_upper_half(void)
{
    return syscall(1L << 32 | SYS_getpid) > 0;
}

/* A repeated wait starts its whole time limit again, so frequent checks would keep it from ever running out.
 * Its deadline therefore rides in the upper half of the call's number: a restart keeps that, and a new call
 * does not. Returns what the call is to return. */
static long repeat_wait(const LsOrder *order, pid_t tid, Registers *r)
{
    long timed_out;
    double limit = time_limit_ms(order->pid, tid, r, &timed_out);
    if (limit < 0 || limit >= CLOCK_WRAP_MS / 4.0 || !kernel_ignores_upper_half())
        return -RESTART_UNLESS_HANDLED;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    uint64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1000000;
    /* Both the clock and the limit were rounded down. */
    if (r->orig_rax >> 32 == 0)
        r->orig_rax |= ((now + (uint64_t)limit + 2) % CLOCK_WRAP_MS | CLOCK_WRAP_MS) << 32;
    uint64_t left = ((r->orig_rax >> 32) - now) % CLOCK_WRAP_MS;
    if (left == 0 || left > CLOCK_WRAP_MS / 2)
        return timed_out;
    /* Unlike inline code, libc's wrappers have no further use for the register. */
    if (is_epoll_in_milliseconds((int)r->orig_rax) && ls_range_contains(order->libc, r->rip))
        r->r10 = left;
    return -RESTART_UNLESS_HANDLED;
}

/* On other sockets a short count is the whole message, and a second call would take the next one. */
static bool is_stream_socket(pid_t pid, int descriptor)
{
    int type = 0;
    read_socket_option(pid, descriptor, SO_TYPE, &type, sizeof type);
    return type == SOCK_STREAM;
}

static bool takes_vectors(int call)
{
    return call == SYS_writev || call == SYS_sendmsg;
}

static bool was_cut_short(pid_t pid, pid_t tid, const Registers *r)
{
    int call = (int)r->orig_rax;
    bool promises_all = call == SYS_write || call == SYS_sendto || takes_vectors(call) ||
                        (call == SYS_recvfrom && (r->r10 & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
                         is_stream_socket(pid, (int)r->rdi));
    /* A call that is about to be restarted has its number, not a count, in rax. */
    return promises_all && (long)r->rax > 0 && (takes_vectors(call) || r->rax < r->rdx) &&
           (peek(tid, r->rip) & 0xffff) != SYSCALL_INSTRUCTION;
}

/* See ls_transfer_finisher in the helper. */
static bool send_to_finisher(uint64_t finisher, pid_t tid, Registers *r)
{
    if (r->rip == finisher + SYSCALL_LENGTH) {
        ptrace(PTRACE_POKEDATA, tid, r->rsp, peek(tid, r->rsp) + r->rax);
    } else {
        const uint64_t saved[] = {r->rax, r->rsi, r->rdx, r->rip};
        r->rsp -= RED_ZONE + sizeof saved;
        for (size_t i = 0; i < sizeof saved / sizeof *saved; i++) {
            if (ptrace(PTRACE_POKEDATA, tid, r->rsp + i * sizeof *saved, saved[i]) != 0)
                return false;
        }
    }
    if (takes_vectors((int)r->orig_rax)) {
        finisher += LS_VECTOR_FINISHER_OFFSET;
    } else {
        r->rsi += r->rax;
        r->rdx -= r->rax;
    }
    r->rax = r->orig_rax;
    r->orig_rax = -1;
    r->rip = finisher;
    return true;
}

void ls_repair_system_call(const LsOrder *order, pid_t tid)
{
    Registers r;
    if (ptrace(PTRACE_GETREGS, tid, 0, &r) != 0)
        return;
    if ((long)r.rax == -EINTR && can_be_repeated((int)r.orig_rax))
        r.rax = repeat_wait(order, tid, &r);
    else if (!order->transfer_finisher || !was_cut_short(order->pid, tid, &r) ||
             !send_to_finisher(order->transfer_finisher, tid, &r))
        return;
    ptrace(PTRACE_SETREGS, tid, 0, &r);
}
