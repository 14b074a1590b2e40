/* A thread of the least size with 10 kB to spare, and an 8 kB fiber above a guard page. */
#include "../../support/processor.h"
#include "common.h"

#include <ucontext.h>

enum { LEAST_STACK = LARGEST_PAGE == 4096 ? 16384 : 2 * LARGEST_PAGE };

static void work(void)
{
    churn(100);
    leakscope_check_now();
}

static void *fill_and_work(void *unused)
{
    volatile char filling[LEAST_STACK - 10384] = {0};
    work();
    return (void *)(long)filling[0];
}

int main(void)
{
    work();
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert(pthread_attr_setstacksize(&attributes, LEAST_STACK) == 0);
    assert(pthread_create(&thread, &attributes, fill_and_work, NULL) == 0);
    end_thread(thread);

    char *pages = mmap(NULL, LARGEST_PAGE + 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, LARGEST_PAGE, PROT_NONE);
    ucontext_t home, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = pages + LARGEST_PAGE, .ss_size = 8192};
    fiber.uc_link = &home;
    makecontext(&fiber, work, 0);
    swapcontext(&home, &fiber);
    lose(LOST_BYTES);
}
