#include "common.h"

extern bool frees_its_block;

int main(int argc, char **argv)
{
    frees_its_block = is_held(argv);
    return 0;
}
