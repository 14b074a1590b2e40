/* The program ends on a fiber whose stack is an array in main. The pointer is in a suspended frame below it.
 * The switch is made by "swapcontext" or by "setcontext". */
#include "common.h"

#include <ucontext.h>

enum { STACK_SIZE = 64 * 1024 };

static void finish(void)
{
    exit(0);
}

OWN_FRAME static void hold(char **argv, char *stack)
{
    static ucontext_t home, fiber;
    void *volatile local;
    place_block(&local, is_held(argv));
    wipe_stack();
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    makecontext(&fiber, finish, 0);
    if (strcmp(argv[2], "setcontext") == 0)
        setcontext(&fiber);
    swapcontext(&home, &fiber);
}

int main(int argc, char **argv)
{
    _Alignas(16) char stack[STACK_SIZE];
    hold(argv, stack);
    return 1;
}
