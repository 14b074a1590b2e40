/* Each thread has a timer on its own CPU time. The kernel raises that timer's signal only as the thread
 * returns to user space, so it interrupts no system call. The time that a thread spends blocked is the app's
 * to measure.
 *
 * The signal is one of the two that glibc keeps for itself. Its functions let no program block, ignore,
 * handle or wait for that one, so every signal that the program can name stays the program's. */
#include "profiles/profile.h"

#include "arch/finisher.h"
#include "hooks/real.h"
#include "transport/ring.h"
#include "unwind/decoder.h"
#include "unwind/rules.h"
#include "unwind/stack.h"

#include <errno.h>
#include <time.h>

enum {
    SAMPLE_SIGNAL = __SIGRTMIN + 1, /* glibc's SIGSETXID, by which setuid() reaches the other threads */
    NANOSECONDS = 1000000000,
};

#define SAMPLE_SIGNAL_BIT (1UL << (SAMPLE_SIGNAL - 1))

typedef void (*Handler)(int, siginfo_t *, void *);

/* One for each LsThread. A dead thread's timer is deleted by the next owner. */
typedef struct LsSampler {
    alignas(16) char stack[32 * 1024]; /* the signal's own may be a small one of the program's */
    int timer;
    bool has_timer;
    uint32_t least_weight; /* of the next sample */
} LsSampler;

typedef struct {
    const ucontext_t *context;
    uint64_t weight;
} Sample;

static _Atomic Handler libcs_handler;
static void (*return_from_signal)(void);

static void record_sample(void *data)
{
    const Sample *sample = data;
    int saved_errno = errno;
    LsThread *thread = ls_thread_enter(LS_CALLER(), LS_ENTER_TO_REPORT);
    if (thread) {
        LsCaller at = ls_interrupted_frame(sample->context);
        thread->walker.link_register = ls_context_read(sample->context, LS_CONTEXT_LINK);
        LsSampleEvent event = {ls_stack_walk(thread, at.pc, at.sp, at.bp), sample->weight};
        ls_ring_send(thread, LS_EVENT_PROFILE, LS_PROFILE_SAMPLE, &event, sizeof event);
        ls_thread_leave(thread);
    }
    errno = saved_errno;
}

/* Time in the helper is not the program's. */
static bool interrupts_helper(const ucontext_t *context)
{
    return ls_current_thread->entered_at ||
           ls_range_contains(ls_real.helper.range, ls_interrupted_frame(context).pc);
}

static uint64_t on_signal(int number, siginfo_t *info, void *context)
{
    LsSampler *sampler = ls_current_thread->sampler;
    if (info->si_code != SI_TIMER) {
        if (libcs_handler)
            libcs_handler(number, info, context);
    } else if (sampler && ls_connection.state != LS_RECORDING) {
        ls_syscall(SYS_timer_settime, sampler->timer, 0, &(struct itimerspec){0});
    } else if (sampler && !interrupts_helper(context)) {
        Sample sample = {context, 1 + (uint64_t)info->si_overrun};
        if (sample.weight < sampler->least_weight)
            sample.weight = sampler->least_weight;
        sampler->least_weight = 0;
        ls_call_on_stack(record_sample, &sample, sampler->stack + sizeof sampler->stack);
    }
    return LS_HANDLER_MARK;
}

/* Unwinders recognise libc's signal trampoline, if it has one. Only a call of libc's sigaction() reveals its
 * address. */
static void find_return_from_signal(void)
{
    const int any_signal = __SIGRTMAX;
    LsKernelAction before = {0}, through_libc = {0};
    struct sigaction same;
    ls_syscall(SYS_rt_sigaction, any_signal, NULL, &before, sizeof before.mask);
    LS_NEXT(sigaction)(any_signal, NULL, &same);
    LS_NEXT(sigaction)(any_signal, &same, NULL);
    ls_syscall(SYS_rt_sigaction, any_signal, &before, &through_libc, sizeof before.mask);
    return_from_signal = through_libc.flags & LS_SA_RESTORER ? through_libc.restorer : NULL;
}

/* libc installs its own handler as it makes the first thread. That one ignores our timers. */
static void claim_signal(void)
{
    LsKernelAction present = {0};
    ls_syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &present, sizeof present.mask);
    if ((void *)present.handler == (void *)on_signal)
        return;
    if ((uintptr_t)present.handler > (uintptr_t)SIG_IGN)
        libcs_handler = (Handler)(void *)present.handler;
    if (!return_from_signal)
        find_return_from_signal();
    LsKernelAction ours = {(void *)on_signal,
                           SA_SIGINFO | SA_ONSTACK | SA_RESTART | (return_from_signal ? LS_SA_RESTORER : 0),
                           return_from_signal, UINT64_MAX};
    ls_syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, &ours, NULL, sizeof ours.mask);
}

