/* A read that never ends has the only pointer to a block, and later requests overwrite its entry in the
 * queue. With "dropped" there is no such read. With "repeated" there is, and two more blocks are lost. */
#include "common.h"

#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { ENTRIES = 2, UNSUPPORTED = 77 };

static struct io_uring_params ring;
static int file;
static char *queues;
static struct io_uring_sqe *entries;

static void submit(int operation, int descriptor, void *data)
{
    static char byte;
    unsigned *tail = (unsigned *)(queues + ring.sq_off.tail), index = *tail % ENTRIES;
    entries[index] = (struct io_uring_sqe){.opcode = operation,
                                           .fd = descriptor,
                                           .addr = (uintptr_t)&byte,
                                           .len = 1,
                                           .user_data = (uintptr_t)data};
    ((unsigned *)(queues + ring.sq_off.array))[index] = index;
    ++*tail;
    REQUIRE(syscall(SYS_io_uring_enter, file, 1, 0, 0, NULL, 0) == 1);
}

int main(int argc, char **argv)
{
    int silent[2];
    file = (int)syscall(SYS_io_uring_setup, ENTRIES, &ring);
    if (file < 0 || pipe(silent) != 0)
        return UNSUPPORTED;
    queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, IORING_OFF_SQ_RING);
    entries = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, IORING_OFF_SQES);
    for (int i = 0; i < (strcmp(argv[1], "repeated") == 0 ? 3 : 1); i++) {
        void *block = make_block();
        if (i == 0 && strcmp(argv[1], "dropped") != 0)
            submit(IORING_OP_READ, silent[0], block);
    }
    for (int i = 0; i <= ENTRIES; i++)
        submit(IORING_OP_NOP, -1, NULL);
    return 0;
}
