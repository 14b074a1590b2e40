/* Loses a block under that many calls of one function. */
#include "common.h"

OWN_FRAME static void recurse(int calls)
{
    if (calls > 1)
        recurse(calls - 1);
    else
        make_block();
    use(&calls);
}

int main(int argc, char **argv)
{
    recurse(atoi(argv[1]));
    return 0;
}
