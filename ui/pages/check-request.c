#include "pages/check-request.h"

#include <glib/gi18n.h>

struct LsCheckRequest {
    LsState *state;
    LsWorker *worker;
    LsAnswerFunc answer;
    gpointer owner;
};

typedef struct {
    LsSession *session;
    LsAskKind kind;
    guint64 address; /* or 0 */
    GError *error;
    LsChain chain;
} Question;

static void free_question(gpointer data)
{
    Question *question = data;
    g_object_unref(question->session);
    g_clear_error(&question->error);
    g_clear_pointer(&question->chain.steps, g_array_unref);
    g_free(question);
}

static gpointer run(LsAnalysis *analysis, gpointer data)
{
    Question *question = data;
    const LsProcessStatus *status = &analysis->process->status;
    if (question->kind == LS_ASK_MARK)
        ls_session_mark(question->session, status->id, &question->error);
    else if (question->kind == LS_ASK_CHECK && status->state == LS_PROCESS_RUNNING)
        ls_session_check(question->session, status->id, !question->address, &question->error);
    if (question->address && !question->error)
        ls_session_find_holders(question->session, status->id, question->address, &question->chain,
                                &question->error);
    return question;
}

static void take_answer(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    LsCheckRequest *request = owner;
    const Question *question = result;
    if (question->error && question->kind != LS_ASK_LAST_CHECK)
        ls_state_fail(request->state, _("Could not examine the program’s memory"), question->error);
    request->answer(request->owner, question->error, question->chain.steps ? &question->chain : NULL);
}

LsCheckRequest *ls_check_request_new(LsState *state, LsAnswerFunc answer, gpointer owner)
{
    static const LsJob job = {run, take_answer, free_question};
    LsCheckRequest *request = g_new(LsCheckRequest, 1);
    *request = (LsCheckRequest){state, ls_worker_new(state, &job, request), answer, owner};
    return request;
}

void ls_check_request_free(LsCheckRequest *request)
{
    ls_worker_free(request->worker);
    g_free(request);
}

gboolean ls_check_request_is_busy(const LsCheckRequest *request)
{
    return ls_worker_is_busy(request->worker);
}

void ls_check_request_cancel(LsCheckRequest *request)
{
    ls_worker_cancel(request->worker);
}

void ls_check_request_ask(LsCheckRequest *request, LsAskKind kind, guint64 address)
{
    Question question = {g_object_ref(ls_state_get_session(request->state)), kind, address};
    ls_worker_request(request->worker, g_memdup2(&question, sizeof question));
}
