/* Usage: unloader WHAT TIMES. Loads a library, uses it and unloads it. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void *volatile sink;

/* The library keeps the terminal's description in a variable, and has no destructor. */
static void set_up_terminal(void)
{
    void *library = dlopen("libtinfo.so.6", RTLD_NOW);
    int (*setupterm)(const char *, int, int *) = dlsym(library, "setupterm");
    int error;
    setupterm("dumb", 1, &error);
    dlclose(library);
}

static void drop_result(void)
{
    void *library = dlopen("libz.so.1", RTLD_NOW);
    void *(*gzopen)(const char *, const char *) = dlsym(library, "gzopen");
    sink = gzopen("/dev/null", "r");
    sink = NULL;
    dlclose(library);
}

static void use_plugin(void)
{
    void *library = dlopen("./keeper.so", RTLD_NOW);
    ((void (*)(void))dlsym(library, "keep"))();
    ((void (*)(void))dlsym(library, "lose"))();
    dlclose(library);
}

int main(int argc, char **argv)
{
    for (int i = 0; i < atoi(argv[2]); i++) {
        if (strcmp(argv[1], "terminal") == 0)
            set_up_terminal();
        else if (strcmp(argv[1], "result") == 0)
            drop_result();
        else
            use_plugin();
    }
    return 0;
}