static struct timespec to_timespec(long nanoseconds)
{
    return (struct timespec){nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS};
}

/* The kernel looks at the timer only at its ticks. Being caught by one stands for a tick's worth of time,
 * however young the thread is, or short threads would weigh too little. */
static void arm(LsSampler *sampler)
{
    struct timespec tick = {0};
    ls_syscall(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    long period = NANOSECONDS / ls_connection.settings.rate;
    sampler->least_weight = tick.tv_nsec / period;
    struct itimerspec times = {to_timespec(period), to_timespec(sampler->least_weight ? 1 : period / 2)};
    ls_syscall(SYS_timer_settime, sampler->timer, 0, &times);
}

void ls_sampler_start(LsThread *thread)
{
    if (!thread->sampler)
        thread->sampler = ls_pool_take(&ls_connection.pool, sizeof *thread->sampler);
    LsSampler *sampler = thread->sampler;
    if (!sampler) {
        ls_connection_give_up(LS_TROUBLE_NO_MEMORY);
        return;
    }
    claim_signal();
    if (sampler->has_timer)
        ls_syscall(SYS_timer_delete, sampler->timer);
    struct sigevent event = {.sigev_signo = SAMPLE_SIGNAL, .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = (int)ls_syscall(SYS_gettid);
    sampler->has_timer = ls_syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer) == 0;
    if (sampler->has_timer)
        arm(sampler);
    else
        ls_connection_give_up(LS_TROUBLE_NO_TIMER);
}

void ls_sampler_note_signal_stack(const stack_t *stack)
{
    LsSampler *sampler = ls_current_thread->sampler;
    if (!sampler || !ls_connection_is_ours())
        return;
    if (stack->ss_flags & SS_DISABLE || stack->ss_size >= LS_SMALLEST_SIGNAL_STACK)
        arm(sampler);
    else
        ls_syscall(SYS_timer_settime, sampler->timer, 0, &(struct itimerspec){0});
}

const struct sigaction *ls_sampler_guard_action(const struct sigaction *action, struct sigaction *room)
{
    /* SA_NODEFER is for handlers that jump out and leave the mask as it is. */
    if (!action || (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) != SA_ONSTACK)
        return action;
    *room = *action;
    room->sa_mask.__val[0] |= SAMPLE_SIGNAL_BIT;
    return room;
}

/* libunwind blocks signals through libc, which lets ours in. All are blocked already, and must stay so: off
 * the signal stack, a second signal would be put on top of the first. */
LS_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *before)
{
    return ls_decoder_is_running() ? 0 : LS_NEXT(pthread_sigmask)(how, set, before);
}

/* libunwind before 1.8 calls this one. */
LS_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *before)
{
    int error = pthread_sigmask(how, set, before);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

void ls_sampler_notice_call(LsCaller caller, const void *freed_block)
{
    bool is_loader = ls_range_contains(ls_real.loader.range, caller.pc);
    if (ls_likely(!is_loader && ls_current_thread->generation == ls_connection.generation &&
                  ls_current_thread->sampler))
        return;
    LsThread *thread = ls_thread_enter(caller, LS_ENTER_TO_ALLOCATE);
    if (!thread)
        return;
    /* The loader allocates for the first thread between libc's taking the signal and that thread's start. */
    if (is_loader && freed_block)
        ls_rules_loader_frees(freed_block);
    else if (is_loader)
        claim_signal();
    ls_thread_leave(thread);
}

/* In a page of its own, as a free() would give the thread an arena that it may never have had. */
typedef struct {
    void *(*start)(void *);
    void *argument;
} Start;

static void *start_sampled(void *packed)
{
    Start start = *(Start *)packed;
    ls_syscall(SYS_munmap, packed, sizeof start);
    ls_thread_attach(LS_ENTER_TO_REPORT);
    return start.start(start.argument);
}

int ls_sampler_create_thread(__typeof__(&pthread_create) create, pthread_t *thread,
                             const pthread_attr_t *attributes, void *(*start)(void *), void *argument)
{
    Start *packed = ls_connection.state == LS_RECORDING ? ls_map(sizeof *packed) : NULL;
    if (!packed)
        return create(thread, attributes, start, argument);
    *packed = (Start){start, argument};
    int error = create(thread, attributes, start_sampled, packed);
    if (error)
        ls_syscall(SYS_munmap, packed, sizeof *packed);
    return error;
}
