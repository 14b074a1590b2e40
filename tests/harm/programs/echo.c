#include "common.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        printf("[%s]\n", argv[i]);
    lose(LOST_BYTES);
}
