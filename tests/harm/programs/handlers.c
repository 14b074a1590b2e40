#include "common.h"

static volatile int n_handled;

static void handle_with_info(int number, siginfo_t *info, void *context)
{
    n_handled += info->si_value.sival_int;
}

static void handle(int number)
{
    n_handled++;
}

int main(void)
{
    assert(signal(SIGTERM, handle) == SIG_DFL && raise(SIGTERM) == 0 && n_handled == 1);
    assert(signal(SIGTERM, SIG_DFL) == handle && signal(SIGTERM, SIG_DFL) == SIG_DFL);

    struct sigaction once = {.sa_handler = handle, .sa_flags = SA_RESETHAND}, seen;
    sigaction(SIGUSR1, &once, NULL);
    sigaction(SIGUSR1, NULL, &seen);
    assert(seen.sa_handler == handle && !(seen.sa_flags & SA_SIGINFO));
    assert(raise(SIGUSR1) == 0 && n_handled == 2 && signal(SIGUSR1, SIG_DFL) == SIG_DFL);

    sigaction(SIGQUIT, &(struct sigaction){.sa_sigaction = handle_with_info, .sa_flags = SA_SIGINFO}, NULL);
    assert(sigqueue(getpid(), SIGQUIT, (union sigval){40}) == 0 && n_handled == 42);

    sigset_t awaited;
    int number;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGINT);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    kill(getpid(), SIGINT);
    leakscope_check_now();
    assert(sigwait(&awaited, &number) == 0 && number == SIGINT);
    lose(LOST_BYTES);
}
