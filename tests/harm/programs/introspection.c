/* Prints what a program can ask about itself, to be compared with a run of its own. */
#include "common.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>

int main(void)
{
    churn(1000);
    leakscope_check_now();
    struct stat tasks;
    stat("/proc/self/task", &tasks);
    printf("%lu threads, single %d\n", tasks.st_nlink - 2, __libc_single_threaded);

    sigset_t blocked;
    sigprocmask(SIG_SETMASK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf("%d: %p %x %d\n", number, action.sa_handler, action.sa_flags, sigismember(&blocked, number));
    }
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("signal stack %p %zu %d\n", stack.ss_sp, stack.ss_size, stack.ss_flags);

    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    printf("%lu files of %lu, children %d\n", files.rlim_cur, files.rlim_max, wait(NULL));
    /* Both are refused to a process with a second thread. */
    printf("unshare %d\n", unshare(CLONE_VM));
    printf("unshare %d\n", unshare(CLONE_NEWUSER));
    lose(LOST_BYTES);
}
