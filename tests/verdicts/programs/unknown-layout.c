/* Stands in for a future glibc, by changing its records of "chunks", of a thread's "arena", or of a thread's
 * "stack". Nothing is lost. */
#include "common.h"

static void *volatile kept;
static volatile bool is_done;

static void disguise_stack(void)
{
    pthread_attr_t attributes;
    char *start;
    size_t size;
    REQUIRE(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_getstack(&attributes, (void **)&start, &size);
    pthread_attr_destroy(&attributes);
    for (char **word = (char **)pthread_self(); (char *)word < start + size; word++) {
        if (*word <= start && *word >= start - (1 << 16))
            *word = NULL;
    }
}

static void *work(void *part)
{
    kept = make_block();
    if (strcmp(part, "arena") == 0)
        *(uintptr_t *)((uintptr_t)kept & -(64UL << 20)) = 1;
    else
        disguise_stack();
    is_done = true;
    pause();
    return NULL;
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "chunks") == 0) {
        kept = make_block();
        ((size_t *)kept)[-1] = 1 << 20;
        _exit(0);
    }
    start_thread(work, argv[1]);
    while (!is_done)
        usleep(1000);
    _exit(0);
}
