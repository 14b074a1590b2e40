/* For each letter that it reads from a pipe, works and uses a block, and then answers. */
#include "program.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void *volatile block;

int main(int count, char **arguments)
{
    int orders = open(arguments[1], O_RDONLY), answers = open(arguments[2], O_WRONLY);
    block = malloc(800);
    for (char letter; read(orders, &letter, 1) == 1;) {
        work(50);
        memset(block, letter, (size_t)shown((void *)800));
        CHECK(write(answers, &letter, 1) == 1);
    }
    return 0;
}
