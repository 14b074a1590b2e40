/* Allocates and frees 200 MB, but never has more than 100 kB. */
#include <stdlib.h>
#include <string.h>

char *kept[100];

int main(void)
{
    for (int i = 0; i < 200000; i++) {
        free(kept[i % 100]);
        kept[i % 100] = memset(malloc(1000), 'x', 1000);
    }
    return 0;
}
