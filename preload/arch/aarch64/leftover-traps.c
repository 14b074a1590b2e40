#include "system.h"

#include <elf.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

/* Returns the status for a child that does nothing else. */
static int remove_traps_of(long tid)
{
    long error = ls_syscall(SYS_ptrace, PTRACE_SEIZE, tid);
    if (error)
        return (int)-error;
    ls_syscall(SYS_ptrace, PTRACE_INTERRUPT, tid);
    ls_syscall(SYS_wait4, tid, NULL, __WALL);
    /* A heading, and then two words for each. Those that the processor lacks give an error that does no harm.
     */
    uint64_t none[1 + 2 * 4] = {0};
    ls_syscall(SYS_ptrace, PTRACE_SETREGSET, tid, NT_ARM_HW_BREAK, &((struct iovec){none, sizeof none}));
    ls_syscall(SYS_ptrace, PTRACE_SETREGSET, tid, NT_ARM_HW_WATCH, &((struct iovec){none, sizeof none}));
    ls_syscall(SYS_ptrace, PTRACE_DETACH, tid);
    return 0;
}

static bool remove_own_traps(void)
{
    long tid = ls_syscall(SYS_gettid), child = ls_syscall(SYS_clone, CLONE_FILES | CLONE_UNTRACED);
    if (child == 0)
        ls_syscall(SYS_exit, remove_traps_of(tid));
    int status = 0;
    if (child > 0)
        ls_syscall(SYS_wait4, child, &status, __WCLONE);
    return status == 0;
}

/* The trap would fire for ever, and only a tracer can remove it. Yama lets a child trace us only if we say
 * so. */
void ls_pass_leftover_trap(void)
{
    uint64_t mask = ls_signals_block();
    if (!remove_own_traps() && ls_syscall(SYS_prctl, PR_SET_PTRACER, ls_syscall(SYS_getpid)) == 0)
        remove_own_traps();
    ls_signals_restore(mask);
}
