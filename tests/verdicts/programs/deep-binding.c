/* A plugin that is opened with RTLD_DEEPBIND looks for malloc in libc first. */
#include "common.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *(*trade)(void *) = dlsym(dlopen(argv[1], RTLD_NOW | RTLD_DEEPBIND), "trade");
    free(trade(malloc(1000)));
    return 0;
}
