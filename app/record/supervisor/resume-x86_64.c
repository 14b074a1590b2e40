/* A ptrace stop interrupts a blocked system call as a signal does. The kernel restarts most by itself. The
 * rest would fail with EINTR or return a short count, which a program without signal handlers never expects.
 */
#include "tracer.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <time.h>
#include <unistd.h>

enum {
    RESTART_UNLESS_HANDLED = 514, /* the kernel's ERESTARTNOHAND */
    SYSCALL_INSTRUCTION = 0x050f,
    SYSCALL_LENGTH = 2,
    RED_ZONE = 128,
    REMEMBERED_WAITS = 4096,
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

static double seconds_at(pid_t tid, uint64_t timespec)
{
    return timespec ? (double)peek(tid, timespec) + (double)peek(tid, timespec + 8) / 1e9 : -1;
}

/* The call's time limit, or -1; and what it returns when that runs out. */
static double time_limit(pid_t tid, const Registers *r, long *result)
{
    *result = r->orig_rax == SYS_rt_sigtimedwait || r->orig_rax == SYS_semtimedop ? -EAGAIN : 0;
    switch (r->orig_rax) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return (int)r->r10 / 1e3;
    case SYS_epoll_pwait2:
    case SYS_semtimedop:
        return seconds_at(tid, r->r10);
    case SYS_rt_sigtimedwait:
        return seconds_at(tid, r->rdx);
    default:
        return -1;
    }
}

/* A repeated wait starts its whole time limit again, so frequent checks would keep it from ever running out.
 * It is still the same wait if the thread has slept only twice since we last let it go: in the call, and for
 * us. */
static bool has_waited_for(double seconds, pid_t pid, pid_t tid, const Registers *r)
{
    static struct {
        pid_t tid;
        long sleeps;
        uint64_t sp;
        double since;
    } waits[REMEMBERED_WAITS];
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
    long sleeps = ls_thread_status(pid, tid, "voluntary_ctxt_switches:");
    __auto_type wait = &waits[tid % REMEMBERED_WAITS];
    if (wait->tid != tid || wait->sp != r->rsp || sleeps - wait->sleeps > 2)
        wait->since = now;
    bool is_over = now - wait->since >= seconds;
    wait->tid = is_over ? 0 : tid;
    wait->sleeps = sleeps;
    wait->sp = r->rsp;
    return is_over;
}

/* On other sockets a short count is the whole message, and a second call would take the next one. */
static bool is_stream_socket(pid_t pid, int descriptor)
{
    int process = (int)syscall(SYS_pidfd_open, pid, 0), type = 0;
    int socket = (int)syscall(SYS_pidfd_getfd, process, descriptor, 0);
    getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    close(socket);
    close(process);
    return type == SOCK_STREAM;
}

static bool was_cut_short(pid_t pid, pid_t tid, const Registers *r)
{
    bool promises_all = r->orig_rax == SYS_write || r->orig_rax == SYS_sendto ||
                        (r->orig_rax == SYS_recvfrom && (r->r10 & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
                         is_stream_socket(pid, (int)r->rdi));
    /* A call that is about to be restarted has its number, not a count, in rax. */
    return promises_all && (long)r->rax > 0 && r->rax < r->rdx &&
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
    r->rsi += r->rax;
    r->rdx -= r->rax;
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
    if ((long)r.rax == -EINTR && can_be_repeated((long)r.orig_rax)) {
        long timed_out;
        double limit = time_limit(tid, &r, &timed_out);
        r.rax =
            limit >= 0 && has_waited_for(limit, order->pid, tid, &r) ? timed_out : -RESTART_UNLESS_HANDLED;
    } else if (!order->transfer_finisher || !was_cut_short(order->pid, tid, &r) ||
               !send_to_finisher(order->transfer_finisher, tid, &r)) {
        return;
    }
    ptrace(PTRACE_SETREGS, tid, 0, &r);
}
