/* Spends 600 ms of CPU time in one function and 200 ms in another, and sleeps in a third. */
#include "program.h"

#include <unistd.h>

SEPARATE void three_parts(void)
{
    work(300);
}

SEPARATE void one_part(void)
{
    work(100);
}

SEPARATE void asleep(void)
{
    CHECK(usleep(200000) == 0);
}

int main(void)
{
    for (int i = 0; i < 2; i++) {
        three_parts();
        asleep();
        one_part();
    }
    return 0;
}
