/* Hides a block, asks for the last check, and then frees the block. */
#include "common.h"
#include "weak-lsan.h"

static volatile uintptr_t disguised;

OWN_FRAME static void hide(void)
{
    disguised = ~(uintptr_t)make_block();
}

int main(void)
{
    hide();
    IF_PRESENT(__lsan_do_leak_check);
    free((void *)~disguised);
    return 0;
}
