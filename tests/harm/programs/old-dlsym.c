/* Preloaded, it gives the older of two versions for RTLD_NEXT, as dlsym did up to glibc 2.35. */
#include "../../support/processor.h"

#include <dlfcn.h>
#include <string.h>

void *dlsym(void *handle, const char *name)
{
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return strstr(name, "posix_spawn") == name ? dlvsym(handle, name, OLDEST_GLIBC) : real(handle, name);
}
