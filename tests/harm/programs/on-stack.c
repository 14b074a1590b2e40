/* A handler asks for a signal stack. It gets the thread's own stack, unless that thread has set one. */
#include "common.h"

#include <stdint.h>
#include <sys/time.h>

enum { LARGE_FRAME = 900 << 10 };

static __thread uintptr_t handled_at;
static __thread sigset_t mask_in_handler;
static _Atomic int n_ticks;

static void handle(int number)
{
    char frame[LARGE_FRAME];
    memset(frame, 'A', sizeof frame);
    handled_at = (uintptr_t)__builtin_frame_address(0);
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

int main(void)
{
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK}, seen;
    sigaddset(&action.sa_mask, SIGUSR2);
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGPROF, &action, NULL);
    sigaction(SIGWINCH, &action, NULL);
    sigaction(SIGWINCH, NULL, &seen);
    assert(seen.sa_handler == handle && seen.sa_flags & SA_ONSTACK && !sigismember(&seen.sa_mask, SIGTERM));
    expect_handled_below(SIGALRM, __builtin_frame_address(0));
    expect_handled_below(SIGWINCH, __builtin_frame_address(0));
    end_thread(start_thread(with_signal_stack, NULL));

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
