/* Holds one block by the disguised pointer that is named. With "loop", it exits with the block's end in a
 * variable, as a loop over an array leaves it. */
#include "common.h"

typedef struct __attribute__((packed)) {
    char kind;
    void *block;
} Packed;

static Packed *volatile packed;
static volatile uintptr_t word;

int main(int argc, char **argv)
{
    if (strcmp(argv[2], "loop") == 0) {
        char *volatile end = (char *)make_block() + BLOCK_SIZE;
        exit(end == NULL);
    }
    packed = malloc(sizeof *packed);
    if (strcmp(argv[2], "unaligned") == 0)
        packed->block = make_block();
    else if (strcmp(argv[2], "tagged") == 0)
        word = (uintptr_t)make_block() | (uintptr_t)0xfff9 << 48;
    else
        word = (uintptr_t)make_block() + BLOCK_SIZE;
    if (!is_held(argv)) {
        packed->block = NULL;
        word = 0;
    }
    return 0;
}
