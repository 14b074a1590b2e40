/* Preloaded, it makes a program wait for the test when it exits. */
#include "verdicts/programs/common.h"

static void wait_at_exit(int status, void *unused)
{
    wait_for_test();
}

__attribute__((constructor)) static void start(void)
{
    on_exit(wait_at_exit, NULL);
}
