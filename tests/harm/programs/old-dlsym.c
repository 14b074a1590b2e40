/* Preloaded, it gives the older of two versions for RTLD_NEXT, as dlsym did up to glibc 2.35. */
#include <dlfcn.h>
#include <string.h>

void *dlsym(void *handle, const char *name)
{
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return strstr(name, "posix_spawn") == name ? dlvsym(handle, name, "GLIBC_2.2.5") : real(handle, name);
}
