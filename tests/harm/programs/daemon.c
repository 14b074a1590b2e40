#include "common.h"

int main(void)
{
    lose(LOST_BYTES);
    assert(daemon(false, true) == 0);
    lose(55);
    say("daemon");
}
