#include "record/attach/attachment.h"

#include "base/error.h"
#include "base/paths.h"
#include "config.h"
#include "preload/attach/interface.h"
#include "process/live-image.h"
#include "process/tracer.h"
#include "record/attach/detours.h"
#include "record/attach/lifeline.h"
#include "record/attach/loading.h"
#include "record/attach/moment.h"
#include "record/attach/obstacles.h"
#include "record/attach/owner.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 10,
    CHOOSY_TRIES = 4,
    TRIES_FOR_EACH_SURVEY = 32,
    DETACHING_TRIES = 20,
    LEAST_REST_MICROSECONDS = 500,
};

struct LsAttachment {
    LsSupervisor *supervisor;
    int pid;
    LsLifeline *lifeline;

    /* Known once the process has the helper. */
    LsLayout layout;
    guint64 table, stop, spare_code, find_errno;
    guint n_filters;
};

typedef struct {
    LsAttachment *attachment;
    const LsRun *run;
    const char *executable;
    char *helper_path;
    LsElfFile *helper;
    gboolean is_filtered;
    guint n_tries;

    /* Of one try. */
    LsSurvey *survey;
    GArray *threads;
    LsMoment moment;
    LsLoan loan;
    LsStream *stream;
} Attempt;

static gboolean fail(GError **error, LsError code, const char *sentence)
{
    g_set_error_literal(error, LS_ERROR, code, sentence);
    return FALSE;
}

static guint64 find_first_thread(const Attempt *attempt)
{
    for (guint i = 0; i < attempt->threads->len; i++) {
        const LsStoppedThread *thread = &g_array_index(attempt->threads, LsStoppedThread, i);
        if (thread->tid == attempt->attachment->pid)
            return thread->thread_pointer;
    }
    return 0;
}

static gboolean call_helper(Attempt *attempt, guint64 function, guint64 first, guint64 second, GError **error)
{
    LsAttachResult result = ls_loan_call(&attempt->loan, function, first, second);
    if (attempt->loan.error || result == LS_ATTACH_DONE)
        return !attempt->loan.error;
    if (result == LS_ATTACH_BUSY)
        return fail(error, LS_ERROR_BUSY,
                    _("One of its threads has not yet left an earlier recording. Try again later."));
    return fail(
        error, LS_ERROR_FAILED,
        result == LS_ATTACH_NO_LIBUNWIND
            ? _("libunwind could not be loaded into the program. Install the libunwind8 package, or raise "
                "the program’s limits (ulimit -v and -n).")
            : _("No address space was left for recording. Raise the limits on it (ulimit -v and -d)."));
}

static gboolean shares_our_pids(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/pid", pid);
    g_autofree char *its = g_file_read_link(path, NULL), *ours = g_file_read_link("/proc/self/ns/pid", NULL);
    return its && g_strcmp0(its, ours) == 0;
}

static gboolean start_recording(Attempt *attempt, const LsExports *helper, GError **error)
{
    const LsRunOptions *options = attempt->run->options;
    const LsStoppedThread *thread = attempt->moment.thread;
    int pid = attempt->attachment->pid, its_descriptor;
    g_autofree char *name = ls_name_memory_file();
    int file = ls_loan_share_file(&attempt->loan, attempt->survey, thread->tid, name, &its_descriptor, error);
    if (file < 0)
        return FALSE;
    LsSettings settings = {options->max_depth, options->frame_pointers, options->leak_check, .process_id = 1};
    if (shares_our_pids(pid))
        settings.app_pid = settings.app_tid = getpid();
    attempt->stream =
        ls_stream_new_in(file, pid, TRUE, attempt->executable, &settings, attempt->run->symbolizer, error);
    if (!attempt->stream)
        return FALSE;
    ls_stream_get_facts(attempt->stream)->target.older_blocks = LS_OLDER_UNKNOWN;
    /* Its pages may be shared with children that it made before. */
    ls_stream_get_header(attempt->stream)->has_forked = TRUE;
    attempt->attachment->lifeline = ls_lifeline_new(file);
    return call_helper(attempt, ls_exports_find(helper, LS_ATTACH_START), its_descriptor, thread->sp, error);
}

