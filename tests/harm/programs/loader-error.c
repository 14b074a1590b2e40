/* A hook's first call must not use the loader, which would forget its last error. */
#include "common.h"

static void *idle(void *unused)
{
    return NULL;
}

int main(void)
{
    assert(!dlopen("/no/such/plugin.so", RTLD_NOW));
    munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    end_thread(start_thread(idle, NULL));
    free(aligned_alloc(64, 64));
    signal(SIGUSR1, SIG_IGN);
    const char *message = dlerror();
    assert(message && strstr(message, "/no/such/plugin.so"));
    lose(LOST_BYTES);
}
