/* Two threads end the process in the way that its argument names, while main exits and others work on. */
#include "common.h"

static pthread_barrier_t together;

static void *end(void *way)
{
    void *volatile kept = malloc(500);
    pthread_barrier_wait(&together);
    if (is(way, "exec"))
        execl("/bin/sh", "sh", "-c", "exit 3", NULL);
    if (is(way, "signal"))
        raise(SIGTERM);
    (is(way, "exit") ? exit : _exit)(3);
    return kept;
}

int main(int argc, char **argv)
{
    pthread_barrier_init(&together, NULL, 3);
    start_thread(churn_until_over, NULL);
    start_thread(end, argv[1]);
    start_thread(end, argv[1]);
    lose(LOST_BYTES);
    pthread_barrier_wait(&together);
    exit(3);
}
