/* stress SEED: threads trade blocks, fork, load plugins and ask for checks, all at once. It prints the live
 * set by its own count: those are the blocks that obtain() allocated. */
#include "common.h"

#include <stdatomic.h>

enum { N_THREADS = 6, N_GENERATIONS = 3, N_STEPS = 6000, N_PLACES = 512 };

static size_t *_Atomic places[N_PLACES];
static _Atomic long n_allocations;

SHARED size_t *obtain(size_t *old, unsigned *seed)
{
    size_t size = sizeof size + rand_r(seed) % (rand_r(seed) % 200 ? 300 : 300000);
    int way = rand_r(seed) % 3;
    size_t *block = old        ? realloc(old, size)
                    : way == 0 ? malloc(size)
                    : way == 1 ? calloc(1, size)
                               : aligned_alloc(64, size);
    *block = size;
    n_allocations++;
    return block;
}

static void trade(unsigned *seed)
{
    size_t *block = atomic_exchange(&places[rand_r(seed) % N_PLACES], NULL);
    if (rand_r(seed) % 2) {
        free(block);
        block = NULL;
    }
    free(atomic_exchange(&places[rand_r(seed) % N_PLACES], obtain(block, seed)));
}

static void use_plugin(void)
{
    void *plugin = dlopen(PLUGIN, RTLD_NOW);
    void *(*allocate)(size_t) = dlsym(plugin, "plugin_allocate");
    free(allocate(40));
    dlclose(plugin);
}

static void trade_in_child(unsigned seed)
{
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < 200; i++)
            trade(&seed);
        _exit(0);
    }
    expect_success(child);
}

static void *work(void *first_seed)
{
    unsigned seed = (unsigned long)first_seed;
    for (int step = 0; step < N_STEPS; step++) {
        int choice = rand_r(&seed) % 10000;
        if (choice == 0)
            trade_in_child(seed);
        else if (choice == 1)
            assert(leakscope_check_now() == 0);
        else if (choice < 12)
            use_plugin();
        else
            trade(&seed);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    srandom(strtoul(argv[1], NULL, 10));
    for (int generation = 0; generation < N_GENERATIONS; generation++) {
        pthread_t threads[N_THREADS];
        for (int i = 0; i < N_THREADS; i++)
            threads[i] = start_thread(work, (void *)random());
        for (int i = 0; i < N_THREADS; i++)
            end_thread(threads[i]);
    }
    size_t blocks = 0, bytes = 0;
    for (int i = 0; i < N_PLACES; i++) {
        blocks += places[i] != NULL;
        bytes += places[i] ? *places[i] : 0;
    }
    printf("%ld allocations, %zu bytes in %zu blocks\n", n_allocations, bytes, blocks);
}
