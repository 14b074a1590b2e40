#include "record/unrecorded.h"

#include "base/error.h"
#include "process/access.h"
#include "process/glibc-layout.h"
#include "process/live-image.h"
#include "process/module-files.h"
#include "process/proc-files.h"
#include "process/tracer.h"
#include "record/linked/linked-allocator.h"
#include "record/walked-check.h"

#include <glib/gi18n.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_TRIES = 40,
    FEWEST_TRIES = 4,
    LONGEST_PAUSES = 5, /* seconds in all, after which only the fewest tries are made */
    LONGEST_WAIT = 20,  /* milliseconds between tries, unless the pause was longer */
    TRIES_FOR_MAPPED = 6,
};

typedef struct {
    int pid;
    LsSupervisor *supervisor;
    LsLayout layout;
    LsWalkedCheck job;
    guint n_unread_threads; /* that were left asleep, so that their registers are unknown */
} Target;

static gboolean fail(GError **error, LsError code, const char *sentence)
{
    g_clear_error(error);
    g_set_error_literal(error, LS_ERROR, code, sentence);
    return FALSE;
}

/* Puts a better cause in the error, if one is known. */
static gboolean fail_for_access(int pid, GError **error)
{
    g_autofree char *cause = ls_explain_denied_access(pid);
    return cause && fail(error, LS_ERROR_FAILED, cause);
}

/* A process that cannot be checked is not even stopped. */
static gboolean read_layout(Target *target, GError **error)
{
    g_autoptr(LsImage) image = ls_live_image_open(target->pid, NULL, error);
    g_autoptr(GArray) mappings = image ? ls_image_list_mappings(image) : NULL;
    if (!mappings) {
        if (image)
            fail(error, LS_ERROR_FAILED, _("The program’s mappings could not be listed."));
        return fail_for_access(target->pid, error);
    }
    g_autoptr(GArray) modules = ls_mappings_find_modules(mappings, image);
    return ls_glibc_read_layout(image, modules, &target->layout, error) &&
           ls_glibc_verify_allocator(modules, &target->layout, error);
}

/* A stop makes such a call return with a part of its work done, and there is no helper to do the rest. */
static gboolean is_in_transfer(int pid, int tid)
{
    g_autofree char *text = ls_read_proc_file(pid, tid, "syscall");
    char *rest = text;
    guint64 arguments[4];
    gint64 call = text && g_ascii_isdigit(*text) ? g_ascii_strtoll(text, &rest, 10) : -1;
    for (gsize i = 0; call >= 0 && i < G_N_ELEMENTS(arguments); i++)
        arguments[i] = g_ascii_strtoull(rest, &rest, 16);
    switch (call) {
    case SYS_recvfrom:
        return (arguments[3] & MSG_WAITALL) != 0;
    case SYS_recvmsg:
        return (arguments[2] & MSG_WAITALL) != 0;
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
    case SYS_splice:
        return TRUE;
    default:
        return FALSE;
    }
}

static gboolean has_transfer(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        if (is_in_transfer(pid, (int)g_ascii_strtoll(name, NULL, 10)))
            return TRUE;
    }
    return FALSE;
}

static gsize read_as_tracer(guint64 address, gpointer buffer, gsize size, gpointer supervisor)
{
    return ls_tracer_read(supervisor, address, buffer, size);
}

static gboolean read_stopped(Target *target, GArray *threads, GError **error)
{
    LsWalkedCheck *job = &target->job;
    target->n_unread_threads = 0;
    for (guint i = 0; i < threads->len; i++)
        target->n_unread_threads += g_array_index(threads, LsStoppedThread, i).lacks_registers;
    if (!(job->image = ls_live_image_open(target->pid, threads, error)))
        return FALSE;
    ls_live_image_set_fallback(job->image, read_as_tracer, target->supervisor);
    gboolean is_read = ls_walked_check_read(job, error);
    ls_live_image_set_fallback(job->image, NULL, NULL);
    return is_read;
}

