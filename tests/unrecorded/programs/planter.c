/* For scripts/compare-unrecorded. Preloaded, it loses 20 blocks at each PLANT_SIGNAL, which comes while the
 * program is idle. They come from the program's own recycled memory, and only their first words are written.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define PLANT_SIGNAL (SIGRTMIN + 7)
#define UNHANDLE_SIGNAL (SIGRTMIN + 8)

static void plant(int signal)
{
    static const size_t sizes[] = {16,  24,  32,  40,  48,  56,  64,   72,   80,    100,
                                   128, 160, 200, 256, 400, 600, 1000, 3000, 20000, 300000};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        char *volatile block = malloc(sizes[i]);
        memset(block, 1, 16);
    }
}

/* LLVM's tools handle each signal that would dump a core, and then exit. */
static void unhandle_abort(int unused)
{
    signal(SIGABRT, SIG_DFL);
}

__attribute__((constructor)) static void start(void)
{
    unsetenv("LD_PRELOAD");
    sigaction(PLANT_SIGNAL, &(struct sigaction){.sa_handler = plant, .sa_flags = SA_RESTART}, NULL);
    sigaction(UNHANDLE_SIGNAL, &(struct sigaction){.sa_handler = unhandle_abort, .sa_flags = SA_RESTART},
              NULL);
}
