/* The block is held by an alternate signal stack, of which only the kernel has the address. */
#include "common.h"

#include <signal.h>

int main(int argc, char **argv)
{
    void **stack = malloc(65536);
    REQUIRE(sigaltstack(&(stack_t){stack, 0, 65536}, NULL) == 0);
    place_block(stack, is_held(argv));
    return 0;
}
