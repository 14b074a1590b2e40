#include "process/tracer.h"

#include "base/error.h"
#include "process/proc-files.h"

#include <errno.h>
#include <glib/gi18n.h>

const char *ls_tracer_explain_refusal(int error)
{
    switch (error) {
    case EBUSY:
        return _("A debugger or another tracer is attached to the program, so it could not be stopped. "
                 "Detach that, "
                 "and check again.");
    case ESRCH:
        return _("The program ended before it could be checked.");
    case ENOEXEC:
        return _("The program has been replaced by another, which is not recorded.");
    case ETIMEDOUT:
        return _(
            "A thread would not stop, as it is waiting for a device or for a child of vfork. Check again "
            "later.");
    case ENOMEM:
        return _("Leakscope’s supervisor could not start a thread. Raise the limits on processes and memory "
                 "(ulimit -u, ulimit -v).");
    case EPIPE:
        return _(
            "Leakscope’s supervisor process was killed, so the program could not be stopped. Run it again.");
    default:
        return _(
            "The system refused to let Leakscope stop the program with ptrace. That happens if the program "
            "changes its user or makes itself undumpable, or if a container or kernel.yama.ptrace_scope "
            "forbids it. Allow ptrace, or run Leakscope with the CAP_SYS_PTRACE capability.");
    }
}

GArray *ls_tracer_stop(LsSupervisor *supervisor, int pid, const LsLayout *layout, LsWaking waking,
                       GError **error)
{
    ls_supervisor_lock(supervisor);
    LsReceipt receipt = ls_supervisor_order(
        supervisor, &(LsOrder){LS_ORDER_STOP, pid, waking, layout->libc, layout->transfer_finisher});
    g_autoptr(GArray) threads =
        g_array_set_size(g_array_new(FALSE, FALSE, sizeof(LsStoppedThread)), receipt.count);
    for (guint i = 0; i < threads->len && !receipt.error; i++) {
        if (!ls_supervisor_receive(supervisor, &g_array_index(threads, LsStoppedThread, i),
                                   sizeof(LsStoppedThread)))
            receipt.error = EPIPE;
    }
    if (!receipt.error)
        return g_steal_pointer(&threads);
    ls_supervisor_unlock(supervisor);
    /* The supervisor ends with its last descendant. */
    int cause = ls_find_live_thread(pid) ? receipt.error : ESRCH;
    g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, ls_tracer_explain_refusal(cause));
    return NULL;
}

gsize ls_tracer_read(LsSupervisor *supervisor, guint64 address, gpointer buffer, gsize size)
{
    /* The thread that stopped the process has the supervisor's lock, on behalf of all that read it. */
    static GMutex lock;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    guint32 count =
        ls_supervisor_order(supervisor, &(LsOrder){LS_ORDER_READ, .range = {address, address + size}}).count;
    return count && ls_supervisor_receive(supervisor, buffer, count) ? count : 0;
}

int ls_tracer_copy(LsSupervisor *supervisor, int pid, const LsLayout *layout, gboolean adopts_orphans)
{
    LsOrder order = {LS_ORDER_COPY, pid, .copier = layout->copier, .adopts_orphans = adopts_orphans};
    return layout->copier.call ? (int)ls_supervisor_order(supervisor, &order).count : 0;
}

LsHold ls_tracer_resume(LsSupervisor *supervisor)
{
    LsReceipt receipt = ls_supervisor_order(supervisor, &(LsOrder){LS_ORDER_RESUME});
    ls_supervisor_unlock(supervisor);
    switch (receipt.error) {
    case 0:
        return LS_HOLD_KEPT;
    case ESRCH:
        return LS_HOLD_KILLED;
    case EINTR:
        return LS_HOLD_SPOILED;
    default:
        return LS_HOLD_LET_GO;
    }
}
