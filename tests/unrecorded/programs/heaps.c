/* Builds a heap in the way that argv[1] names, and prints "+ADDRESS SIZE" for each block that it has and
 * "-ADDRESS" for each that it has freed, in the order of the calls. */
#include "verdicts/programs/common.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { N_SLOTS = 600, N_STEPS = 4000, N_THREADS = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t done;
static void *slots[N_SLOTS];
static unsigned seed = 1;

/* Without stdio, which would allocate. */
static void *note(char sign, void *block)
{
    char line[64];
    int length =
        snprintf(line, sizeof line, "%c%lx %zx\n", sign, (uintptr_t)block, malloc_usable_size(block));
    REQUIRE(!block || write(STDOUT_FILENO, line, length) == length);
    return block;
}

static size_t pick_size(void)
{
    static const size_t limits[] = {100, 100, 100, 100, 700, 1100, 5000, 400000};
    return 1 + rand_r(&seed) % limits[rand_r(&seed) % 8];
}

static void step(void)
{
    void **slot = &slots[rand_r(&seed) % N_SLOTS], *old = note('-', *slot);
    int choice = rand_r(&seed) % 8;
    if (choice < 2) {
        *slot = note('+', realloc(old, pick_size()));
        return;
    }
    free(old);
    *slot = choice == 2  ? memalign(32 << rand_r(&seed) % 12, pick_size())
            : choice < 6 ? malloc(pick_size())
                         : NULL;
    if (note('+', *slot))
        memset(*slot, choice, 8);
}

static void churn(int n_steps)
{
    for (int i = 0; i < n_steps; i++) {
        pthread_mutex_lock(&lock);
        step();
        pthread_mutex_unlock(&lock);
    }
}

/* The small ones overflow the cache into the fast bins. */
static void free_many_small(void)
{
    void *small[200];
    pthread_mutex_lock(&lock);
    for (int i = 0; i < 200; i++)
        small[i] = note('+', malloc(i % 5 * 16));
    for (int i = 0; i < 200; i++)
        free(note('-', small[i]));
    pthread_mutex_unlock(&lock);
}

static void *work(void *stays)
{
    churn(N_STEPS / N_THREADS);
    free_many_small();
    pthread_barrier_wait(&done);
    while (stays)
        pause();
    return NULL;
}

static void *fill_several_heaps(void *unused)
{
    for (int i = 0; i < 1500; i++)
        note('+', malloc(100000 + i % 7 * 16));
    return NULL;
}

static void run_threads(void)
{
    pthread_t ending = 0;
    pthread_barrier_init(&done, NULL, N_THREADS + 1);
    for (long i = N_THREADS; i-- > 0;)
        ending = start_thread(work, (void *)i);
    pthread_barrier_wait(&done);
    pthread_join(ending, NULL);
}

/* The program's own memory comes to lie between malloc's. */
static void move_break(void)
{
    for (int i = 0; i < 5; i++) {
        memset(sbrk(1000 + 4099 * i), 1, 1000);
        for (int j = 0; j < 4; j++)
            note('+', malloc(100000));
    }
}

static void block_break(void)
{
    note('+', malloc(1));
    REQUIRE(mmap(sbrk(0), 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) !=
            MAP_FAILED);
}

int main(int argc, char **argv)
{
    const char *way = argv[1];
    mallopt(M_MMAP_THRESHOLD, 128 * 1024);
    if (strcmp(way, "threads") == 0 || strcmp(way, "forked") == 0)
        run_threads();
    else if (strcmp(way, "large-arena") == 0)
        pthread_join(start_thread(fill_several_heaps, NULL), NULL);
    else if (strcmp(way, "moved-break") == 0)
        move_break();
    else if (strcmp(way, "blocked-break") == 0)
        block_break();
    if (strcmp(way, "empty") != 0) {
        churn(N_STEPS);
        free_many_small();
    }
    if (strcmp(way, "forked") == 0 && fork())
        return wait(NULL) < 0;
    char line[32];
    REQUIRE(write(STDOUT_FILENO, line, snprintf(line, sizeof line, "=%x\n", getpid())) > 0);
    wait_for_test();
    return 0;
}
