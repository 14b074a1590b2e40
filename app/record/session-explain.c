/* Explains leaks in a run that is under way. */
#include "record/session-private.h"

#include "base/error.h"
#include "explain/inquiry.h"

#include <glib/gi18n.h>

#define POLL_MICROSECONDS 20000

static void update_followers(LsSession *session)
{
    g_autoptr(GPtrArray) recorders = ls_session_list_unfinished(session, LS_ALL_PROCESSES);
    for (guint i = 0; i < recorders->len; i++)
        ls_recorder_update_inquiry(g_ptr_array_index(recorders, i));
}

static gboolean begin(LsSession *session, LsInquiry *inquiry, GError **error)
{
    LsRun *run = &session->run;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->turn_lock);
    if (run->inquiry || !run->options->leak_check) {
        g_set_error_literal(
            error, LS_ERROR, LS_ERROR_FAILED,
            run->inquiry ? _("Leakscope is already looking for where a leak of this run was lost. Wait until "
                             "that has ended.")
                         : _("This run was started without leak checks. Run the program again with them."));
        return FALSE;
    }
    g_ptr_array_add(session->inquiries, ls_inquiry_ref(inquiry));
    run->inquiry = inquiry;
    run->n_inquiries++;
    return TRUE;
}

static void end(LsSession *session)
{
    LsRun *run = &session->run;
    g_mutex_lock(&run->turn_lock);
    run->inquiry = NULL;
    g_mutex_unlock(&run->turn_lock);
    update_followers(session);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->turn_lock);
    while (run->follower && !run->inquiry)
        g_cond_wait(&run->turn_changed, &run->turn_lock);
}

gboolean ls_session_explain(LsSession *session, LsInquiry *inquiry, GCancellable *cancellable,
                            void (*began)(gpointer data), gpointer data, GError **error)
{
    if (!begin(session, inquiry, error))
        return FALSE;
    update_followers(session);
    if (began)
        began(data);
    while (ls_inquiry_get_state(inquiry) != LS_INQUIRY_SETTLED && !g_cancellable_is_cancelled(cancellable) &&
           !ls_session_is_finished(session))
        g_usleep(POLL_MICROSECONDS);
    end(session);
    return TRUE;
}
