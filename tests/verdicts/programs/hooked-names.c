/* Prints those of its arguments that name a function which Leakscope's helper does not stand in for. */
#include "common.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    for (char **name = argv + 1; *name; name++) {
        Dl_info found;
        void *function = dlsym(RTLD_DEFAULT, *name);
        if (function && dladdr(function, &found) && !strstr(found.dli_fname, "libleakscope-preload"))
            puts(*name);
    }
    return 0;
}
