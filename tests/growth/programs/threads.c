/* Leaves 40 threads waiting, each with a MiB of its stack in use. */
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { THREADS = 40 };

static pthread_barrier_t started;

static void *wait_for_work(void *unused)
{
    char buffer[1 << 20];
    explicit_bzero(buffer, sizeof buffer);
    pthread_barrier_wait(&started);
    pause();
    return NULL;
}

int main(void)
{
    /* Older kernels would round some of the stacks up to huge pages. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    pthread_barrier_init(&started, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, wait_for_work, NULL);
    }
    pthread_barrier_wait(&started);
    return 0;
}
