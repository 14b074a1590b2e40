/* Drops two results of a library. Built with -O2, neither stack has a frame of the program. */
#include <pthread.h>
#include <zlib.h>

__attribute__((constructor)) static void construct(void)
{
    gzopen("/dev/null", "r");
}

static void *work(void *unused)
{
    return gzopen("/dev/null", "r");
}

int main(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}
