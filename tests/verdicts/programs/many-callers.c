/* One line holds 5,000 bytes through 50 stacks, and another 700 through one. It ends at once. */
#include "common.h"

static void *blocks[51];

OWN_FRAME static void *descend(int depth)
{
    return depth ? descend(depth - 1) : malloc(100);
}

int main(void)
{
    for (int i = 0; i < 50; i++)
        blocks[i] = descend(i);
    blocks[50] = malloc(700);
    use(blocks);
    return 0;
}
