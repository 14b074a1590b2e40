/* Allocates along seeded random paths that are made to look alike: frames of equal size, frames whose size
 * varies, stale return addresses in unwritten arrays, signal handlers and fibers. Takes a seed and a count.
 */
#include "../../support/processor.h"
#include "common.h"

#include <alloca.h>
#include <signal.h>
#include <ucontext.h>

enum { DEEPEST = 7, SIDE_STACK_SIZE = 128 * 1024 };

static __thread unsigned seed, depth;
static __thread unsigned char path[DEEPEST], sizes[DEEPEST];
static __thread char fiber_stacks[DEEPEST][SIDE_STACK_SIZE];
static int rounds;

static void descend(void);

#define STEP(name, ...)                                                                                      \
    OWN_FRAME static void name(size_t size)                                                                  \
    {                                                                                                        \
        __VA_ARGS__;                                                                                         \
        descend();                                                                                           \
        use(#name);                                                                                          \
    }

STEP(twin_a, (void)0)
STEP(twin_b, (void)0)
STEP(as_large_as_two_steps, char unwritten[32]; use(unwritten))
STEP(large, char unwritten[512]; use(unwritten))
STEP(with_alloca, use(alloca(size)))
STEP(with_array, char unwritten[size]; use(unwritten))
STEP(aligned, _Alignas(64) char unwritten[64]; use(unwritten))
STEP(realigned, _Alignas(64) char unwritten[64]; use(unwritten); use(alloca(size)))

static void on_signal(int number)
{
    descend();
    use(&number);
}

static void in_handler(size_t size)
{
    raise(size & 16 ? SIGUSR1 : SIGUSR2);
}

static void in_trap(size_t size)
{
    TRAP();
}

static void on_fiber(size_t size)
{
    ucontext_t here, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = fiber_stacks[depth - 1], .ss_size = SIDE_STACK_SIZE};
    fiber.uc_link = &here;
    makecontext(&fiber, descend, 0);
    swapcontext(&here, &fiber);
}

static void (*const steps[])(size_t) = {
    twin_a,      twin_b,     as_large_as_two_steps, large,      aligned, realigned,
    with_alloca, with_array, with_alloca,           in_handler, in_trap, on_fiber,
};

OWN_FRAME static void descend(void)
{
    if (depth == DEEPEST || rand_r(&seed) % 8 == 0)
        free(make_block());
    if (depth < DEEPEST) {
        depth++;
        steps[path[depth - 1]](16 + 16 * sizes[depth - 1]);
        depth--;
    }
}

/* Each path differs little from the one before. Swapped steps leave the inner frames where they were. */
static void change_path(void)
{
    unsigned a = rand_r(&seed) % DEEPEST, b = rand_r(&seed) % DEEPEST;
    unsigned char *changed = rand_r(&seed) % 2 ? path : sizes, old = changed[a];
    if (rand_r(&seed) % 2) {
        changed[a] = changed[b];
        changed[b] = old;
    } else {
        changed[a] = rand_r(&seed) % (sizeof steps / sizeof *steps);
    }
}

static void *wander(void *first_seed)
{
    seed = (uintptr_t)first_seed;
    for (int i = 0; i < rounds; i++) {
        change_path();
        descend();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    uintptr_t first_seed = atoi(argv[1]);
    rounds = atoi(argv[2]);
    pthread_t other = start_thread(wander, (void *)~first_seed);
    wander((void *)first_seed);
    return pthread_join(other, NULL);
}
