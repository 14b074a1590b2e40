/* large MODE: has a heap that is worth a frozen copy, and watches for any sign of one while it is checked. */
#include "../../support/processor.h"
#include "common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>

enum { N_CHECKS = 6, N_NODES = 200000, PAGE = LARGEST_PAGE };

static void **nodes;
static int finished; /* an eventfd */
static volatile sig_atomic_t n_child_signals;

static void *check_and_finish(void *unused)
{
    for (int i = 0; i < N_CHECKS; i++)
        assert(leakscope_check_now() == 0);
    is_over = true;
    return NULL;
}

static void count_signal(int number)
{
    n_child_signals += number == SIGCHLD;
}

static void expect_no_child(void)
{
    assert(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

/* Each round closes what was opened in the round before, so that any copy in between would have it. */
static void watch_for_signs(void)
{
    sigset_t mask;
    pthread_atfork(abort, abort, abort);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (!is_over) {
        int ends[2], file = memfd_create("sealed", MFD_ALLOW_SEALING);
        assert(pipe2(ends, O_NONBLOCK) == 0 && ftruncate(file, PAGE) == 0);
        void *shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        churn(1000);
        assert(close(ends[1]) == 0 && read(ends[0], &(char){0}, 1) == 0);
        assert(munmap(shared, PAGE) == 0 && fcntl(file, F_ADD_SEALS, F_SEAL_WRITE) == 0);
        close(ends[0]);
        close(file);
        expect_no_child();
        assert(pthread_sigmask(SIG_SETMASK, NULL, &mask) == 0 && sigisemptyset(&mask));
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void sleep_in_turns(void)
{
    while (!is_over) {
        double start = now();
        assert(usleep(20000) == 0 && poll(NULL, 0, 20) == 0 && now() - start >= 0.04);
    }
}

static void *signal_and_check(void *main_thread)
{
    for (int i = 0; i < N_CHECKS; i++) {
        usleep(20000);
        assert(pthread_kill(*(pthread_t *)main_thread, SIGALRM) == 0 && leakscope_check_now() == 0);
    }
    assert(eventfd_write(finished, 1) == 0);
    return NULL;
}

/* The signal is blocked only for the length of the call, and must not end it. */
static void sleep_with_mask(void)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGALRM);
    finished = eventfd(0, 0);
    pthread_t self = pthread_self(), checker = start_thread(signal_and_check, &self);
    assert(ppoll(&(struct pollfd){finished, POLLIN}, 1, NULL, &mask) == 1);
    end_thread(checker);
}

/* The two sums are in registers, and part if one is disturbed. */
static void compute(void)
{
    uint64_t sum = 0, twice = 0;
    for (uint64_t i = 0; !is_over; i++) {
        sum += i, twice += 2 * i;
#ifdef __x86_64__
        __asm__("" : "+a"(sum), "+d"(twice), "+c"(i));
#else
        __asm__("" : "+r"(sum), "+w"(twice), "+r"(i));
#endif
    }
    assert(twice == 2 * sum);
}

static void *check_and_announce(void *unused)
{
    check_and_finish(NULL);
    assert(eventfd_write(finished, 1) == 0);
    return NULL;
}

/* The thread that makes the copy has been woken with EINTR, and its call is repaired only afterwards. */
static void await_event(void)
{
    struct epoll_event event = {EPOLLIN};
    int events = epoll_create1(0);
    finished = eventfd(0, 0);
    assert(epoll_ctl(events, EPOLL_CTL_ADD, finished, &event) == 0);
    pthread_t checker = start_thread(check_and_announce, NULL);
    assert(epoll_wait(events, &event, 1, -1) == 1);
    end_thread(checker);
}

static void *volatile *map_page(int flags, int advice)
{
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    assert(madvise(page, PAGE, advice) == 0);
    return page;
}

/* Blocks move round all kinds of memory, and the old ones are freed in the order opposite to a listing's. */
static void move_pointers(void)
{
    void *volatile *places[] = {map_page(MAP_SHARED, MADV_NORMAL), map_page(MAP_PRIVATE, MADV_DONTFORK),
                                map_page(MAP_PRIVATE, MADV_WIPEONFORK), map_page(MAP_PRIVATE, MADV_NORMAL)};
    void *volatile *hidden = map_page(MAP_PRIVATE, MADV_NORMAL);
    *hidden = malloc(10);
    assert(mprotect((void *)hidden, PAGE, PROT_NONE) == 0);
    for (size_t i = 0; !is_over; i++) {
        free(*places[i % 4]);
        *places[i % 4] = malloc(20 + i % 1000);
        void **old = nodes[N_NODES - 1 - i % N_NODES], **fresh = malloc(100);
        *fresh = *old ?: malloc(8);
        nodes[N_NODES - 1 - i % N_NODES] = fresh;
        free(old);
    }
}

static void forbid_forks(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, CLONE_THREAD, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, rules}) == 0);
}

static void *end_with_input(void *unused)
{
    say("ready");
    assert(read(STDIN_FILENO, &(char){0}, 1) >= 0);
    is_over = true;
    return NULL;
}

static void work_beside_thread(const char *mode)
{
    pthread_t checker = start_thread(is(mode, "waiting") ? end_with_input : check_and_finish, NULL);
    if (is(mode, "sleeping"))
        sleep_in_turns();
    else if (is(mode, "computing") || is(mode, "waiting"))
        compute();
    else if (is(mode, "moving"))
        move_pointers();
    else
        watch_for_signs();
    end_thread(checker);
}

static void work(const char *mode)
{
    nodes = malloc(N_NODES * sizeof *nodes);
    for (int i = 0; i < N_NODES; i++)
        nodes[i] = calloc(1, 100);
    if (is(mode, "filtered"))
        forbid_forks();
    if (is(mode, "masked"))
        sleep_with_mask();
    else if (is(mode, "polling"))
        await_event();
    else
        work_beside_thread(mode);
    assert(n_child_signals == 0);
    lose(LOST_BYTES);
}

int main(int argc, char **argv)
{
    signal(SIGCHLD, count_signal);
    signal(SIGALRM, count_signal);
    if (is(argv[1], "subreaper"))
        assert(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    pid_t child = is(argv[1], "child") || is(argv[1], "subreaper") ? fork() : 0;
    if (child == 0) {
        work(argv[1]);
    } else {
        int status;
        assert(wait(&status) == child && status == 0 && n_child_signals == 1);
        expect_no_child();
    }
    say("done");
}
