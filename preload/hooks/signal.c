/* Catches the signals that would end the process, for one last check, and hides that from the program. */
#include "arch/finisher.h"
#include "arch/signal-frame.h"
#include "hooks/hooks.h"
#include "hooks/real.h"
#include "profiles/profile.h"
#include "seccomp.h"
#include "unwind/stack.h"

#include <errno.h>
#include <signal.h>

/* What the program asked for, wherever one of our handlers stands in its place. */
static struct sigaction wanted[NSIG];
static LS_THREAD_LOCAL void *offered_stack;
static bool has_offered_stack; /* to any thread */
/* Only a check reads it. The program may leave its only pointer to that block with the kernel. */
static LS_THREAD_LOCAL void *volatile programs_stack;

static bool guards_traps;

static int real_sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    struct sigaction guarded;
    return LS_NEXT(sigaction)(
        number, ls_profile.adjust_action ? ls_profile.adjust_action(action, &guarded) : action, before);
}

static bool is_held_at_end(void)
{
    return ls_connection.settings.leak_check || ls_profile.reads_blocks;
}

static bool is_among(int number, uint64_t set)
{
    return number < 64 && set >> number & 1;
}

static bool is_fatal_by_default(int number)
{
    const uint64_t others = 1 << SIGKILL | 1 << SIGSTOP | 1 << SIGCHLD | 1 << SIGCONT | 1 << SIGTSTP |
                            1 << SIGTTIN | 1 << SIGTTOU | 1 << SIGURG | 1 << SIGWINCH;
    return !is_among(number, others);
}

static void interpose(int number);

/* Sends the signal to this thread again, with the same sender and cause. */
static void raise_again(const siginfo_t *info)
{
    long pid = ls_syscall(SYS_getpid), tid = ls_syscall(SYS_gettid);
    if (ls_syscall(SYS_rt_tgsigqueueinfo, pid, tid, info->si_signo, info) != 0)
        ls_syscall(SYS_tgkill, pid, tid, info->si_signo);
}

/* In the middle of a realloc, a check could not see the block. A second signal is not kept waiting. */
static bool defer(const siginfo_t *info)
{
    const uint64_t faults =
        1 << SIGSEGV | 1 << SIGBUS | 1 << SIGFPE | 1 << SIGILL | 1 << SIGTRAP | 1 << SIGABRT | 1U << SIGSYS;
    LsThread *thread = ls_current_thread;
    if (!thread->is_resizing || thread->deferred_signal || is_among(info->si_signo, faults))
        return false;
    thread->deferred_signal = info->si_signo;
    thread->deferred_info = *info;
    return true;
}

void ls_signal_raise_deferred(LsThread *thread)
{
    siginfo_t info = thread->deferred_info;
    thread->deferred_signal = 0;
    raise_again(&info);
}

/* A supervisor that was killed leaves its watchpoints behind, and perhaps one step. */
static bool is_leftover_trap(const siginfo_t *info, const ucontext_t *context)
{
    /* The program's last step is the instruction that ends its stepping. */
    static LS_THREAD_LOCAL bool stepped_itself;
    if (info->si_signo != SIGTRAP || !guards_traps)
        return false;
    if (info->si_code == TRAP_HWBKPT)
        ls_pass_leftover_trap();
    if (info->si_code != TRAP_TRACE)
        return info->si_code == TRAP_HWBKPT;
    bool is_programs = stepped_itself || ls_steps_itself(context);
    stepped_itself = ls_steps_itself(context);
    return !is_programs;
}

static void check_and_die(int number, siginfo_t *info, void *context)
{
    if (is_leftover_trap(info, context) || defer(info))
        return;
    int saved_errno = errno;
    ls_request_from_signal(number, context);
    real_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    /* It arrives as this handler returns, so a core dump shows the same place and cause. */
    raise_again(info);
    /* The first process of a pid namespace is not killed by default. */
    if (ls_syscall(SYS_getpid) == 1)
        ls_carry_on();
    else
        sigdelset(&((ucontext_t *)context)->uc_sigmask, number);
    errno = saved_errno;
}

static bool interrupts_abort(const siginfo_t *info)
{
    return info->si_signo == SIGABRT && info->si_code == SI_TKILL && info->si_pid == ls_syscall(SYS_getpid);
}

/* A handler of such a signal often exits, and so must not run in the middle of a realloc. */
static bool asks_to_end(int number)
{
    return is_among(number, 1 << SIGHUP | 1 << SIGINT | 1 << SIGQUIT | 1 << SIGTERM);
}

/* Calls the program's handler. It also stands before SA_RESETHAND and SIGABRT handlers, after which the
 * default action comes back with no call that we could hook. */
