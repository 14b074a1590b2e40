/* Holds blocks from every kind of root and loses a ring. Says "ready", and waits for its input to end. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define MAKER(name, size)                                                                                    \
    KEEP static void **name(void *next)                                                                      \
    {                                                                                                        \
        void **block = calloc(1, size);                                                                      \
        *block = next;                                                                                       \
        return block;                                                                                        \
    }

MAKER(make_table, 100)
MAKER(make_entry, 5000)
MAKER(make_node, 16)
MAKER(make_ring_node, 32)
MAKER(make_thread_local, 48)
MAKER(make_local, 64)
MAKER(make_worker_local, 80)
MAKER(make_in_register, 88)
MAKER(make_mapped, 96)

struct {
    long count;
    void *table;
} registry;
void *queue;
__thread void *mine;
static sem_t started;

KEEP static void lose_ring(void)
{
    /* Were `first` known to start as NULL, the first round would be peeled off, with a stack of its own. */
    void **volatile first = NULL, **last = NULL;
    for (int i = 0; i < 5; i++) {
        last = make_ring_node(last);
        first = first ? first : last;
    }
    *(void *volatile *)first = last;
}

KEEP static void fill_arena(void)
{
    void **arena = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *arena = make_mapped(NULL);
}

KEEP static void wipe_stack(void)
{
    char dead[1 << 14];
    explicit_bzero(dead, sizeof dead);
}

KEEP static void rest(int signal_number)
{
    sem_post(&started);
    pause();
}

/* The pointer ends up in a frame that is not this one: the signal's, or that of a callee. */
KEEP static void keep_in_register(void)
{
    void *local = make_in_register(NULL);
    /* Binding a function leaves copies, in scratch registers and where the signal's frame has room to spare.
     */
    wipe_stack();
    signal(SIGUSR1, rest);
    raise(0);
    wipe_stack();
    raise(SIGUSR1);
    free(local);
}

KEEP static void *work(void *unused)
{
    void *volatile local = make_worker_local(NULL);
    wipe_stack();
    keep_in_register();
    return local;
}

KEEP static void wait_for_end(void)
{
    printf("ready %d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    exit(0);
}

KEEP static void serve(void)
{
    void *volatile local = make_local(NULL);
    wipe_stack();
    wait_for_end();
    free(local);
}

int main(void)
{
    lose_ring();
    wipe_stack();

    pthread_t worker;
    sem_init(&started, 0, 0);
    pthread_create(&worker, NULL, work, NULL);
    sem_wait(&started);

    registry.table = make_table(make_entry(NULL));
    for (int i = 0; i < 100000; i++)
        queue = make_node(queue);
    mine = make_thread_local(NULL);
    fill_arena();
    serve();
    return 0;
}
