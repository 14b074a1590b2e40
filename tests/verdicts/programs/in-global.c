#include "common.h"

static void *volatile global;

int main(int argc, char **argv)
{
    place_block(&global, is_held(argv));
    return 0;
}
