/* Only this library's RUNPATH leads to the plugin. */
#include <dlfcn.h>
#include <stddef.h>

int open_plugin(void)
{
    return dlopen("libinner.so", RTLD_NOW) != NULL;
}
