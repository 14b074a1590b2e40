/* A small heap with some of everything: two arenas, a gap in the break, each kind of bin, and mapped chunks.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *kept[2][80], *mapped[2];

static void fill(void **blocks)
{
    for (int i = 0; i < 80; i++) {
        blocks[i] = calloc(1, i < 60 ? 16 + i % 2 * 32 : 70 * (i - 59));
        *(void **)blocks[i] = blocks[i / 2];
    }
    for (int i = 80; i-- > 0;) {
        if (i % 3 == 0 || i < 30)
            free(blocks[i]);
    }
}

static void *work(void *unused)
{
    fill(kept[1]);
    char byte = 0;
    _exit(write(STDOUT_FILENO, &byte, 1) + read(STDIN_FILENO, &byte, 1) != 1);
}

int main(void)
{
    mallopt(M_TOP_PAD, 0);
    mallopt(M_MMAP_THRESHOLD, 8000);
    mapped[0] = malloc(9000);
    mapped[1] = memalign(256, 9000);
    sbrk(100);
    fill(kept[0]);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 * 1024);
    pthread_create(&thread, &attributes, work, NULL);
    pause();
}
