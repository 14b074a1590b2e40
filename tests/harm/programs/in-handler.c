/* A timer's handler allocates, often in the middle of the helper's own work. The interrupted calls take no
 * lock in the allocator: they fail at once. */
#include "common.h"

#include <sys/time.h>

static volatile int n_handled;

static void allocate_in_handler(int number)
{
    if (n_handled < 500) {
        free(malloc(24)); // NOLINT(bugprone-signal-handler)
        n_handled++;
    }
}

int main(void)
{
    volatile size_t too_much = -1;
    free(malloc(24));
    signal(SIGALRM, allocate_in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (n_handled < 500)
        assert(!malloc(too_much));
    signal(SIGALRM, SIG_IGN);
    lose(LOST_BYTES);
}
