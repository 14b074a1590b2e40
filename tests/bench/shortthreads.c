/* shortthreads THREADS CALLS: the calls are shared out among threads that run one after another. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static long calls_per_thread;

static void *work(void *unused)
{
    for (long i = 0; i < calls_per_thread; i++) {
        void *volatile block = malloc(16 + i % 64);
        free(block);
    }
    return unused;
}

int main(int argc, char **argv)
{
    long threads = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (threads < 1)
        return fputs("usage: shortthreads THREADS CALLS\n", stderr), 2;
    calls_per_thread = strtol(argv[2], NULL, 10) / threads;
    for (long i = 0; i < threads; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    return 0;
}
