/* Two plugins take turns at one address, called from one place. Each loses a block and is closed. */
#include <dlfcn.h>
#include <stddef.h>

int main(void)
{
    const char *files[] = {"./first.so", "./other.so"};
    const char *names[] = {"first_plugin", "other_plugin"};
    void (*functions[2])(size_t);
    for (int i = 0; i < 2; i++) {
        void *plugin = dlopen(files[i], RTLD_NOW);
        functions[i] = (void (*)(size_t))dlsym(plugin, names[i]);
        functions[i](100 + i);
        dlclose(plugin);
    }
    return functions[0] != functions[1];
}
