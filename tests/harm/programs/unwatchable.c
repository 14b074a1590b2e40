/* Linked statically. */
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    printf("preload %s\n", getenv("LD_PRELOAD") ? "set" : "unset");
}
