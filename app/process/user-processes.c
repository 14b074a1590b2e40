#include "process/user-processes.h"

#include "process/proc-files.h"

#include <unistd.h>

static void clear_process(gpointer data)
{
    g_strfreev(((LsUserProcess *)data)->command);
}

static int compare_sizes(gconstpointer one, gconstpointer other)
{
    const LsUserProcess *a = one, *b = other;
    return (a->resident_bytes < b->resident_bytes) - (a->resident_bytes > b->resident_bytes)
               ?: a->pid - b->pid;
}

GArray *ls_list_user_processes(void)
{
    GArray *processes = g_array_new(FALSE, FALSE, sizeof(LsUserProcess));
    g_array_set_clear_func(processes, clear_process);
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        int pid = (int)g_ascii_strtoll(name, NULL, 10),
            tid = pid && pid != getpid() ? ls_find_live_thread(pid) : 0;
        guint64 kibibytes = tid ? ls_read_status_number(tid, "VmRSS") : 0;
        if (!kibibytes || (geteuid() != 0 && ls_read_status_number(tid, "Uid") != getuid()))
            continue;
        g_autofree char *executable = ls_read_executable(pid);
        g_array_append_vals(
            processes, &(LsUserProcess){pid, kibibytes * 1024, ls_read_command(pid, executable ?: "?")}, 1);
    }
    g_array_sort(processes, compare_sizes);
    return processes;
}
