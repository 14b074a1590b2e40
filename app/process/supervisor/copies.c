#include "process/supervisor/copies.h"

#include "arch/borrowing.h"
#include "process/supervisor/thread-status.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COPY_NAME "leakscope-copy"

enum {
    MOST_COPIES = 16,
    POLL_MS = 20,
    /* Closing or unmapping a file can wait for a server that does not answer, while the program stands still.
     */
    COPY_PATIENCE_MS = 2000,
    SYSCALL_STOP = SIGTRAP | 0x80,
    /* No signal tells of such a child's end. It never holds a descriptor of its own. */
    QUIET_CHILD = CLONE_FILES | CLONE_PTRACE,
};

static pid_t copies[MOST_COPIES];
static size_t n_copies;

/* The copy that is being put to sleep. */
static struct {
    pid_t pid;
    int polls_left;
} newest;

/* Returns the status of the thread's next stop; or 0 if it ends, which is left for waitpid to report, or if
 * it is a copy that has run out of time. */
static int await_stop(pid_t pid, pid_t tid)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    for (;;) {
        siginfo_t stop = {0};
        if (waitid(P_PID, tid, &stop, WSTOPPED | WNOHANG | __WALL) != 0)
            return 0;
        if (stop.si_pid)
            return stop.si_status;
        if (sigtimedwait(&children, NULL, &(struct timespec){.tv_nsec = POLL_MS * 1000000L}) < 0 &&
            (ls_thread_has_ended(pid, tid) || (tid == newest.pid && --newest.polls_left <= 0)))
            return 0;
    }
}

/* Returns the call's result, which is negative if it failed. */
static int64_t make_call(pid_t pid, pid_t tid, uint64_t routine, LsSystemCall call)
{
    if (!ls_tracee_prepare_call(tid, routine, &call))
        return -1;
    for (int stops_left = 2, status = 0; stops_left; stops_left -= status == SYSCALL_STOP) {
        /* SIGSTOP cannot be blocked, and takes effect once the thread is let go. SIGSYS is our own doing: the
         * program emulates the system calls of the code that the thread was in. */
        if (ptrace(PTRACE_SYSCALL, tid, 0, status == SIGSTOP ? SIGSTOP : 0) != 0 ||
            !(status = await_stop(pid, tid)) || (status < NSIG && status != SIGSTOP))
            return -1;
    }
    return ls_tracee_read_call(tid, &call) ? call.result : -1;
}

static void destroy(pid_t child)
{
    kill(child, SIGKILL);
    for (int status; waitpid(child, &status, __WALL) == child && WIFSTOPPED(status);)
        continue;
}

/* Returns the child, stopped before its first instruction; or 0. */
static pid_t clone_stopped(pid_t pid, pid_t tid, uint64_t routine, int flags)
{
    pid_t child = (pid_t)make_call(pid, tid, routine, (LsSystemCall){SYS_clone, {QUIET_CHILD | flags}});
    if (child <= 0)
        return 0;
    await_stop(child, child);
    ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
    return child;
}

/* By way of a child that shares the program's memory, and ends at once. */
static pid_t clone_orphan(const LsOrder *order, pid_t tid)
{
    pid_t parent = clone_stopped(order->pid, tid, order->copier.call, CLONE_VM);
    if (!parent)
        return 0;
    pid_t copy = clone_stopped(parent, parent, order->copier.last_call, 0);
    destroy(parent);
    make_call(order->pid, tid, order->copier.call, (LsSystemCall){SYS_wait4, {parent, 0, __WCLONE}});
    return copy;
}

static bool call_in_copy(const LsOrder *order, pid_t copy, LsSystemCall call)
{
    return make_call(copy, copy, order->copier.last_call, call) >= 0;
}

/* A shared mapping would keep a socket open, or a memory file from being sealed. */
static bool unmap_shared(const LsOrder *order, pid_t copy)
{
    char path[32], *line = NULL;
    size_t room = 0;
    snprintf(path, sizeof path, "/proc/%d/maps", copy);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    bool is_done = true;
    while (is_done && getline(&line, &room, maps) > 0) {
        char *at;
        uint64_t start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
        if (at[4] == 's')
            is_done = call_in_copy(order, copy, (LsSystemCall){SYS_munmap, {start, end - start}});
    }
    free(line);
    fclose(maps);
    return is_done;
}

/* If memory runs out after all, the kernel is to kill the copy first. */
static bool offer_to_oom_killer(pid_t copy)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/oom_score_adj", copy);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool is_done = write(file, "1000", 4) > 0;
    close(file);
    return is_done;
}

