/* loner ACTIVITY: has one thread, which is therefore the one that is borrowed. It keeps at the activity, and
 * asserts that nothing disturbs it, until its stdin closes. */
#include "../../harm/programs/common.h"

#include <fenv.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/rseq.h>
#include <sys/time.h>

enum { LARGE = 1 << 20, WAIT_MS = 40 };

static volatile sig_atomic_t has_rung;

static void ring(int number)
{
    has_rung = true;
}

SHARED double sum_series(void)
{
    double sum = 0;
    for (int i = 1; i < 3000000; i++)
        sum += 1.0 / i;
    return sum;
}

static void calculate(void)
{
    static volatile double first;
    fesetround(FE_UPWARD);
    *(volatile int *)&errno = EDOM;
    double sum = sum_series();
    first = first ?: sum;
    assert(sum == first && *(volatile int *)&errno == EDOM && fegetround() == FE_UPWARD);
}

/* The kernel forgets a restartable sequence once the thread has run elsewhere, so it must not go on then. */
static void spin_in_sequence(void)
{
    static struct rseq_cs sequence;
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    long rounds = 3000000, is_unguarded = false;
#ifdef __x86_64__
    __asm__ volatile(
        "lea 1f(%%rip), %%rax\n"
        "mov %%rax, 8(%[sequence])\n"
        "movq $(2f - 1f), 16(%[sequence])\n"
        "lea 4f(%%rip), %%rax\n"
        "mov %%rax, 24(%[sequence])\n"
        "mov %[sequence], %[current]\n"
        "1: cmpq $0, %[current]\n"
        "je 3f\n"
        "dec %[rounds]\n"
        "jnz 1b\n"
        "2: jmp 4f\n"
        "3: inc %[is_unguarded]\n"
        "jmp 4f\n"
        ".long %c[signature]\n"
        "4:\n"
        : [rounds] "+&r"(rounds), [is_unguarded] "+&r"(is_unguarded), [current] "+m"(area->rseq_cs)
        : [sequence] "r"(&sequence), [signature] "i"(RSEQ_SIG)
        : "rax", "memory", "cc");
#else
    __asm__ volatile(
        "adr x9, 1f\n"
        "mov x10, 2f - 1f\n"
        "stp x9, x10, [%[sequence], 8]\n"
        "adr x9, 4f\n"
        "str x9, [%[sequence], 24]\n"
        "str %[sequence], %[current]\n"
        "1: ldr x9, %[current]\n"
        "cbz x9, 3f\n"
        "subs %[rounds], %[rounds], 1\n"
        "b.ne 1b\n"
        "2: b 4f\n"
        "3: mov %[is_unguarded], 1\n"
        "b 4f\n"
        ".inst %c[signature]\n"
        "4:\n"
        : [rounds] "+&r"(rounds), [is_unguarded] "+&r"(is_unguarded), [current] "+m"(area->rseq_cs)
        : [sequence] "r"(&sequence), [signature] "i"((long)RSEQ_SIG)
        : "x9", "x10", "memory", "cc");
#endif
    assert(!is_unguarded);
}

/* A signal that is taken before the call is made again leaves it waiting for ever. */
static void await_signal(void)
{
    sigset_t alarm_only, none;
    sigemptyset(&none);
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm_only, NULL);
    signal(SIGALRM, ring);
    has_rung = false;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 2000}}, NULL);
    assert(sigsuspend(&none) < 0 && errno == EINTR && has_rung);
}

static void write_to_slow_reader(void)
{
    static char bytes[LARGE];
    static int ends[2];
    if (!ends[1] && pipe(ends) == 0 && fork() == 0) {
        for (close(ends[1]); read(ends[0], bytes, LARGE) > 0;)
            usleep(5000);
        _exit(0);
    }
    assert(write(ends[1], bytes, LARGE) == LARGE);
}

/* The reader says when it is under way, and then waits for stdin to close. */
static void write_to_stuck_reader(void)
{
    static char bytes[LARGE];
    int ends[2];
    if (pipe(ends) == 0 && fork() == 0) {
        close(ends[1]);
        assert(read(ends[0], bytes, 1) == 1 && write(STDOUT_FILENO, "ready\n", 6) == 6);
        assert(read(STDIN_FILENO, bytes, 1) == 0);
        while (read(ends[0], bytes, LARGE) > 0)
            continue;
        _exit(0);
    }
    assert(write(ends[1], bytes, LARGE) == LARGE);
}

static void wait_in(const char *call)
{
    static int events;
    events = events ?: epoll_create1(0);
    double start = now();
    if (is(call, "sleep"))
        assert(usleep(WAIT_MS * 1000) == 0);
    else if (is(call, "poll"))
        assert(poll(NULL, 0, WAIT_MS) == 0);
    else
        assert(is(call, "epoll_wait") && epoll_wait(events, &(struct epoll_event){0}, 1, WAIT_MS) == 0);
    assert(now() - start >= WAIT_MS / 1000.0);
}

int main(int argc, char **argv)
{
    if (is(argv[1], "stuck")) {
        write_to_stuck_reader();
        return 0;
    }
    puts("ready");
    fflush(stdout);
    while (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) == 0) {
        if (is(argv[1], "calculate"))
            calculate();
        else if (is(argv[1], "malloc"))
            churn(10000);
        else if (is(argv[1], "sequence"))
            spin_in_sequence();
        else if (is(argv[1], "sigsuspend"))
            await_signal();
        else if (is(argv[1], "write"))
            write_to_slow_reader();
        else
            wait_in(argv[1]);
    }
}
