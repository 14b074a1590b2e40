#include "process/access.h"

#include "base/text-safe.h"
#include "process/proc-files.h"

#include <glib/gi18n.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { YAMA_DESCENDANTS = 1, YAMA_ADMINISTRATOR, YAMA_NOBODY };

static gboolean may_trace_all(void)
{
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3}, sets);
    return (sets[CAP_TO_INDEX(CAP_SYS_PTRACE)].effective & CAP_TO_MASK(CAP_SYS_PTRACE)) != 0;
}

static guint64 read_yama_scope(void)
{
    g_autofree char *text = NULL;
    return g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL)
               ? g_ascii_strtoull(text, NULL, 10)
               : 0;
}

/* A tracer may have only some of the threads. */
static int find_tracer(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    int tracer = 0;
    for (const char *name; !tracer && tasks && (name = g_dir_read_name(tasks));)
        tracer = (int)ls_read_status_number((int)g_ascii_strtoll(name, NULL, 10), "TracerPid");
    return tracer;
}

static char *explain_tracer(int tracer)
{
    g_autofree char *name = ls_read_proc_file(tracer, tracer, "comm");
    g_autofree char *safe = ls_text_safe(name ? g_strchomp(name) : "?");
    return g_strdup_printf(_("%s (process %d) is tracing it, and a process can have only one tracer. Detach "
                             "that, and try again."),
                           safe, (int)ls_read_status_number(tracer, "Tgid"));
}

/* The files of an undumpable process belong to root. */
static char *explain_ownership(int pid, int tid)
{
    guint64 owner = ls_read_status_number(tid, "Uid");
    g_autofree char *path = ls_proc_path(pid, tid, "mem");
    struct stat status;
    if (owner != getuid())
        return g_strdup_printf(
            _("It belongs to another user, whose id is %u. Run Leakscope as that user, or as "
              "root with the CAP_SYS_PTRACE capability."),
            (guint)owner);
    if (ls_read_status_number(tid, "Gid") != getgid() || (stat(path, &status) == 0 && status.st_uid != owner))
        return g_strdup(_("It has another group, has changed its user, or has made itself undumpable. Run "
                          "Leakscope as root with the CAP_SYS_PTRACE capability."));
    return NULL;
}

char *ls_explain_denied_access(int pid)
{
    int tid = ls_find_live_thread(pid);
    if (!tid)
        return g_strdup(_("It has ended, or is one of the kernel’s threads."));
    guint64 scope = read_yama_scope();
    if (scope == YAMA_NOBODY)
        return g_strdup(_("kernel.yama.ptrace_scope is 3, which forbids all tracing until the system is "
                          "restarted."));
    char *cause = may_trace_all() ? NULL : explain_ownership(pid, tid);
    int tracer = cause ? 0 : find_tracer(pid);
    if (tracer)
        return explain_tracer(tracer);
    if (!cause && scope >= YAMA_DESCENDANTS && !may_trace_all())
        return g_strdup_printf(_("Yama forbids tracing it, as kernel.yama.ptrace_scope is %u. Run Leakscope "
                                 "with sudo, or set that to 0 with sysctl."),
                               (guint)scope);
    return cause;
}
