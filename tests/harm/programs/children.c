/* Starts children in every way, while other threads allocate. A forked child loses a block of its own. */
#include "common.h"

#include <spawn.h>
#include <sys/syscall.h>

static void start_children(void)
{
    pid_t child = fork();
    if (child == 0) {
        lose(55);
        _exit(0);
    }
    expect_success(child);
    if ((child = vfork()) == 0) {
        execl("/bin/true", "true", NULL);
        _exit(1);
    }
    expect_success(child);
    assert(posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0);
    expect_success(child);
    assert(system("exit 3") == 3 << 8); // NOLINT(cert-env33-c)
    if ((child = fork()) == 0)
        _exit(daemon(true, true));
    expect_success(child);
}

int main(void)
{
    /* No fork handler runs for this one. */
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        lose(55);
        _exit(0);
    }
    expect_success(child);

    pthread_t first = start_thread(churn_until_over, NULL), second = start_thread(churn_until_over, NULL);
    for (int i = 0; i < 4; i++)
        start_children();
    end_thread(first);
    end_thread(second);
    lose(LOST_BYTES);
}
