/* This plugin finds glibc's malloc before the program's. */
#include <dlfcn.h>

int main(void)
{
    return !dlopen("./libearly.so", RTLD_NOW | RTLD_DEEPBIND);
}
