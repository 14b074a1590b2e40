/* Spends its time where a signal handler is least welcome, and then executes itself again a few times. */
#include "../../support/processor.h"
#include "program.h"

#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = LARGEST_PAGE, SPARE_BYTES = 512 };

static void *in_libc(void *unused)
{
    FOR_CPU_MILLISECONDS(150)
    {
        void *frames[16], *library = dlopen("libm.so.6", RTLD_NOW);
        CHECK(library && backtrace(frames, 16) > 1);
        for (int i = 0; i < 1000; i++) {
            free(shown(malloc(i)));
            microseconds_by(CLOCK_MONOTONIC);
        }
        CHECK(dlclose(library) == 0);
    }
    return NULL;
}

SEPARATE void forks(void)
{
    for (int i = 0; i < 10; i++) {
        int status;
        if (fork() == 0) {
            work(5);
            _exit(0);
        }
        CHECK(wait(&status) > 0 && status == 0);
    }
}

static char *guarded_stack(size_t size)
{
    char *guard = mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(guard != MAP_FAILED && mprotect(guard, PAGE, PROT_NONE) == 0);
    return guard + PAGE;
}

static void *on_full_stack(void *bottom)
{
    shown(alloca((char *)__builtin_frame_address(0) - (char *)bottom - SPARE_BYTES));
    work(100);
    return NULL;
}

static char *signal_stack;

static void on_full_signal_stack(int unused)
{
    on_full_stack(signal_stack);
}

SEPARATE void with_own_signal_stacks(void)
{
    const size_t size = 16 * (size_t)PAGE, smallest = 2048;
    signal_stack = guarded_stack(size);
    CHECK(sigaltstack(&(stack_t){signal_stack, 0, size}, NULL) == 0);
    struct sigaction action = {.sa_handler = on_full_signal_stack, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    if (sigaltstack(&(stack_t){signal_stack, 0, smallest}, NULL) == 0)
        work(30);
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
}

SEPARATE void afterwards(void)
{
    work(100);
}

static void run_threads(void)
{
    pthread_t threads[3];
    pthread_attr_t small;
    char *stack = guarded_stack(PTHREAD_STACK_MIN);
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstack(&small, stack, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&threads[0], &small, on_full_stack, stack) == 0);
    for (int i = 1; i < 3; i++)
        CHECK(pthread_create(&threads[i], NULL, in_libc, NULL) == 0);
    forks();
    for (int i = 0; i < 3; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

int main(int count, char **arguments)
{
    const char *execs_left = count > 1 ? arguments[1] : "..........";
    if (count == 1) {
        run_threads();
        with_own_signal_stacks();
        afterwards();
    }
    work(3);
    if (*execs_left)
        CHECK(execl(arguments[0], arguments[0], execs_left + 1, NULL) == 0);
    return 0;
}