static gboolean try_to_read(Target *target, GError **error)
{
    ls_walked_check_forget(&target->job);
    if (!target->layout.allocator.end && !read_layout(target, error))
        return FALSE;
    if (!target->supervisor && !(target->supervisor = ls_supervisor_start(NULL, error)))
        return FALSE;
    g_autoptr(GArray) threads =
        ls_tracer_stop(target->supervisor, target->pid, &target->layout,
                       has_transfer(target->pid) ? LS_WAKE_FEW : LS_WAKE_UNKNOWN, error);
    if (!threads)
        return fail_for_access(target->pid, error);
    gint64 stopped = g_get_monotonic_time();
    gboolean is_read = read_stopped(target, threads, error);
    LsHold hold = ls_tracer_resume(target->supervisor);
    target->job.check->pause_seconds += (double)(g_get_monotonic_time() - stopped) / G_USEC_PER_SEC;
    if (hold == LS_HOLD_KILLED)
        return fail(error, LS_ERROR_FAILED, _("The program was killed during the check."));
    if (hold == LS_HOLD_SPOILED)
        return fail(error, LS_ERROR_BUSY, _("A thread woke up during the check. Check again."));
    if (hold == LS_HOLD_LET_GO)
        return fail(error, LS_ERROR_BUSY,
                    _("Leakscope was paused during the check, so the program was let go. Check again."));
    return is_read;
}

/* Between tries, the process runs for at least as long as it has stood still in one. */
static gboolean read_process(Target *target, GError **error)
{
    for (guint tries = 1;; tries++) {
        gboolean is_read = try_to_read(target, error);
        double paused = target->job.check->pause_seconds;
        if (is_read ? !target->job.lacks_mapped_chunks || tries >= TRIES_FOR_MAPPED
                    : (*error)->code != LS_ERROR_BUSY ||
                          tries >= (paused < LONGEST_PAUSES ? MOST_TRIES : FEWEST_TRIES))
            return is_read;
        g_clear_error(error);
        g_usleep(MAX(MIN(tries, LONGEST_WAIT) * 1000UL, (gulong)(paused / tries * G_USEC_PER_SEC)));
    }
}

/* Its id stands for the processes that it records, so a verdict on its own heap would be taken for theirs. */
static gboolean is_leakscope(const char *executable)
{
    const char *name = executable ? basename(executable) : "";
    return g_str_equal(name, "leakscope-cli") || g_str_equal(name, "leakscope");
}

static LsSnapshot *check_process(int pid, GError **error)
{
    Target target = {pid, .job = ls_walked_check_begin(LS_TRIGGER_USER)};
    LsProcess *process = target.job.process;
    process->executable = ls_read_executable(pid);
    process->command = ls_read_command(pid, process->executable ?: "?");
    process->status.parent_pid = ls_parent_pid(pid);
    gboolean is_read = is_leakscope(process->executable)
                           ? fail(error, LS_ERROR_FAILED,
                                  _("It is a Leakscope that records no process at the moment. Check again "
                                    "once its program runs."))
                           : read_process(&target, error);
    g_clear_pointer(&target.supervisor, ls_supervisor_free);
    g_auto(LsWalkedCheck) job = target.job;
    if (!is_read)
        return NULL;
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    const char *allocator = ls_find_unrecorded_allocator(process->executable, link);
    if (allocator)
        g_ptr_array_add(job.check->blind_spots, g_strdup(allocator));
    ls_modules_find_files(job.scan->areas->modules, job.scan->areas->mappings, pid);
    if (target.n_unread_threads) {
        job.scan->graph->n_unseen_requests +=
            target.n_unread_threads * __builtin_popcountl(LS_PRESERVED_REGISTERS);
        job.scan->graph->unseen_sentence =
            _("Some threads were left asleep, as one is in the middle of sending or receiving. Some possibly "
              "lost blocks are lost unless those threads’ registers hold them. Check again later.");
    }
    return ls_walked_check_finish(&job);
}

LsSnapshot *ls_check_unrecorded(int pid, GError **error)
{
    g_autoptr(GError) cause = NULL;
    LsSnapshot *snapshot = check_process((int)ls_read_status_number(pid, "Tgid") ?: pid, &cause);
    if (!snapshot)
        g_set_error(error, LS_ERROR, cause->code, _("Cannot check process %d: %s"), pid, cause->message);
    return snapshot;
}
