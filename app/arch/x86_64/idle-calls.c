#include "arch/idle-calls.h"

#include <sys/syscall.h>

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
