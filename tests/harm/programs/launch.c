/* launch WAY PROGRAM [ARG…] */
#include "common.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

int main(int argc, char **argv)
{
    char *empty[] = {NULL};
    pid_t child = 0;
    if (is(argv[1], "fexecve"))
        fexecve(open(argv[2], O_RDONLY), argv + 2, empty);
    if (is(argv[1], "spawn"))
        printf("%s",
               posix_spawn(&child, argv[2], NULL, NULL, argv + 2, empty) == ENOEXEC ? "no program\n" : "");
    if (strstr(argv[1], "pidfd_spawn")) {
        int pidfd;
        __typeof__(&posix_spawn) spawn = dlsym(RTLD_DEFAULT, argv[1]);
        assert(spawn && spawn(&pidfd, argv[2], NULL, NULL, argv + 2, empty) == 0 && wait(NULL) > 0);
    }
    if (is(argv[1], "fork-syscall") && (child = fork()) == 0)
        syscall(SYS_execveat, AT_FDCWD, argv[2], argv + 2, empty, 0);
    if (is(argv[1], "vfork-syscall") && (child = vfork()) == 0)
        syscall(SYS_execve, argv[2], argv + 2, empty); // NOLINT(clang-analyzer-unix.Vfork)
    if (is(argv[1], "fork-undumpable") && (child = fork()) == 0) {
        lose(LOST_BYTES);
        prctl(PR_SET_DUMPABLE, 0);
        execv(argv[2], argv + 2);
    }
    /* As nginx does. */
    if (is(argv[1], "fork-titled")) {
        snprintf(argv[0], strlen(argv[0]), "master /error.log");
        if ((child = fork()) == 0)
            lose(LOST_BYTES);
    }
    if (is(argv[1], "default-signals")) {
        for (int number = 1; number < NSIG; number++)
            syscall(SYS_rt_sigaction, number, (long[4]){0}, NULL, sizeof(long));
        execv(argv[2], argv + 2);
    }
    if (is(argv[1], "fork-exec") && (child = fork()) == 0)
        execve(argv[2], argv + 2, empty);
    if (is(argv[1], "background")) {
        pid_t behind = fork();
        if (behind == 0)
            execve(argv[2], argv + 2, empty);
        printf("behind %d\n", behind);
    }
    if (is(argv[1], "system") || is(argv[1], "popen")) {
        char command[5000];
        snprintf(command, sizeof command, "'%s'; exit 7", argv[2]);
        clearenv();
        // NOLINTNEXTLINE(cert-env33-c)
        assert((is(argv[1], "system") ? system(command) : pclose(popen(command, "w"))) == 7 << 8);
    }
    if (is(argv[1], "fork-starved")) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
        if ((child = fork()) == 0)
            _exit(0);
    }
    if (child)
        expect_success(child);
}
