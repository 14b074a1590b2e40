/* Learns of each seccomp filter as the program installs it, and of a process that adopts orphans. libc has no
 * function for these but prctl and syscall. */
#include "hooks/hooks.h"
#include "hooks/real.h"
#include "seccomp.h"
#include "transport/greeting.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

/* libseccomp probes the kernel with calls that are meant to fail. */
static bool is_plausible(const struct sock_fprog *program)
{
    return ls_is_readable((uintptr_t)program) && program->len > 0 && program->len <= BPF_MAXINSNS &&
           ls_is_readable((uintptr_t)program->filter) &&
           ls_is_readable((uintptr_t)(program->filter + program->len) - 1);
}

static long install(const LsSyscall *call, const struct sock_fprog *program, unsigned long flags)
{
    const long *arguments = call->arguments;
    ls_seccomp_note_thread();
    ls_seccomp_begin_adding(program, flags & SECCOMP_FILTER_FLAG_TSYNC);
    bool ends_recording = !ls_seccomp_permits(LS_NEEDS_RECORDING);
    if (ends_recording) {
        /* These need the calls that are about to be forbidden. */
        ls_seccomp_end_adding(false);
        ls_request_from_caller(LS_REQUEST_CHECK, 0);
        ls_signal_hooks_withdraw();
        ls_seccomp_begin_adding(program, flags & SECCOMP_FILTER_FLAG_TSYNC);
    }
    long result =
        LS_NEXT(syscall)(call->number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
    bool was_installed = flags & SECCOMP_FILTER_FLAG_NEW_LISTENER ? result >= 0 : result == 0;
    if (was_installed)
        ls_greeting_hand_on_filters();
    ls_seccomp_end_adding(was_installed);
    if (ends_recording && was_installed)
        ls_connection_give_up(LS_TROUBLE_SECCOMP);
    else if (ends_recording)
        ls_signal_hooks_reinstate();
    return result;
}

long ls_sandbox_by_syscall(long number, long operation, long b, long c, long d, long e)
{
    static struct sock_filter kill_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD);
    bool is_seccomp = number == SYS_seccomp, sets_mode = !is_seccomp && (int)operation == PR_SET_SECCOMP;
    bool is_strict = is_seccomp ? (int)operation == SECCOMP_SET_MODE_STRICT && !(int)b && !c
                                : sets_mode && b == SECCOMP_MODE_STRICT;
    bool is_filter =
        is_seccomp ? (int)operation == SECCOMP_SET_MODE_FILTER : sets_mode && b == SECCOMP_MODE_FILTER;
    if (!is_seccomp && (int)operation == PR_SET_CHILD_SUBREAPER && b && ls_connection_is_ours())
        ls_thread_request(LS_REQUEST_NOTICE, &(LsRequestEvent){LS_NOTICE_SUBREAPER});
    const struct sock_fprog *program = is_strict ? &(struct sock_fprog){1, &kill_all} : (const void *)c;
    if ((ls_is_attached || ls_greeting_variable()) && (is_strict || (is_filter && is_plausible(program))))
        return install(&(LsSyscall){number, {operation, b, c, d, e}}, program, is_seccomp ? b : 0);
    return LS_NEXT(syscall)(number, operation, b, c, d, e);
}

LS_EXPORT int hook_prctl(int option, long b, long c, long d, long e) __asm__("prctl");
int hook_prctl(int option, long b, long c, long d, long e)
{
    return option == PR_SET_SECCOMP || option == PR_SET_CHILD_SUBREAPER
               ? (int)ls_sandbox_by_syscall(SYS_prctl, option, b, c, d, e)
               : LS_NEXT(prctl)(option, b, c, d, e);
}
