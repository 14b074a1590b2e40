/* Gives its only pointer to a block to the kernel, or keeps it in memory that a core lacks, as argv[1] says.
 * With any other word it loses the block. It is bound lazily, so a core shows which calls it has made. */
#include "verdicts/programs/common.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>

static void hand_to_epoll(void)
{
    REQUIRE(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, STDIN_FILENO,
                      &(struct epoll_event){EPOLLIN, {.ptr = make_block()}}) == 0);
}

int main(int argc, char **argv)
{
    void **page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (strcmp(argv[1], "shared") == 0) {
        int file = open("shared", O_RDWR | O_CREAT, 0600);
        REQUIRE(ftruncate(file, 4096) == 0);
        page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        *page = make_block();
    } else if (strcmp(argv[1], "marked") == 0) {
        REQUIRE(madvise(page, 4096, MADV_DONTDUMP) == 0);
        *page = make_block();
    } else if (strcmp(argv[1], "epoll") == 0) {
        hand_to_epoll();
    } else if (strcmp(argv[1], "advised") == 0) {
        REQUIRE(getrandom(page, 1, 0) == 1 && madvise(page, 4096, MADV_RANDOM) == 0);
        make_block();
    } else {
        REQUIRE(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE, open(argv[0], O_RDONLY),
                     getpagesize()) != MAP_FAILED);
        make_block();
    }
    free(malloc(200));
    wipe_stack();
    wait_for_test();
    _exit(0);
}
