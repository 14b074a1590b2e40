/* A check interrupts a wait that then succeeds at once. The next wait, at the same place and after work with
 * no sleep in it, has a whole time limit of its own. */
#include "common.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>

int main(void)
{
    int poller = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
    epoll_ctl(poller, EPOLL_CTL_ADD, timer, &(struct epoll_event){EPOLLIN});
    pthread_t checker = start_thread(check_until_over, NULL);
    for (int round = 0; round < 40; round++) {
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, round % 2 ? 0 : 8000000}}, NULL);
        double start = now();
        int count = epoll_wait(poller, &(struct epoll_event){0}, 1, 20);
        assert(count == 1 || (count == 0 && now() - start >= 0.020));
        while (count && now() - start < 0.030)
            continue;
    }
    end_thread(checker);
    lose(LOST_BYTES);
}
