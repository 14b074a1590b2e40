#include "pages/check-request.h"

#include <glib/gi18n.h>

struct LsCheckRequest {
    LsState *state;
    LsWorker *worker;
    LsAnswerFunc answer;
    gpointer owner;
};

typedef enum { MARK, CHECK, USE_LAST_CHECK } Kind;

typedef struct {
    LsSession *session;
    Kind kind;
    guint64 address; /* or 0 */
} Input;

typedef struct {
    Kind kind;
    GError *error;
    LsChain chain;
} Answer;

static void free_input(gpointer data)
{
    g_object_unref(((Input *)data)->session);
    g_free(data);
}

static void free_answer(gpointer data)
{
    Answer *answer = data;
    g_clear_error(&answer->error);
    g_clear_pointer(&answer->chain.steps, g_array_unref);
    g_free(answer);
}

static gpointer run(LsAnalysis *analysis, gpointer data)
{
    const Input *input = data;
    const LsProcessStatus *status = &analysis->process->status;
    Answer *answer = g_new0(Answer, 1);
    answer->kind = input->kind;
    if (input->kind == MARK)
        ls_session_mark(input->session, status->id, &answer->error);
    else if (input->kind == CHECK && status->state == LS_PROCESS_RUNNING)
        ls_session_check(input->session, status->id, !input->address, &answer->error);
    if (input->address && !answer->error)
        ls_session_find_holders(input->session, status->id, input->address, &answer->chain, &answer->error);
    return answer;
}

static void take_answer(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    LsCheckRequest *request = owner;
    Answer *answer = result;
    if (answer->error && answer->kind != USE_LAST_CHECK)
        ls_state_fail(request->state, _("Could not examine the program’s memory"), answer->error);
    request->answer(request->owner, answer->error, answer->chain.steps ? &answer->chain : NULL);
    free_answer(answer);
}

LsCheckRequest *ls_check_request_new(LsState *state, LsAnswerFunc answer, gpointer owner)
{
    static const LsJob job = {run, take_answer, free_input, free_answer};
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

static void ask(LsCheckRequest *request, Kind kind, guint64 address)
{
    Input *input = g_new(Input, 1);
    *input = (Input){g_object_ref(ls_state_get_session(request->state)), kind, address};
    ls_worker_request(request->worker, input);
}

void ls_check_request_mark(LsCheckRequest *request)
{
    ask(request, MARK, 0);
}

void ls_check_request_find_holders(LsCheckRequest *request)
{
    ask(request, CHECK, 0);
}

void ls_check_request_find_block(LsCheckRequest *request, guint64 address, gboolean check_first)
{
    ask(request, check_first ? CHECK : USE_LAST_CHECK, address);
}
