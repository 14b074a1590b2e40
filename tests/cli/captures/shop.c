/* The program of the captures in this folder. Leakscope 0.1.0 recorded it in /tmp/demo, with the options
 * below, and wrote the report beside each capture.
 *
 *   memory  --holders --skip-funcs wrap --suppressions FILE, where FILE holds "leak:tolerate"
 *   time    --profile time
 *   cycles  --profile cycles
 *   access  --profile access, on a build for that profile
 *
 * memory-2.leakscope is memory.leakscope, saved in the first version of format 2. */
#include "leakscope.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile stock;
static char *volatile inside;

static void *wrap(size_t size)
{
    return calloc(1, size);
}

static void *lose_ring(void *unused)
{
    void **first = wrap(48), **second = wrap(80);
    *first = second;
    *second = first;
    return unused;
}

static void tolerate(void)
{
    inside = malloc(24);
    inside = NULL;
}

static void restock(void)
{
    for (int i = 0; i < 50; i++) {
        void **item = wrap(2000);
        *item = stock;
        stock = item;
        for (volatile int j = 0; j < 300000; j++)
            item[1] = NULL;
    }
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, lose_ring, NULL);
    pthread_join(thread, NULL);
    tolerate();
    inside = (char *)malloc(300) + 100;
    memset(mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 65536);
    if (fork() == 0) {
        free(strdup("child"));
        execl("/bin/true", "true", NULL);
    }
    wait(NULL);
    for (int round = 0; round < 4; round++) {
        restock();
        usleep(100000);
        leakscope_check_now();
    }
    return 0;
}
