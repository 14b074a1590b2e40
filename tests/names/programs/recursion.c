/* Loses 64 bytes under 300 calls of descend, with a library's frame after each hundred. */
#include "buffer.h"

int relay(int (*callback)(int), int depth);

static int descend(int depth)
{
    if (depth == 300) {
        sink = malloc(64); /* @descend */
        forget();
        return 0;
    }
    return depth % 100 ? descend(depth + 1) : relay(descend, depth + 1);
}

int main(void)
{
    return descend(1);
}
