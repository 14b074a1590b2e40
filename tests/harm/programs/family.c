/* family MEGABYTES CHILDREN [PROGRAM]: the children are all alive at once, and each keeps one block and loses
 * one. Given a program, each executes it at once. */
#include "common.h"

static void **volatile inherited;

int main(int argc, char **argv)
{
    size_t size = (strtoul(argv[1], NULL, 10) << 20) + 8;
    int gate[2];
    inherited = memset(malloc(size), 1, size);
    assert(pipe(gate) == 0);
    for (long i = strtol(argv[2], NULL, 10); i > 0; i--) {
        pid_t child = fork();
        assert(child >= 0);
        if (child == 0) {
            close(gate[1]);
            inherited[size / 16] = malloc(300);
            lose(55);
            if (argc > 3)
                execv(argv[3], argv + 3);
            _exit((int)read(gate[0], &i, 1));
        }
    }
    close(gate[1]);
    for (int status; wait(&status) > 0;)
        assert(status == 0);
}
