/* Its constructor runs before the helper's. */
#include <stdlib.h>
#include <string.h>

char *early_block;

__attribute__((constructor)) static void allocate_early(void)
{
    early_block = memset(malloc(4 << 20), 'e', 4 << 20);
}
