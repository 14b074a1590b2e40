/* Its first thread runs at the very end of a stack, as a goroutine may, and asserts that what lies beyond the
 * red zone stays as it was. The other waits for stdin to close. */
#include "../../harm/programs/common.h"
#include "../../support/processor.h"

#include <sys/epoll.h>

static volatile char has_ended;
static _Alignas(16) char memory[4096];

/* A stop leaves a thread asleep in this call, so it is not the first choice for other reasons. */
static void *await_end(void *unused)
{
    struct epoll_event event = {EPOLLIN};
    int events = epoll_create1(0);
    assert(epoll_ctl(events, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
    assert(write(STDOUT_FILENO, "ready\n", 6) == 6 && epoll_wait(events, &event, 1, -1) == 1);
    has_ended = true;
    return NULL;
}

int main(void)
{
    pthread_t waiter;
    assert(pthread_create(&waiter, NULL, await_end, NULL) == 0);
#ifdef __x86_64__
    __asm__ volatile("xchg %0, %%rsp\n"
                     "1: pause\n"
                     "cmpb $0, %1\n"
                     "je 1b\n"
                     "xchg %0, %%rsp\n"
                     :
                     : "r"(memory + sizeof memory), "m"(has_ended)
                     : "memory", "cc");
#else
    __asm__ volatile("mov x9, sp\n"
                     "mov sp, %0\n"
                     "1: ldrb w10, %1\n"
                     "cbz w10, 1b\n"
                     "mov sp, x9\n"
                     :
                     : "r"(memory + sizeof memory), "Q"(has_ended)
                     : "x9", "x10", "memory");
#endif
    for (size_t i = 0; i < sizeof memory - RED_ZONE; i++)
        assert(memory[i] == 0);
}
