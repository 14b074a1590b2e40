#include "common.h"

#include <sys/prctl.h>
#include <sys/ptrace.h>

int main(int argc, char **argv)
{
    int ready[2];
    char letter;
    assert(pipe(ready) == 0);
    if (is(argv[1], "undumpable")) {
        prctl(PR_SET_DUMPABLE, 0);
        return 0;
    }
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (fork() == 0) {
        assert(ptrace(PTRACE_SEIZE, getppid(), 0, 0) == 0 && write(ready[1], "", 1) == 1);
        _exit(waitpid(-1, NULL, __WALL) < 0);
    }
    assert(read(ready[0], &letter, 1) == 1);
    if (is(argv[1], "alone"))
        lose(LOST_BYTES);
    else
        start_thread(churn_until_over, NULL);
}
