/* A handler asks for a signal stack. It gets the thread's own stack, unless that thread has set one. */
#include "common.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

enum { LARGE_FRAME = 900 << 10 };

static __thread uintptr_t handled_at;
static __thread sigset_t mask_in_handler;
static _Atomic int n_ticks;

static void handle(int number)
{
    char frame[LARGE_FRAME];
    memset(frame, 'A', sizeof frame);
    handled_at = (uintptr_t)frame + sizeof frame;
    pthread_sigmask(SIG_SETMASK, NULL, &mask_in_handler);
    n_ticks++;
}

static void expect_handled_below(int number, const void *top)
{
    assert(raise(number) == 0 && (uintptr_t)top - handled_at < LARGE_FRAME);
    assert(sigismember(&mask_in_handler, number) && sigismember(&mask_in_handler, SIGUSR2));
    assert(!sigismember(&mask_in_handler, SIGTERM));
}

static void *with_signal_stack(void *unused)
{
    static char stack[2 * LARGE_FRAME];
    assert(sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL) == 0);
    expect_handled_below(SIGALRM, stack + sizeof stack);
    assert(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    expect_handled_below(SIGALRM, __builtin_frame_address(0));
    return NULL;
}

static void note_stack(int number)
{
    handled_at = (uintptr_t)__builtin_frame_address(0);
}

static void raise_urgent(void)
{
    raise(SIGURG);
}

/* As Go does: it sets a signal stack only if the kernel says that there is none, and runs code on fibers. */
static void *with_adopted_stack(void *unused)
{
    static char spare[64 << 10], fibers[64 << 10];
    stack_t stack;
    churn(1);
    assert(syscall(SYS_sigaltstack, NULL, &stack) == 0);
    if (stack.ss_flags & SS_DISABLE) {
        stack = (stack_t){spare, 0, sizeof spare};
        assert(syscall(SYS_sigaltstack, &stack, NULL) == 0);
    }
    sigaction(SIGURG, &(struct sigaction){.sa_handler = note_stack, .sa_flags = SA_ONSTACK}, NULL);
    ucontext_t back, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){fibers, 0, sizeof fibers};
    fiber.uc_link = &back;
    makecontext(&fiber, raise_urgent, 0);
    swapcontext(&back, &fiber);
    assert(handled_at - (uintptr_t)stack.ss_sp < stack.ss_size);
    return NULL;
}

static void change_handler_in_child(int number)
{
    pid_t child = vfork();
    if (child == 0) {
        // NOLINTNEXTLINE(clang-analyzer-unix.Vfork)
        sigaction(number, &(struct sigaction){.sa_handler = _exit, .sa_flags = SA_ONSTACK}, NULL);
        _exit(0);
    }
    expect_success(child);
}

int main(void)
{
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK}, seen;
    sigaddset(&action.sa_mask, SIGUSR2);
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGPROF, &action, NULL);
    sigaction(SIGWINCH, &action, NULL);
    change_handler_in_child(SIGWINCH);
    sigaction(SIGWINCH, NULL, &seen);
    assert(seen.sa_handler == handle && seen.sa_flags & SA_ONSTACK && !sigismember(&seen.sa_mask, SIGTERM));
    expect_handled_below(SIGALRM, __builtin_frame_address(0));
    expect_handled_below(SIGWINCH, __builtin_frame_address(0));
    end_thread(start_thread(with_signal_stack, NULL));
    end_thread(start_thread(with_adopted_stack, NULL));

    /* Two timers nest their handlers, and the vector registers must survive both. */
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    for (long count = 0; n_ticks < 100; count++) {
        double sum = 0;
        for (int i = 0; i < 10000; i++)
            sum += (double)count;
        assert(sum == 10000.0 * (double)count);
        churn(10);
    }
    lose(LOST_BYTES);
}
