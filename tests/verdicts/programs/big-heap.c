/* Keeps 9,000 blocks in lists and loses 1,000, with sizes that reach many of an allocator's classes. A second
 * thread does the same. Freed blocks point at them all. */
#include "common.h"

static void **volatile lists[2];

static void *fill(void *list)
{
    void **volatile *head = list;
    for (int i = 0; i < 10000; i++) {
        size_t size = 16 << i / 10 % 8;
        void **block = malloc(size), **scrap = malloc(size);
        scrap[1] = block;
        free(scrap);
        if (i % 10 != 0) {
            *block = *head;
            *head = block;
        }
    }
    return NULL;
}

int main(void)
{
    fill((void *)&lists[0]);
    return pthread_join(start_thread(fill, (void *)&lists[1]), NULL);
}
