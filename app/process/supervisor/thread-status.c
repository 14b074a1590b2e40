#include "process/supervisor/thread-status.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

static FILE *open_file(pid_t pid, pid_t tid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return fopen(path, "re");
}

LsThreadStatus ls_read_thread_status(pid_t pid, pid_t tid)
{
    LsThreadStatus status = {'X'};
    FILE *file = open_file(pid, tid, "status");
    if (!file)
        return status;
    for (char line[128]; fgets(line, sizeof line, file);) {
        char *value = strchr(line, ':');
        if (!value)
            continue;
        *value++ = '\0';
        if (strcmp(line, "State") == 0)
            status.state = value[1];
        else if (strcmp(line, "TracerPid") == 0)
            status.tracer = (pid_t)strtol(value, NULL, 10);
        else if (strcmp(line, "PPid") == 0)
            status.parent = (pid_t)strtol(value, NULL, 10);
        else if (strcmp(line, "Seccomp") == 0)
            status.seccomp_mode = (int)strtol(value, NULL, 10);
        else if (strcmp(line, "Seccomp_filters") == 0)
            status.n_filters = (int)strtol(value, NULL, 10);
        else if (strcmp(line, "Threads") == 0)
            status.n_threads = strtol(value, NULL, 10);
        else if (strcmp(line, "SigBlk") == 0)
            status.blocked = strtoull(value, NULL, 16);
        else if (strcmp(line, "SigPnd") == 0 || strcmp(line, "ShdPnd") == 0)
            status.pending |= strtoull(value, NULL, 16);
        else if (strcmp(line, "SigCgt") == 0)
            status.caught = strtoull(value, NULL, 16);
        else if (strstr(line, "ctxt_switches"))
            status.switches += strtoull(value, NULL, 10);
    }
    fclose(file);
    return status;
}

/* The file has the call's number, its arguments, sp and pc; or "running"; or -1 outside a call. */
bool ls_read_call(pid_t pid, pid_t tid, LsSleep *sleep)
{
    FILE *file = open_file(pid, tid, "syscall");
    if (!file)
        return false;
    char line[256], *at = fgets(line, sizeof line, file);
    fclose(file);
    if (!at || at[0] == 'r' || at[0] == '-')
        return false;
    sleep->call.number = strtol(at, &at, 10);
    for (int i = 0; i < LS_N_CALL_ARGUMENTS; i++)
        sleep->call.arguments[i] = strtoull(at, &at, 16);
    sleep->sp = strtoull(at, &at, 16);
    sleep->pc = strtoull(at, &at, 16);
    return true;
}

bool ls_read_sleep(pid_t pid, pid_t tid, LsSleep *sleep, uint64_t *switches)
{
    /* The kernel shows the call only once the thread is off its processor, and has counted that switch. */
    uint64_t before = ls_read_thread_status(pid, tid).switches;
    if (!ls_read_call(pid, tid, sleep))
        return false;
    LsThreadStatus after = ls_read_thread_status(pid, tid);
    *switches = after.switches;
    return after.state == 'S' && after.switches == before;
}

bool ls_thread_has_ended(pid_t pid, pid_t tid)
{
    char state = ls_read_thread_status(pid, tid).state;
    return state == 'Z' || state == 'X';
}

int ls_seize_thread(pid_t pid, pid_t tid, long options)
{
    if (ptrace(PTRACE_SEIZE, tid, 0, options) == 0)
        return 0;
    int error = errno;
    bool is_traced = ls_read_thread_status(pid, tid).tracer > 0;
    return ls_thread_has_ended(pid, tid) ? ESRCH : is_traced ? EBUSY : error;
}

int ls_visit_threads(pid_t pid, int (*visit)(pid_t tid))
{
    /* The list in /proc can skip a thread while another ends, so the kernel's count has the last word. */
    long expected = ls_read_thread_status(pid, pid).n_threads;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *tasks = opendir(path);
    if (!tasks)
        return ESRCH;
    int error = 0;
    for (const struct dirent *task; !error && (task = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(task->d_name, NULL, 10);
        expected -= tid > 0;
        error = tid > 0 ? visit(tid) : 0;
    }
    closedir(tasks);
    return error ? error : expected > 0 ? EINPROGRESS : 0;
}

void ls_await_thread_end(pid_t tid)
{
    while (tid && tgkill(getpid(), tid, 0) == 0)
        usleep(10);
}