static void relay(int number, siginfo_t *info, void *context)
{
    struct sigaction action = wanted[number];
    if (is_leftover_trap(info, context))
        return;
    /* The kernel lets no thread ignore a trap of its own making. */
    if (action.sa_handler == SIG_IGN) {
        if (info->si_code > 0)
            check_and_die(number, info, context);
        return;
    }
    /* Another thread has restored the default since the signal came. */
    if (action.sa_handler == SIG_DFL) {
        raise_again(info);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        interpose(number);
    else if (asks_to_end(number) && defer(info))
        return;
    action.sa_sigaction(number, info, context);
    if (interrupts_abort(info)) {
        ls_request_from_signal(number, context);
        ls_carry_on();
    }
}

static void unblock_and_relay(int number, siginfo_t *info, void *context)
{
    const struct sigaction *action = &wanted[number];
    uint64_t itself = action->sa_flags & SA_NODEFER ? 0 : 1UL << (number - 1);
    ls_signals_restore(((ucontext_t *)context)->uc_sigmask.__val[0] | action->sa_mask.__val[0] | itself);
    relay(number, info, context);
}

/* A fiber's stack may have no room for a handler. Go relies on that: it finds our signal stack with a bare
 * system call, sets none of its own, and crashes if its handler runs on a goroutine's stack. */
static bool is_on_side_stack(uintptr_t sp)
{
    /* A copy, as the signal may have interrupted a walk. */
    LsWalker walker = ls_current_thread->walker;
    ls_stack_extend_own(&walker, sp);
    /* A child that is not recorded knows no stack. An unreadable `sp` is in one that has overflowed. */
    return walker.own_stack.end && !ls_range_contains(walker.own_stack, sp) && ls_is_readable(sp);
}

/* For SA_ONSTACK. Without us, a thread that has set no signal stack would run the handler on its own stack,
 * which is larger than ours and guarded. Entered with all signals blocked. */
static void relay_on_right_stack(int number, siginfo_t *info, void *data)
{
    ucontext_t *context = data;
    LsRange ours = {(uintptr_t)offered_stack,
                    offered_stack ? (uintptr_t)offered_stack + LS_SIGNAL_STACK_SIZE : 0};
    uintptr_t sp = ls_interrupted_frame(context).sp;
    if (!ls_range_contains(ours, (uintptr_t)context) || ls_range_contains(ours, sp) || is_on_side_stack(sp)) {
        unblock_and_relay(number, info, context);
        return;
    }
    ls_signal_frame_move(info, context, unblock_and_relay);
    /* The kernel kills a thread whose frame does not fit. But a seccomp filter can make all seem unreadable.
     */
    if (ls_is_readable((uintptr_t)context))
        check_and_die(SIGSEGV, &(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL}, context);
    else
        unblock_and_relay(number, info, context);
}

static uint64_t enter_check_and_die(int number, siginfo_t *info, void *context)
{
    check_and_die(number, info, context);
    return LS_HANDLER_MARK;
}

static uint64_t enter_relay_on_right_stack(int number, siginfo_t *info, void *context)
{
    relay_on_right_stack(number, info, context);
    return LS_HANDLER_MARK;
}

static bool is_our_handler(sighandler_t handler)
{
    return (void *)handler == (void *)enter_check_and_die || (void *)handler == (void *)relay ||
           (void *)handler == (void *)enter_relay_on_right_stack;
}

/* Looks at what is installed now, and puts one of our handlers in its place if that is needed. */
static void interpose_in(bool is_ours, int number)
{
    /* A child of vfork has its own handlers, but shares `wanted` with its parent. */
    if (ls_connection.state == LS_RECORDING && !is_ours)
        return;
    struct sigaction action;
    bool is_guarded = number == SIGTRAP && guards_traps;
    bool is_watched = is_guarded || (is_fatal_by_default(number) && is_held_at_end() && is_ours);
    if (!(is_watched || has_offered_stack) || real_sigaction(number, NULL, &action) != 0 ||
        (action.sa_handler == SIG_IGN && !is_guarded) || is_our_handler(action.sa_handler))
        return;
    struct sigaction ours = action;
    ours.sa_flags |= SA_SIGINFO | (action.sa_handler == SIG_IGN ? SA_RESTART : 0);
    if (action.sa_handler != SIG_DFL && action.sa_flags & SA_ONSTACK) {
        ours.sa_sigaction = (void *)enter_relay_on_right_stack;
        sigfillset(&ours.sa_mask);
    } else if (is_watched && action.sa_handler == SIG_DFL) {
        ours.sa_sigaction = (void *)enter_check_and_die;
        ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
        sigfillset(&ours.sa_mask);
    } else if (is_guarded ||
               (is_watched && (action.sa_flags & SA_RESETHAND || number == SIGABRT || asks_to_end(number)))) {
        ours.sa_sigaction = relay;
    } else {
        return;
    }
    wanted[number] = action;
    real_sigaction(number, &ours, NULL);
    if (is_guarded)
        ls_syscall(SYS_rt_sigaction, SIGTRAP, NULL, ls_trap_action, sizeof(uint64_t));
}

static void interpose(int number)
{
    interpose_in(ls_connection_is_ours(), number);
}

bool ls_signal_guard_traps(void)
{
    int saved_errno = errno;
    /* Getting past such a trap takes calls that the program's filter would hardly allow. */
    if (LS_TRAPS_COME_FIRST && ls_test_syscall)
        return false;
    if (!guards_traps && ls_syscall(SYS_rt_sigaction, SIGTRAP, NULL, ls_trap_action, sizeof(uint64_t)) == 0) {
        guards_traps = true;
        interpose(SIGTRAP);
    }
    errno = saved_errno;
    return guards_traps;
}

LS_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    if (real_sigaction(number, action, before) != 0)
        return -1;
    if (before && is_our_handler(before->sa_handler))
        *before = wanted[number];
    if (action)
        interpose(number);
    return 0;
}

