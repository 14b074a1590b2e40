#include "common.h"

extern char *early_block;

int main(void)
{
    early_block = realloc(early_block, 8 << 20);
    for (int i = 0; i < 4 << 20; i++)
        assert(early_block[i] == 'e');
    free(early_block);
    lose(LOST_BYTES);
}
