/* Fills the dead part of the stack with the pointer, and then ends, so that exit's frames lie over it. */
#include "common.h"

OWN_FRAME static void litter(void)
{
    void *volatile copies[2048];
    copies[0] = make_block();
    for (size_t i = 1; i < sizeof copies / sizeof *copies; i++)
        copies[i] = copies[0];
}

int main(int argc, char **argv)
{
    litter();
    if (strcmp(argv[1], "exit") == 0)
        exit(0);
    return 0;
}
