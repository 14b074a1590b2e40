/* Only the kernel has the pointer, to hand back with an event. */
#include "common.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

int main(int argc, char **argv)
{
    int poller = epoll_create1(0), source = eventfd(0, 0);
    struct epoll_event event = {EPOLLIN, {.ptr = make_block()}};
    REQUIRE(epoll_ctl(poller, EPOLL_CTL_ADD, source, &event) == 0);
    return is_held(argv) ? 0 : close(source);
}
