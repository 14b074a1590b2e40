/* malloc points at the header of its top chunk, which overlaps the last 8 bytes of the block before. */
#include "common.h"

static void *lose(void *size)
{
    use(malloc(atoi(size)));
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc > 2)
        return pthread_join(start_thread(lose, argv[1]), NULL);
    lose(argv[1]);
    return 0;
}
