#include "record/attach/obstacles.h"

#include "arch/frames.h"
#include "base/error.h"
#include "process/access.h"
#include "process/live-image.h"
#include "process/proc-files.h"
#include "process/supervisor/attaching-calls.h"
#include "record/attach/owner.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <linux/seccomp.h>
#include <string.h>
#include <unistd.h>

static gboolean G_GNUC_PRINTF(2, 3) refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(LS_ERROR, LS_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return FALSE;
}

/* The rest of the line of a status file that begins so, or an empty text. */
static char *read_status(int pid, int tid, const char *label)
{
    g_autofree char *text = ls_read_proc_file(pid, tid, "status"),
                    *start = g_strconcat("\n", label, ":", NULL);
    const char *line = text ? strstr(text, start) : NULL;
    line = line ? line + strlen(start) : "";
    return g_strstrip(g_strndup(line, strcspn(line, "\n")));
}

guint ls_count_filters(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    guint most = 0;
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        int tid = (int)g_ascii_strtoll(name, NULL, 10);
        /* The strict mode has no filter, and forbids all. */
        guint64 mode = ls_read_status_number(tid, "Seccomp");
        guint count = mode == SECCOMP_MODE_FILTER ? ls_read_status_number(tid, "Seccomp_filters") : 0;
        most = MAX(most, mode ? count ?: G_MAXUINT : 0);
    }
    return most;
}

static gboolean refuse_unread_filter(GError **error)
{
    return refuse(
        error,
        _("It has a seccomp filter, which could kill it for a call of Leakscope’s helper. Attach as root "
          "from outside any container, so that the filter can be read, or use “leakscope-cli check”."));
}

/* The filters that a container gives to all of its processes are ours too, and allow what libc needs. */
static gboolean verify_seccomp(int pid, gboolean *is_filtered, GError **error)
{
    guint ours = ls_count_filters(getpid());
    *is_filtered = ls_count_filters(pid) > (ours ? MIN(ours, ls_count_filters(1)) : 0);
    return !*is_filtered || (geteuid() == 0 && !ours) || refuse_unread_filter(error);
}

#define NAME_OF(name, ...) #name,

gboolean ls_verify_filters(LsSupervisor *supervisor, const GArray *threads, GError **error)
{
    static const char *const names[] = {LS_ATTACHING_CALLS(NAME_OF)};
    for (guint i = 0; i < threads->len; i++) {
        LsReceipt receipt = ls_supervisor_order(
            supervisor, &(LsOrder){LS_ORDER_VET, .tid = g_array_index(threads, LsStoppedThread, i).tid});
        if (receipt.error == EPERM && receipt.count < G_N_ELEMENTS(names))
            return refuse(error,
                          _("Its seccomp filter forbids the system call %s, which Leakscope’s helper needs. "
                            "Allow that call, or use “leakscope-cli check”, which needs no helper."),
                          names[receipt.count]);
        if (receipt.error)
            return refuse_unread_filter(error);
    }
    return TRUE;
}

gboolean ls_verify_unattached(int pid, GError **error)
{
    int app = ls_find_attached_app(pid);
    return !app ||
           refuse(error, _("Another Leakscope, process %d, is attached to it. Wait until that has detached."),
                  app);
}

void ls_name_denied_access(int pid, GError **error)
{
    g_autofree char *cause = ls_explain_denied_access(pid);
    if (cause) {
        g_clear_error(error);
        refuse(error, "%s", cause);
    }
}

gboolean ls_verify_attachable(int pid, gboolean *is_filtered, GError **error)
{
    if (pid == getpid())
        return refuse(error, _("It is Leakscope itself."));
    if (!ls_count_threads(pid))
        return refuse(error, _("There is no such process."));
    g_autoptr(LsImage) image = ls_live_image_open(pid, NULL, error);
    if (!image) {
        ls_name_denied_access(pid, error);
        return FALSE;
    }
    int tid = ls_find_live_thread(pid);
    g_autofree char *state = read_status(pid, tid, "State"),
                    *features = read_status(pid, tid, "x86_Thread_features");
    if (state[0] == 'T')
        return refuse(error, _("It is stopped. Let it go on first, as with “kill -CONT %d”."), pid);
    if (strstr(features, "shstk"))
        return refuse(error, _("It has a shadow stack, so none of its threads can be borrowed to load "
                               "Leakscope’s helper. “leakscope-cli check” needs no helper."));
    return ls_verify_unattached(pid, error) && verify_seccomp(pid, is_filtered, error);
}
