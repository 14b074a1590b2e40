/* Fills 32 MiB of zero-initialised static data. */
#include <string.h>

char table[32 << 20];

int main(void)
{
    memset(table, 'x', sizeof table);
    return 0;
}
