#include "process/supervisor/interrupted-calls.h"

#include "arch/call-kinds.h"
#include "process/supervisor/thread-status.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/major.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

/* One of a thread's open files, by way of /proc. Containers tend to refuse pidfd_getfd. */
typedef struct {
    char path[48];
    struct statx status;
} OpenFile;

static OpenFile find_file(pid_t tid, uint64_t descriptor)
{
    OpenFile file = {0};
    snprintf(file.path, sizeof file.path, "/proc/%d/fd/%d", tid, (int)descriptor);
    /* The file system is not asked, as its FUSE server may be among the threads that are held. */
    statx(AT_FDCWD, file.path, AT_STATX_DONT_SYNC, STATX_TYPE, &file.status);
    return file;
}

static bool is_pipe(OpenFile file)
{
    return S_ISFIFO(file.status.stx_mode);
}

static bool is_device(OpenFile file, unsigned major_number)
{
    return S_ISCHR(file.status.stx_mode) && file.status.stx_rdev_major == major_number;
}

/* On other sockets a short count is the whole message, and a second call would take the next one. */
static bool is_stream_socket(OpenFile file)
{
    char protocol[32] = "";
    getxattr(file.path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strstr(protocol, "TCP") || strstr(protocol, "STREAM");
}

/* Whether it is a terminal whose reads wait for a line or for one key, and for no timer. */
static bool is_plain_terminal(OpenFile file)
{
    if (!is_device(file, UNIX98_PTY_SLAVE_MAJOR))
        return false;
    struct termios mode;
    int terminal = open(file.path, O_RDONLY | O_NOCTTY | O_NONBLOCK);
    bool is_plain = tcgetattr(terminal, &mode) == 0 &&
                    (mode.c_lflag & ICANON || (mode.c_cc[VMIN] == 1 && mode.c_cc[VTIME] == 0));
    close(terminal);
    return is_plain;
}

bool ls_is_harmless_to_wake(pid_t tid, const LsSystemCall *call)
{
    if (call->number != SYS_read)
        return ls_call_restarts_exactly(call);
    OpenFile file = find_file(tid, call->arguments[0]);
    return is_pipe(file) || is_plain_terminal(file);
}

static bool waits_for_all(pid_t tid, const LsSystemCall *call, uint64_t flags)
{
    return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
           is_stream_socket(find_file(tid, call->arguments[0]));
}

/* Control data ends a message early by itself. */
static bool got_control_data(pid_t tid, uint64_t address)
{
    struct msghdr message;
    return !ls_tracee_read(tid, address, &message, sizeof message) || message.msg_controllen != 0;
}

/* Whether the call has done a part of its work, and would have gone on but for the stop. One that was about
 * to end short by itself must not come to block in its remainder. */
static bool may_be_cut_short(pid_t tid, const LsSystemCall *call, bool was_asleep)
{
    const uint64_t *argument = call->arguments;
    uint64_t done = call->result;
    switch (call->number) {
    case SYS_write:
    case SYS_sendto:
        return done < argument[2];
    case SYS_writev:
    case SYS_sendmsg:
    case SYS_sendmmsg:
        return true;
    case SYS_pwritev2:
        return (int64_t)argument[3] == -1;
    case SYS_sendfile:
        return done < argument[3] && !is_pipe(find_file(tid, argument[0]));
    case SYS_splice:
        return done < argument[4] && !is_pipe(find_file(tid, argument[2]));
    case SYS_copy_file_range:
        return done < argument[4];
    case SYS_recvfrom:
        return done < argument[2] && waits_for_all(tid, call, argument[3]);
    case SYS_recvmsg:
        return waits_for_all(tid, call, argument[2]) && !got_control_data(tid, argument[1]);
    case SYS_getrandom:
        return done < argument[1];
    case SYS_read:
    case SYS_pread64:
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2: {
        /* /dev/zero, /dev/urandom and their like fill the buffer. The kernel's log is the next such device.
         */
        const unsigned last_filling_device = 9;
        OpenFile file = find_file(tid, argument[0]);
        return is_device(file, MEM_MAJOR) && file.status.stx_rdev_minor <= last_filling_device;
    }
    case SYS_io_uring_enter:
        return was_asleep && argument[3] & IORING_ENTER_GETEVENTS;
    default:
        return false;
    }
}

static bool foresee_handler(pid_t tid)
{
    LsThreadStatus status = ls_read_thread_status(tid, tid);
    uint64_t coming = status.pending & ~status.blocked;
    siginfo_t info;
    if (ptrace(PTRACE_GETSIGINFO, tid, 0, &info) == 0 && info.si_code >> 8 != PTRACE_EVENT_STOP)
        coming |= UINT64_C(1) << (info.si_signo - 1);
    return coming & status.caught;
}

bool ls_repair_call(pid_t tid, uint64_t finisher, LsRange libc, bool was_asleep)
{
    LsSystemCall call;
    if (!ls_tracee_read_call(tid, &call))
        return false;
    /* A call that fails with EINTR has done nothing, except that close has let go of its descriptor. */
    if (call.result == -EINTR && call.number != SYS_close)
        return ls_tracee_restart_call(tid, &call, foresee_handler);
    if (call.result > 0 && finisher && may_be_cut_short(tid, &call, was_asleep))
        ls_tracee_send_to_finisher(tid, finisher, libc, &call, foresee_handler);
    return call.result <= -LS_FIRST_RESTART_CODE && call.result >= -LS_LAST_RESTART_CODE;
}
