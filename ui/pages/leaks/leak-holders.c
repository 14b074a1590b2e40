#include "pages/leaks/leak-holders.h"

#include "base/text-safe.h"
#include "config.h"
#include "widgets/chain-view.h"
#include "worker.h"

#include <glib/gi18n.h>

struct _LsLeakHolders {
    GtkBox parent_instance;
    GtkLabel *answer;
    LsChainView *chain;

    LsState *state;
    LsWorker *finder;
};

G_DEFINE_FINAL_TYPE(LsLeakHolders, ls_leak_holders, GTK_TYPE_BOX)

static guint stack_activated;

typedef struct {
    LsSession *session;
    guint64 address;
} Question;

typedef struct {
    LsChain chain;
    GError *error;
} Answer;

static void free_question(gpointer data)
{
    Question *question = data;
    g_object_unref(question->session);
    g_free(question);
}

static void free_answer(gpointer data)
{
    Answer *answer = data;
    g_clear_pointer(&answer->chain.steps, g_array_unref);
    g_clear_error(&answer->error);
    g_free(answer);
}

static gboolean has_root(const LsChain *chain)
{
    return chain->steps->len > 0 && g_array_index(chain->steps, LsHolder, 0).kind != LS_HOLDER_BLOCK;
}

static void show_words(LsLeakHolders *self, const char *text)
{
    gtk_label_set_text(self->answer, text);
    ls_chain_view_clear(self->chain);
}

static void show_chain(LsLeakHolders *self, const LsSubject *subject, const LsChain *chain)
{
    const char *text = _("Only other lost blocks point to it:");
    if (chain->cycle)
        text = _("These blocks point to each other in a ring:");
    else if (has_root(chain))
        text = _("The shortest chain of pointers that leads to it:");
    else if (chain->steps->len <= 1)
        text = NULL;
    if (!text) {
        show_words(
            self,
            _("Nothing points to it any more: the last pointer was overwritten, or went out of scope."));
        return;
    }
    gtk_label_set_text(self->answer, text);
    ls_chain_view_show(self->chain, subject, chain);
}

void ls_leak_holders_show_leak(LsLeakHolders *self, LsSubject *subject, const LsLeak *leak)
{
    const LsChain *chain = ls_check_find_chain(ls_process_last_check(subject->process), leak->stack);
    ls_worker_cancel(self->finder);
    /* A stack's chain is that of most of its blocks, which need not be the lost ones. */
    if (chain && leak->verdict == LS_VERDICT_LOST && !has_root(chain))
        show_chain(self, subject, chain);
    else if (ls_state_get_session(self->state) && leak->blocks->len > 0)
        ls_leak_holders_show_block(self, g_array_index(leak->blocks, LsListedBlock, 0).address);
    else if (chain && leak->verdict != LS_VERDICT_LOST)
        show_chain(self, subject, chain);
    else
        show_words(self, _("This capture does not say what pointed to these blocks."));
}

static gpointer find_holders(LsSubject *subject, gpointer input)
{
    const Question *question = input;
    Answer *answer = g_new0(Answer, 1);
    ls_session_find_holders(question->session, subject->process->status.id, question->address, &answer->chain,
                            &answer->error);
    return answer;
}

static void show_answer(gpointer owner, LsSubject *subject, gpointer result)
{
    Answer *answer = result;
    g_autofree char *problem = answer->error ? ls_text_safe(answer->error->message) : NULL;
    if (problem)
        show_words(owner, problem);
    /* Otherwise a check has overtaken the snapshot, and the next one asks again. */
    else if (ls_subject_knows_chain(subject, &answer->chain))
        show_chain(owner, subject, &answer->chain);
    free_answer(answer);
}

void ls_leak_holders_show_block(LsLeakHolders *self, guint64 address)
{
    Question question = {g_object_ref(ls_state_get_session(self->state)), address};
    show_words(self, _("Looking for pointers…"));
    ls_worker_cancel(self->finder);
    ls_worker_request(self->finder, g_memdup2(&question, sizeof question));
}

void ls_leak_holders_clear(LsLeakHolders *self)
{
    ls_worker_cancel(self->finder);
    show_words(self, "");
}

void ls_leak_holders_set_state(LsLeakHolders *self, LsState *state)
{
    static const LsJob job = {find_holders, show_answer, free_question, free_answer};
    self->state = state;
    self->finder = ls_worker_new(state, &job, self);
}

static void on_stack_activated(LsLeakHolders *self, guint stack)
{
    g_signal_emit(self, stack_activated, 0, stack);
}

static void destroy(GtkWidget *widget)
{
    g_clear_pointer(&LS_LEAK_HOLDERS(widget)->finder, ls_worker_free);
    GTK_WIDGET_CLASS(ls_leak_holders_parent_class)->destroy(widget);
}

static void ls_leak_holders_class_init(LsLeakHoldersClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->destroy = destroy;
    stack_activated = g_signal_new("stack-activated", LS_TYPE_LEAK_HOLDERS, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
    g_type_ensure(LS_TYPE_CHAIN_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class, LS_RESOURCES "/pages/leaks/leak-holders.ui");
    gtk_widget_class_bind_template_child(widget_class, LsLeakHolders, answer);
    gtk_widget_class_bind_template_child(widget_class, LsLeakHolders, chain);
    gtk_widget_class_bind_template_callback(widget_class, on_stack_activated);
}

static void ls_leak_holders_init(LsLeakHolders *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
