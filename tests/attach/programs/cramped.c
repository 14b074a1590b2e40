/* Its first thread runs at the very end of a stack, as a goroutine may, and asserts that what lies beyond the
 * red zone stays as it was. The other waits for stdin to close; with an argument, a child does. */
#include "../../harm/programs/common.h"
#include "../../support/processor.h"

#include <sys/epoll.h>
#include <sys/mman.h>

static volatile struct {
    char has_begun, has_ended;
} * shared;
static _Alignas(16) char memory[4096];

/* A stop leaves a thread asleep in this call, so it is not the first choice for other reasons. */
static void *await_end(void *unused)
{
    struct epoll_event event = {EPOLLIN};
    int events = epoll_create1(0);
    assert(epoll_ctl(events, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
    while (!shared->has_begun)
        usleep(1000);
    assert(write(STDOUT_FILENO, "ready\n", 6) == 6 && epoll_wait(events, &event, 1, -1) == 1);
    shared->has_ended = true;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t waiter;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc == 1)
        assert(pthread_create(&waiter, NULL, await_end, NULL) == 0);
    else if (fork() == 0)
        _exit(await_end(NULL) != NULL);
    shared->has_begun = true;
#ifdef __x86_64__
    __asm__ volatile("xchg %0, %%rsp\n"
                     "1: pause\n"
                     "cmpb $0, %1\n"
                     "je 1b\n"
                     "xchg %0, %%rsp\n"
                     :
                     : "r"(memory + sizeof memory), "m"(shared->has_ended)
                     : "memory", "cc");
#else
    __asm__ volatile("mov x9, sp\n"
                     "mov sp, %0\n"
                     "1: ldrb w10, %1\n"
                     "cbz w10, 1b\n"
                     "mov sp, x9\n"
                     :
                     : "r"(memory + sizeof memory), "Q"(shared->has_ended)
                     : "x9", "x10", "memory");
#endif
    for (size_t i = 0; i < sizeof memory - RED_ZONE; i++)
        assert(memory[i] == 0);
}
