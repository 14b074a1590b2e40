#include "arch/call-kinds.h"

#include <sys/syscall.h>

/* Newer processors have only the successors of these. They get numbers that no call has. */
#ifndef SYS_poll
enum { SYS_epoll_wait = 1 << 20, SYS_pause, SYS_poll, SYS_select };
#endif

LsSystemCallKind ls_classify_system_call(long number)
{
    switch (number) {
    case SYS_accept:
    case SYS_accept4:
    case SYS_clock_nanosleep:
    case SYS_connect:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_epoll_wait:
    case SYS_fcntl:
    case SYS_fdatasync:
    case SYS_flock:
    case SYS_fsync:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
    case SYS_ioctl:
    case SYS_mq_timedreceive:
    case SYS_msgrcv:
    case SYS_nanosleep:
    case SYS_pause:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_pread64:
    case SYS_pselect6:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmmsg:
    case SYS_recvmsg:
    case SYS_restart_syscall:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
    case SYS_select:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_wait4:
    case SYS_waitid:
        return LS_SYSTEM_CALL_WAITS;
    case SYS_pwrite64:
    case SYS_sendfile:
    case SYS_sendmmsg:
    case SYS_sendmsg:
    case SYS_sendto:
    case SYS_splice:
    case SYS_write:
    case SYS_writev:
        return LS_SYSTEM_CALL_SENDS;
    case SYS_futex:
        return LS_SYSTEM_CALL_FUTEX;
    default:
        return LS_SYSTEM_CALL_OTHER;
    }
}

bool ls_call_restarts_exactly(const LsSystemCall *call)
{
    switch (call->number) {
    case SYS_clock_nanosleep:
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_pause:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_restart_syscall:
    case SYS_rt_sigsuspend:
    case SYS_select:
    case SYS_wait4:
    case SYS_waitid:
        return true;
    case SYS_epoll_pwait:
    case SYS_epoll_wait:
        return (int)call->arguments[3] < 0;
    case SYS_rt_sigtimedwait:
        return call->arguments[2] == 0;
    default:
        return false;
    }
}

bool ls_call_yields_to_handlers(const LsSystemCall *call)
{
    switch (call->number) {
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_epoll_wait:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
    case SYS_msgrcv:
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
        return true;
    case SYS_futex:
        return call->arguments[3] != 0;
    case SYS_wait4:
    case SYS_waitid:
        return false;
    default:
        return ls_call_restarts_exactly(call);
    }
}

size_t ls_call_count_arguments(long number)
{
    switch (number) {
    case SYS_pause:
        return 0;
    case SYS_nanosleep:
    case SYS_rt_sigsuspend:
        return 2;
    case SYS_read:
    case SYS_poll:
    case SYS_accept:
        return 3;
    case SYS_clock_nanosleep:
    case SYS_ppoll:
    case SYS_wait4:
    case SYS_epoll_wait:
    case SYS_rt_sigtimedwait:
        return 4;
    case SYS_epoll_pwait:
        return 5;
    default:
        return LS_N_CALL_ARGUMENTS;
    }
}

bool ls_call_waits_for_events(long number)
{
    return number == SYS_epoll_wait || number == SYS_epoll_pwait || number == SYS_epoll_pwait2 ||
           number == SYS_io_uring_enter;
}