static gboolean install_helper(Attempt *attempt, GError **error)
{
    LsAttachment *attachment = attempt->attachment;
    const LsSurvey *survey = attempt->survey;
    LsLoan *loan = &attempt->loan;
    guint64 find_errno = ls_survey_libc(survey, "__errno_location");
    ls_loan_begin(loan, attempt->moment.thread, survey->spare_code, find_errno);
    LsExports helper;
    if (!ls_load_helper(loan, survey, attempt->moment.thread->tid, attempt->helper, attempt->helper_path,
                        &helper, error))
        return FALSE;
    attachment->layout = survey->layout;
    attachment->table = ls_exports_find(&helper, LS_ATTACH_TABLE);
    attachment->stop = ls_exports_find(&helper, LS_ATTACH_STOP);
    attachment->spare_code = survey->spare_code;
    attachment->find_errno = find_errno;
    attachment->n_filters = ls_count_filters(attachment->pid);
    ls_image_read(survey->image, attachment->table + offsetof(LsDetourTable, transfer_finisher),
                  &loan->transfer_finisher, sizeof loan->transfer_finisher);
    attachment->layout.transfer_finisher = loan->transfer_finisher;
    return call_helper(attempt, ls_exports_find(&helper, LS_ATTACH_PREPARE), find_first_thread(attempt),
                       attachment->n_filters > 0, error) &&
           ls_detours_lay(loan, survey, attachment->table, attempt->moment.places, error) &&
           start_recording(attempt, &helper, error);
}

static gboolean explain_loan(int cause, GError **error)
{
    if (cause == EINTR)
        return fail(error, LS_ERROR_BUSY, _("Its threads never stood still for long enough. Try again."));
    if (cause == EPIPE || cause == ESRCH)
        return fail(error, LS_ERROR_FAILED, ls_tracer_explain_refusal(cause));
    return fail(error, LS_ERROR_FAILED,
                _("The thread that was to load Leakscope’s helper did not finish, as it ended, lacked "
                  "memory, or waited for a lock. Try again."));
}

static gboolean work_in_hold(Attempt *attempt, GError **error)
{
    LsAttachment *attachment = attempt->attachment;
    const LsSurvey *survey = attempt->survey;
    if (!ls_survey_is_current(survey))
        return explain_loan(EINTR, error);
    if (!ls_verify_unattached(attachment->pid, error) ||
        (attempt->is_filtered && !ls_verify_filters(attachment->supervisor, attempt->threads, error)))
        return FALSE;
    ls_moment_judge(&attempt->moment, survey, attempt->threads, attempt->n_tries < CHOOSY_TRIES);
    if (!attempt->moment.thread)
        return fail(error, LS_ERROR_BUSY, attempt->moment.obstacle);
    attempt->loan = (LsLoan){attachment->supervisor, attachment->layout.transfer_finisher};
    if (install_helper(attempt, error))
        return TRUE;
    return !*error && explain_loan(attempt->loan.error, error);
}

static gboolean try_to_attach(Attempt *attempt, GError **error)
{
    LsAttachment *attachment = attempt->attachment;
    if (!attempt->survey && !(ls_verify_attachable(attachment->pid, &attempt->is_filtered, error) &&
                              (attempt->survey = ls_survey_new(attachment->pid, attempt->helper, error))))
        return FALSE;
    LsLayout layout = attempt->survey->layout;
    attachment->layout.transfer_finisher = layout.transfer_finisher;
    /* Only a thread that is stopped shows its filters. */
    const char *obstacle =
        attempt->is_filtered && !layout.transfer_finisher ? ls_moment_judge_waking(attachment->pid) : NULL;
    if (obstacle)
        return fail(error, LS_ERROR_BUSY, obstacle);
    attempt->threads = ls_tracer_stop(attachment->supervisor, attachment->pid, &layout,
                                      attempt->is_filtered ? LS_WAKE_ALL : LS_WAKE_FEW, error);
    if (!attempt->threads) {
        ls_name_denied_access(attachment->pid, error);
        return FALSE;
    }
    gboolean is_attached = work_in_hold(attempt, error);
    ls_tracer_resume(attachment->supervisor);

    if (attempt->moment.thread || attempt->n_tries % TRIES_FOR_EACH_SURVEY == TRIES_FOR_EACH_SURVEY - 1 ||
        !attempt->moment.places)
        g_clear_pointer(&attempt->survey, ls_survey_free);
    ls_moment_clear(&attempt->moment);
    attempt->moment.thread = NULL;
    g_clear_pointer(&attempt->threads, g_array_unref);
    if (!is_attached) {
        g_clear_pointer(&attachment->lifeline, ls_lifeline_free);
        g_clear_pointer(&attempt->stream, ls_stream_free);
    }
    return is_attached;
}

