/* The program ends in a handler on an alternate stack. It and the frame that it interrupted have pointers. */
#include "common.h"

#include <signal.h>

static bool held;

static void on_signal(int number)
{
    void *volatile local;
    place_block(&local, held);
    exit(0);
}

OWN_FRAME static void be_interrupted(void)
{
    void *volatile local;
    place_block(&local, true);
    wipe_stack();
    raise(SIGUSR1);
}

int main(int argc, char **argv)
{
    char nested[64 * 1024];
    held = is_held(argv);
    /* After this, only the kernel has the address of an allocated stack. */
    if (strcmp(argv[2], "none") != 0)
        sigaltstack(
            &(stack_t){strcmp(argv[2], "nested") == 0 ? nested : malloc(sizeof nested), 0, sizeof nested},
            NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    be_interrupted();
    return 1;
}