static bool put_to_sleep(const LsOrder *order, pid_t copy)
{
    const LsCopier *copier = &order->copier;
    uint64_t all_signals = ~UINT64_C(0);
    ls_tracee_write(copy, copier->frame, COPY_NAME, sizeof COPY_NAME);
    return ls_read_thread_status(copy, copy).parent == getpid() && offer_to_oom_killer(copy) &&
           call_in_copy(order, copy, (LsSystemCall){SYS_close_range, {0, ~0U, CLOSE_RANGE_UNSHARE}}) &&
           call_in_copy(order, copy, (LsSystemCall){SYS_setsid}) &&
           call_in_copy(order, copy, (LsSystemCall){SYS_prctl, {PR_SET_PDEATHSIG, SIGKILL}}) &&
           call_in_copy(order, copy, (LsSystemCall){SYS_prctl, {PR_SET_NAME, copier->frame}}) &&
           unmap_shared(order, copy) &&
           ptrace(PTRACE_SETSIGMASK, copy, sizeof all_signals, &all_signals) == 0 &&
           ls_tracee_prepare_call(copy, copier->last_call, &(LsSystemCall){SYS_ppoll}) &&
           ptrace(PTRACE_DETACH, copy, 0, 0) == 0;
}

static int end_at_once(void *unused)
{
    return 0;
}

/* Tries the calls of a borrowed thread in a child of our own. */
static bool may_clone_here(void)
{
    pid_t child = fork();
    if (child == 0) {
        static alignas(16) char stack[4096];
        prctl(PR_SET_DUMPABLE, 0);
        pid_t sharer = clone(end_at_once, stack + sizeof stack, QUIET_CHILD | CLONE_VM, NULL);
        _exit(sharer < 0 || waitpid(sharer, NULL, __WCLONE) < 0 ||
              clone(end_at_once, stack + sizeof stack, QUIET_CHILD | CLONE_PARENT, NULL) < 0);
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* The filters that we have too, as in a container, can be tried out. */
static bool may_seccomp_object(LsThreadStatus thread)
{
    static enum { UNTRIED, ALLOWED, FORBIDDEN } trial;
    if (!thread.seccomp_mode)
        return false;
    if (!thread.n_filters || thread.n_filters != ls_read_thread_status(getpid(), getpid()).n_filters)
        return true;
    trial = trial ?: may_clone_here() ? ALLOWED : FORBIDDEN;
    return trial == FORBIDDEN;
}

/* A thread in ppoll or the like comes back with its usual mask, which ptrace shows. A signal that only the
 * call blocks would then end that call. */
static bool blocks_more_in_call(pid_t tid, LsThreadStatus thread)
{
    uint64_t usual;
    return ptrace(PTRACE_GETSIGMASK, tid, sizeof usual, &usual) != 0 || thread.blocked & ~usual;
}

/* Before Linux 5.13, nothing tells whether a running thread is in a restartable sequence. */
static bool may_be_in_unknown_sequence(pid_t tid)
{
    struct __ptrace_rseq_configuration rseq;
    return ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tid, sizeof rseq, &rseq) < 0 &&
           !ls_tracee_read_call(tid, &(LsSystemCall){0});
}

LsCopyResult ls_copies_make(const LsOrder *order, pid_t tid)
{
    LsThreadStatus status = ls_read_thread_status(order->pid, tid);
    bool is_our_child = status.parent == getpid();
    if (n_copies == MOST_COPIES || !(is_our_child || order->adopts_orphans) || may_seccomp_object(status) ||
        blocks_more_in_call(tid, status) || may_be_in_unknown_sequence(tid) ||
        !ls_tracee_borrow(tid, &order->copier))
        return (LsCopyResult){0};
    pid_t copy = is_our_child ? clone_stopped(order->pid, tid, order->copier.call, CLONE_PARENT)
                              : clone_orphan(order, tid);
    LsSystemCall last;
    if (ls_tracee_plan_last_call(&last))
        make_call(order->pid, tid, order->copier.call, last);
    /* The kernel restarts the thread's own call only on its way from such a stop. */
    ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    ls_tracee_give_back(tid);
    ptrace(PTRACE_CONT, tid, 0, 0);
    if (!copy)
        return (LsCopyResult){0, true};
    newest.pid = copy;
    newest.polls_left = COPY_PATIENCE_MS / POLL_MS;
    bool is_asleep = put_to_sleep(order, copy);
    newest.pid = 0;
    if (!is_asleep && newest.polls_left > 0) {
        destroy(copy);
        return (LsCopyResult){0, true};
    }
    /* One that is stuck may not even end at once. */
    if (!is_asleep)
        kill(copy, SIGKILL);
    copies[n_copies++] = copy;
    return (LsCopyResult){is_asleep ? copy : 0, true};
}

void ls_copies_notice_end(pid_t pid)
{
    for (size_t i = n_copies; i-- > 0;) {
        if (copies[i] == pid)
            copies[i] = copies[--n_copies];
    }
}

bool ls_copies_exist(void)
{
    return n_copies > 0;
}

void ls_copies_kill(void)
{
    for (size_t i = 0; i < n_copies; i++)
        kill(copies[i], SIGKILL);
}