/* Between tries, the process runs for at least as long as it was held. */
static gboolean keep_trying(Attempt *attempt, GError **error)
{
    gint64 end = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    for (;; attempt->n_tries++) {
        gint64 start = g_get_monotonic_time();
        g_autoptr(GError) cause = NULL;
        if (try_to_attach(attempt, &cause))
            return TRUE;
        if (!g_error_matches(cause, LS_ERROR, LS_ERROR_BUSY) || start > end) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
        g_usleep(LEAST_REST_MICROSECONDS + g_get_monotonic_time() - start);
    }
}

LsAttachment *ls_attachment_new(const LsRun *run, int pid, const char *executable, LsStream **stream,
                                GError **error)
{
    g_autofree char *path =
        ls_find_own_file("preload/" LS_ATTACHED_HELPER, LS_PRIVATE_LIBDIR "/" LS_ATTACHED_HELPER, error);
    g_autoptr(LsElfFile) helper = path ? ls_elf_file_open(path) : NULL;
    if (!helper) {
        if (path)
            g_set_error(error, LS_ERROR, LS_ERROR_FAILED, _("%s could not be read. Install Leakscope again."),
                        path);
        return NULL;
    }
    LsAttachment *attachment = g_new(LsAttachment, 1);
    *attachment = (LsAttachment){run->supervisor, pid};
    Attempt attempt = {attachment, run, executable, path, helper};
    if (!keep_trying(&attempt, error))
        g_clear_pointer(&attachment, ls_attachment_free);
    g_clear_pointer(&attempt.survey, ls_survey_free);
    *stream = attempt.stream;
    return attachment;
}

/* The helper's last call is safe wherever a signal handler is, so any thread with room on its stack will do.
 * Best is one that is awake. NULL if there is none. */
static const LsStoppedThread *choose_any_thread(const LsAttachment *attachment, const LsImage *image,
                                                guint n_tries)
{
    const GArray *threads = image->threads;
    const LsStoppedThread *chosen = NULL;
    for (guint i = 0; i < threads->len && (!chosen || chosen->lacks_registers); i++) {
        const LsStoppedThread *thread =
            &g_array_index(threads, LsStoppedThread, (i + n_tries) % threads->len);
        if ((!chosen || !thread->lacks_registers) && ls_thread_has_room(thread, image, &attachment->layout))
            chosen = thread;
    }
    return chosen;
}

/* Returns FALSE if another try may help. */
static gboolean try_to_detach(const LsAttachment *attachment, guint n_tries)
{
    g_autoptr(GArray) threads =
        ls_tracer_stop(attachment->supervisor, attachment->pid, &attachment->layout, LS_WAKE_FEW, NULL);
    if (!threads)
        return TRUE;
    g_autoptr(LsImage) image = ls_live_image_open(attachment->pid, threads, NULL);
    LsLoan loan = {attachment->supervisor, attachment->layout.transfer_finisher};
    const LsStoppedThread *thread = image ? choose_any_thread(attachment, image, n_tries) : NULL;
    /* Another Leakscope may have begun to record it. And the helper leaves when a new filter forbids its
     * calls. */
    if (thread && !ls_find_attached_app(attachment->pid) &&
        ls_count_filters(attachment->pid) <= attachment->n_filters) {
        ls_loan_begin(&loan, thread, attachment->spare_code, attachment->find_errno);
        ls_loan_call(&loan, attachment->stop, 0);
        ls_detours_lift(&loan, image, attachment->table);
    }
    ls_tracer_resume(attachment->supervisor);
    return !image || (thread && loan.error != EINTR);
}

void ls_attachment_free(LsAttachment *attachment)
{
    g_clear_pointer(&attachment->lifeline, ls_lifeline_free);
    for (guint tries = 0; attachment->table && tries < DETACHING_TRIES && !try_to_detach(attachment, tries);
         tries++)
        g_usleep(LEAST_REST_MICROSECONDS);
    g_free(attachment);
}
