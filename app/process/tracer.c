#include "process/tracer.h"

#include "base/error.h"
#include "process/proc-files.h"

#include <errno.h>
#include <glib/gi18n.h>

static const char *explain_refusal(int error)
{
    switch (error) {
    case EBUSY:
        return _("A debugger or another tracer is attached to the program, so it could not be stopped. "
                 "Detach that, "
                 "and check again.");
    case ESRCH:
        return _("The program ended before it could be checked.");
    case ETIMEDOUT:
        return _(
            "A thread would not stop, as it is waiting for a device or for a child of vfork. Check again "
            "later.");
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

GArray *ls_tracer_stop(LsSupervisor *supervisor, int pid, const LsLayout *layout, GError **error)
{
    ls_supervisor_lock(supervisor);
    LsReceipt receipt = ls_supervisor_order(
        supervisor, &(LsOrder){LS_ORDER_STOP, pid, layout->libc, layout->transfer_finisher});
    g_autoptr(GArray) threads =
        g_array_set_size(g_array_new(FALSE, FALSE, sizeof(LsStoppedThread)), receipt.n_threads);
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
    g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, explain_refusal(cause));
    return NULL;
}

LsHold ls_tracer_resume(LsSupervisor *supervisor)
{
    LsReceipt receipt = ls_supervisor_order(supervisor, &(LsOrder){LS_ORDER_RESUME});
    ls_supervisor_unlock(supervisor);
    return receipt.error == 0 ? LS_HOLD_KEPT : receipt.error == ESRCH ? LS_HOLD_KILLED : LS_HOLD_LET_GO;
}
