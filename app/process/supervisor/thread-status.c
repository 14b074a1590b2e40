#include "process/supervisor/thread-status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
        else if (strcmp(line, "Threads") == 0)
            status.n_threads = strtol(value, NULL, 10);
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
