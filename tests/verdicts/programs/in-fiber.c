/* A suspended fiber has the pointer. Its stack is "mapped", "allocated", or "nested" in the thread's own. */
#include "common.h"

#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_SIZE = 64 * 1024 };

static ucontext_t home, fiber;

static void hold(int held)
{
    void *volatile local;
    place_block(&local, held);
    wipe_stack();
    swapcontext(&fiber, &home);
}

int main(int argc, char **argv)
{
    char nested[STACK_SIZE];
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = nested, .ss_size = STACK_SIZE};
    if (strcmp(argv[2], "mapped") == 0)
        fiber.uc_stack.ss_sp =
            mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    else if (strcmp(argv[2], "allocated") == 0)
        fiber.uc_stack.ss_sp = malloc(STACK_SIZE);
    makecontext(&fiber, (void (*)(void))hold, 1, is_held(argv));
    swapcontext(&home, &fiber);
    exit(0);
}
