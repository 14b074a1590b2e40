/* syscall(), through which a program can end, replace or sandbox itself past the other hooks. */
#include "hooks/hooks.h"
#include "hooks/real.h"

#include <fcntl.h>
#include <unistd.h>

static long execve_by_syscall(long number, const char *file, char **arguments, char **environment)
{
    return ls_exec_by_syscall(number, AT_FDCWD, file, arguments, environment, 0);
}

static void exit_by_syscall(long number, int status)
{
    ls_exit_now(status);
}

/* The hook, in assembly, jumps to the function that this picks, with the stack as it was. In C, it would copy
 * a last argument that may not be there, and vfork and clone could not return through its frame. */
void *ls_route_syscall(long number, long first, long second)
{
    switch (number) {
    case SYS_execve:
        return execve_by_syscall;
    case SYS_execveat:
        return ls_exec_by_syscall;
    case SYS_exit_group:
        return exit_by_syscall;
    case SYS_prctl:
    case SYS_seccomp:
        return ls_sandbox_by_syscall;
    default:
        return ls_syscall_forks(number, first, second) ? (void *)ls_fork_by_syscall : LS_NEXT(syscall);
    }
}
