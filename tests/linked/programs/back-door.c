/* Frees a block past the entries of home-made.c. */
#include <stdlib.h>

void give_back(void *header);

int main(void)
{
    give_back((char *)malloc(77) - 16);
    return 0;
}
