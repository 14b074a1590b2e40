/* The parent loses a block and forks. The child has its only pointer to a new block in an inherited one. With
 * "_Fork" or "fork", it then has a child that shares its pages and outlives it. */
#include "common.h"

#include <sys/wait.h>

static void **volatile inherited;

OWN_FRAME static void lose_in_parent(void)
{
    use(malloc(1000));
}

int main(int argc, char **argv)
{
    int ends[2];
    inherited = (void **)aligned_alloc(4096, 3 * 4096);
    lose_in_parent();
    if (fork() != 0)
        return wait(NULL) < 0;
    place_block(&inherited[600], is_held(argv));
    REQUIRE(pipe(ends) == 0);
    if (strcmp(argv[2], "none") != 0 && (strcmp(argv[2], "fork") == 0 ? fork() : _Fork()) == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], ends, 1));
    }
    return 0;
}
