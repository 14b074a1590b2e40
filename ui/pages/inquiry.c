#include "pages/inquiry.h"

#include <glib/gi18n.h>

struct LsInquiry {
    LsState *state;
    LsWorker *worker;
    LsAnswerFunc answer;
    gpointer owner;
};

typedef struct {
    LsSession *session;
    gboolean mark;
    guint64 address; /* or 0 */
} Question;

typedef struct {
    GError *error;
    LsChain chain;
} Answer;

static void free_question(gpointer data)
{
    g_object_unref(((Question *)data)->session);
    g_free(data);
}

static void free_answer(gpointer data)
{
    Answer *answer = data;
    g_clear_error(&answer->error);
    g_clear_pointer(&answer->chain.steps, g_array_unref);
    g_free(answer);
}

static gpointer put_question(LsSubject *subject, gpointer input)
{
    const Question *question = input;
    const LsProcessStatus *status = &subject->process->status;
    Answer *answer = g_new0(Answer, 1);
    if (question->mark)
        ls_session_mark(question->session, status->id, &answer->error);
    else if (status->state == LS_PROCESS_RUNNING)
        ls_session_check(question->session, status->id, !question->address, &answer->error);
    if (question->address && !answer->error)
        ls_session_find_holders(question->session, status->id, question->address, &answer->chain,
                                &answer->error);
    return answer;
}

static void take_answer(gpointer owner, LsSubject *subject, gpointer result)
{
    LsInquiry *inquiry = owner;
    Answer *answer = result;
    if (answer->error)
        ls_state_fail(inquiry->state, _("Could not examine the program’s memory"), answer->error);
    inquiry->answer(inquiry->owner, !answer->error, answer->chain.steps ? &answer->chain : NULL);
    free_answer(answer);
}

LsInquiry *ls_inquiry_new(LsState *state, LsAnswerFunc answer, gpointer owner)
{
    static const LsJob job = {put_question, take_answer, free_question, free_answer};
    LsInquiry *inquiry = g_new(LsInquiry, 1);
    *inquiry = (LsInquiry){state, ls_worker_new(state, &job, inquiry), answer, owner};
    return inquiry;
}

void ls_inquiry_free(LsInquiry *inquiry)
{
    ls_worker_free(inquiry->worker);
    g_free(inquiry);
}

gboolean ls_inquiry_is_busy(const LsInquiry *inquiry)
{
    return ls_worker_is_busy(inquiry->worker);
}

static void ask(LsInquiry *inquiry, gboolean mark, guint64 address)
{
    Question *question = g_new(Question, 1);
    *question = (Question){g_object_ref(ls_state_get_session(inquiry->state)), mark, address};
    ls_worker_request(inquiry->worker, question);
}

void ls_inquiry_mark(LsInquiry *inquiry)
{
    ask(inquiry, TRUE, 0);
}

void ls_inquiry_find_holders(LsInquiry *inquiry)
{
    ask(inquiry, FALSE, 0);
}

void ls_inquiry_find_block(LsInquiry *inquiry, guint64 address)
{
    ask(inquiry, FALSE, address);
}
