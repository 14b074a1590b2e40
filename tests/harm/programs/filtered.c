/* filtered HOW CALLS THEN [PROGRAM…]: installs a seccomp filter that kills at those calls, and goes on. */
#include "common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define KILL_IF(value)                                                                                       \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define PROGRAM(...)                                                                                         \
    ((struct sock_fprog){sizeof((struct sock_filter[]){__VA_ARGS__}) / sizeof(struct sock_filter),           \
                         (struct sock_filter[]){__VA_ARGS__}})

static void *install(void *arguments)
{
    const char *how = ((char **)arguments)[1], *calls = ((char **)arguments)[2];
    struct sock_fprog by_number =
        PROGRAM(LOAD(nr), KILL_IF(strtol(calls, NULL, 10)),
                KILL_IF(strchr(calls, ',') ? strtol(strchr(calls, ',') + 1, NULL, 10) : -1), ALLOW);
    /* Only sockets of the internet, by way of the other register and the scratch memory. */
    struct sock_fprog by_argument =
        PROGRAM(LOAD(nr), BPF_STMT(BPF_ALU | BPF_LSH | BPF_K, 8), BPF_STMT(BPF_ST, 3), LOAD(args[0]),
                BPF_STMT(BPF_LDX | BPF_MEM, 3), BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0xff),
                BPF_STMT(BPF_ALU | BPF_OR | BPF_X, 0), KILL_IF(SYS_socket << 8 | AF_INET), ALLOW);
    struct sock_fprog *program = is(calls, "internet") ? &by_argument : &by_number;
    if (is(how, "with-error"))
        program->filter[2].k = SECCOMP_RET_ERRNO | EPERM;
    assert(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1 && errno == EFAULT);
    assert(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &PROGRAM(LOAD(nr))) == -1);
    assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (is(how, "strict"))
        assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    else if (is(how, "seccomp"))
        assert(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, program) == 0);
    else
        assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program) == 0);
    return NULL;
}

static void *work(void *unused)
{
    churn(100000);
    free(malloc(100 << 10));
    return NULL;
}

static void handle(int number)
{
    assert(write(STDOUT_FILENO, "handled\n", 8) == 8);
}

int main(int argc, char **argv)
{
    const char *then = argv[3];
    free(malloc(1000));
    if (is(argv[1], "other-thread"))
        end_thread(start_thread(install, argv));
    else
        install(argv);
    pid_t child = strstr(then, "fork") ? fork() : 0;
    if (child) {
        expect_success(child);
        return 0;
    }
    if (strstr(then, "exec"))
        execv(argv[4], argv + 4);
    if (is(then, "system"))
        return system(argv[4]); // NOLINT(cert-env33-c)
    if (is(then, "signal")) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
        kill(getpid(), SIGUSR1);
    }
    if (is(then, "thread"))
        end_thread(start_thread(work, NULL));
    if (!is(argv[1], "strict"))
        work(NULL);
    lose(LOST_BYTES);
    assert(write(STDOUT_FILENO, "ran\n", 4) == 4);
    if (is(argv[1], "strict"))
        syscall(SYS_exit, 0);
}