static sighandler_t after_simple_install(int number, sighandler_t before)
{
    if (before == SIG_ERR)
        return before;
    if (is_our_handler(before))
        before = wanted[number].sa_handler;
    interpose(number);
    return before;
}

typedef sighandler_t (*SimpleInstall)(int, sighandler_t);

#define DEFINE_INSTALLER(name)                                                                               \
    LS_EXPORT sighandler_t hook_##name(int number, sighandler_t handler) __asm__(#name);                     \
    sighandler_t hook_##name(int number, sighandler_t handler)                                               \
    {                                                                                                        \
        return after_simple_install(number, LS_NEXT_NAMED(SimpleInstall, #name)(number, handler));           \
    }

DEFINE_INSTALLER(signal)
DEFINE_INSTALLER(bsd_signal)
DEFINE_INSTALLER(sysv_signal)
DEFINE_INSTALLER(__sysv_signal)
DEFINE_INSTALLER(sigset)

void ls_signal_offer_stack(void *stack)
{
    stack_t present = {0};
    /* When an attached helper leaves, it could not take the stack back from other threads. */
    if (ls_is_attached || !(ls_profile.needs_signal_stack || is_held_at_end()) ||
        ls_syscall(SYS_sigaltstack, NULL, &present) != 0)
        return;
    /* A forked child starts out with the stack that we gave to its parent. */
    bool has_own = !(present.ss_flags & SS_DISABLE) && present.ss_sp != offered_stack;
    if (has_own || ls_syscall(SYS_sigaltstack, &((stack_t){stack, 0, LS_SIGNAL_STACK_SIZE}), NULL) == 0) {
        offered_stack = stack;
        has_offered_stack = true;
    }
}

LS_EXPORT int sigaltstack(const stack_t *stack, stack_t *before)
{
    long error = ls_programs_syscall(SYS_sigaltstack, stack, before);
    if (error) {
        errno = (int)-error;
        return -1;
    }
    if (before && offered_stack && before->ss_sp == offered_stack)
        *before = (stack_t){.ss_flags = SS_DISABLE};
    if (stack)
        programs_stack = stack->ss_flags & SS_DISABLE ? NULL : stack->ss_sp;
    if (stack)
        LS_TELL_PROFILE(note_signal_stack, stack);
    if (stack && !(stack->ss_flags & SS_DISABLE))
        ls_thread_note_side_stack(LS_CALLER(), stack);
    else if (stack && offered_stack)
        ls_signal_offer_stack(offered_stack);
    return 0;
}

void ls_signal_hooks_prepare(void)
{
    int saved_errno = errno;
    bool is_ours = ls_connection_is_ours();
    for (int number = 1; number < NSIG; number++)
        interpose_in(is_ours, number);
    errno = saved_errno;
}

/* Not through libc, which since 2.41 takes a lock for SIGABRT. That may be held by the interrupted code, or
 * in a new child by a thread of its parent. */
static void put_back_handler(int number)
{
    LsKernelAction action = {0};
    if (ls_syscall(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask) != 0 ||
        !is_our_handler(action.handler))
        return;
    const struct sigaction *own = &wanted[number];
    action =
        (LsKernelAction){own->sa_handler, (unsigned)own->sa_flags, own->sa_restorer, own->sa_mask.__val[0]};
    ls_syscall(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask);
}

void ls_signal_hooks_withdraw(void)
{
    int saved_errno = errno;
    for (int number = 1; number < NSIG && ls_seccomp_permits(LS_NEEDS_RECORDING); number++) {
        /* The supervisor would take a missing handler for one that a trap has removed. */
        if (!(number == SIGTRAP && guards_traps))
            put_back_handler(number);
    }
    stack_t present = {0};
    if (ls_syscall(SYS_sigaltstack, NULL, &present) == 0 && present.ss_sp == offered_stack)
        ls_syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
    has_offered_stack = false;
    LS_TELL_PROFILE(note_signal_stack, &(stack_t){0});
    errno = saved_errno;
}

void ls_signal_hooks_reinstate(void)
{
    if (offered_stack)
        ls_signal_offer_stack(offered_stack);
    LS_TELL_PROFILE(note_signal_stack, &(stack_t){.ss_flags = SS_DISABLE});
    ls_signal_hooks_prepare();
}
