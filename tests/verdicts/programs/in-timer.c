/* Only the kernel has the pointer, to hand back with the timer's signal. */
#include "common.h"

#include <signal.h>
#include <time.h>

int main(int argc, char **argv)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM};
    event.sigev_value.sival_ptr = make_block();
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    return is_held(argv) ? 0 : timer_delete(timer);
}
