/* Hands buffers to libc and the kernel, and never touches them itself. With an argument it frees them. */
#include "program.h"

#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define SITE(name)                                                                                           \
    SEPARATE void *name(size_t size)                                                                         \
    {                                                                                                        \
        return buffers[n_buffers++] = shown(calloc(1, size));                                                \
    }

static void *buffers[8];
static int n_buffers;

SITE(read_into)
SITE(written_out)
SITE(gathered)
SITE(streamed)
SITE(printed_into)
SITE(large_printed_into)
SITE(unused)
SITE(large_unused)

int main(int count, char **arguments)
{
    FILE *zeroes = fopen("/dev/zero", "r+");
    int file = fileno(zeroes);
    ssize_t moved = read(file, read_into(8000), 8000) + write(file, written_out(4000), 4000) +
                    writev(file, &(struct iovec){gathered(2000), 2000}, 1) +
                    (ssize_t)fread(streamed(1000), 100, 10, zeroes) * 100;
    snprintf(printed_into(100), 100, "%d", file);
    snprintf((char *)large_printed_into(1 << 26) + (1 << 25), 100, "%d", file);
    unused(100);
    large_unused(1 << 26);
    while (count > 1 && n_buffers)
        free(buffers[--n_buffers]);
    return moved != 15000;
}
