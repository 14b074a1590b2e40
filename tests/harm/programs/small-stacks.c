/* A 16 kB thread that is half full, and an 8 kB fiber above a guard page. */
#include "common.h"

#include <ucontext.h>

static void work(void)
{
    churn(100);
    leakscope_check_now();
}

static void *fill_and_work(void *unused)
{
    volatile char filling[6000] = {0};
    work();
    return (void *)(long)filling[0];
}

int main(void)
{
    work();
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert(pthread_attr_setstacksize(&attributes, 16384) == 0);
    assert(pthread_create(&thread, &attributes, fill_and_work, NULL) == 0);
    end_thread(thread);

    char *pages = mmap(NULL, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, 4096, PROT_NONE);
    ucontext_t home, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = pages + 4096, .ss_size = 2 * 4096};
    fiber.uc_link = &home;
    makecontext(&fiber, work, 0);
    swapcontext(&home, &fiber);
    lose(LOST_BYTES);
}
