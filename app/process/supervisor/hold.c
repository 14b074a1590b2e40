#include "process/supervisor/hold.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    pid_t tid;
    bool is_stopped;
    int signal; /* that it was about to take, and must still get */
} Thread;

static LsOrder order;
static Thread *threads;
static size_t n_threads, capacity, n_awaited;

static bool read_status_line(pid_t pid, pid_t tid, const char *label, char *line, int size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/status", pid, tid);
    FILE *status = fopen(path, "re");
    bool found = false;
    while (status && !found && fgets(line, size, status))
        found = strncmp(line, label, strlen(label)) == 0;
    if (status)
        fclose(status);
    return found;
}

char ls_thread_state(pid_t pid, pid_t tid)
{
    char line[128];
    return read_status_line(pid, tid, "State:", line, sizeof line) ? line[sizeof "State:"] : (char)'X';
}

/* A number from the thread's status file in /proc, or -1. `label` includes the colon. */
static long read_status_number(pid_t pid, pid_t tid, const char *label)
{
    char line[128];
    return read_status_line(pid, tid, label, line, sizeof line) ? strtol(line + strlen(label), NULL, 10) : -1;
}

static bool has_ended(pid_t tid)
{
    char state = ls_thread_state(order.pid, tid);
    return state == 'Z' || state == 'X';
}

static Thread *find_thread(pid_t tid)
{
    for (size_t i = n_threads; i-- > 0;) {
        if (threads[i].tid == tid)
            return &threads[i];
    }
    return NULL;
}

static void forget(Thread *thread)
{
    n_awaited -= !thread->is_stopped;
    *thread = threads[--n_threads];
}

void ls_hold_begin(const LsOrder *new_order)
{
    order = *new_order;
}

static int seize(pid_t tid)
{
    if (n_threads == capacity) {
        Thread *grown = reallocarray(threads, 2 * capacity + 16, sizeof *threads);
        if (!grown)
            return ENOMEM;
        threads = grown;
        capacity = 2 * capacity + 16;
    }
    if (ptrace(PTRACE_SEIZE, tid, 0, 0) != 0) {
        int error = errno;
        long tracer = read_status_number(order.pid, tid, "TracerPid:");
        if (has_ended(tid))
            return 0;
        /* We still have it if it would not stop the time before. */
        if (tracer != getpid())
            return tracer > 0 ? EBUSY : error;
    }
    ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    threads[n_threads++] = (Thread){tid};
    n_awaited++;
    return 0;
}

int ls_hold_advance(void)
{
    if (n_awaited)
        return EINPROGRESS;
    /* The list in /proc can skip a thread while another ends, so the kernel's count has the last word. */
    long before = read_status_number(order.pid, order.pid, "Threads:");
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", order.pid);
    DIR *tasks = opendir(path);
    if (!tasks)
        return ESRCH;
    int error = 0;
    long n_listed = 0;
    for (const struct dirent *task; !error && (task = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(task->d_name, NULL, 10);
        n_listed += tid > 0;
        if (tid > 0 && !find_thread(tid))
            error = seize(tid);
    }
    closedir(tasks);
    if (error)
        return error;
    if (n_awaited || n_listed < before)
        return EINPROGRESS;
    return n_threads ? 0 : ESRCH;
}

bool ls_hold_notice(pid_t tid, int status)
{
    Thread *thread = find_thread(tid);
    if (!WIFSTOPPED(status)) {
        if (thread)
            forget(thread);
        return false;
    }
    int signal = status >> 16 == 0 ? WSTOPSIG(status) : 0;
    if (!thread) {
        /* It stopped too late for the check that it was seized for, which may have been another process's. */
        ls_repair_system_call(&(LsOrder){.pid = tid}, tid);
        return ptrace(PTRACE_DETACH, tid, 0, (long)signal) == 0;
    }
    n_awaited -= !thread->is_stopped;
    *thread = (Thread){tid, true, signal};
    return true;
}

void ls_hold_forget_ended(void)
{
    for (size_t i = n_threads; i-- > 0;) {
        if (!threads[i].is_stopped && has_ended(threads[i].tid))
            forget(&threads[i]);
    }
}

uint32_t ls_hold_count(void)
{
    return n_threads;
}

void ls_hold_describe(uint32_t index, LsStoppedThread *thread)
{
    thread->tid = threads[index].tid;
    ls_registers_describe(&order, thread);
}

bool ls_hold_release(void)
{
    bool all_live = true;
    for (size_t i = 0; i < n_threads; i++) {
        if (threads[i].is_stopped) {
            ls_repair_system_call(&order, threads[i].tid);
            all_live &= ptrace(PTRACE_DETACH, threads[i].tid, 0, (long)threads[i].signal) == 0;
        }
    }
    n_threads = n_awaited = 0;
    return all_live;
}
