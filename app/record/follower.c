/* The supervisor traces one process at a time, so the followers of a run take turns. The one that has the
 * turn keeps it between two blocks, as each new start would interrupt the process's sleeping threads again.
 */
#include "record/follower.h"

#include "process/proc-files.h"
#include "process/tracer.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define TURN_POLL (G_USEC_PER_SEC / 50)

typedef struct {
    LsInquiry *inquiry; /* NULL if there is none */
    guint position;
    LsExplanation *explanation;
    LsSymbols *symbols;
    guint64 address;
} Outcome;

struct LsFollower {
    LsTraced traced;
    LsRun *run;
    LsReader *reader;
    Outcome unconfirmed;
    LsInquiry *served; /* while it has the turn */
    GPtrArray *held;   /* the LsSlot of each waiter that was taken from a queue, and still waits */

    /* Under the run's `turn_lock`. */
    GQueue offers, tripwires; /* LsWaiter */
    gboolean is_idle, must_yield, is_closed;
};

#define LOCK_UNTIL_RETURN(follower)                                                                          \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(follower)->run->turn_lock)

typedef struct {
    LsVisitHeap visit;
    gpointer data;
    const LsWaiter *waiter;
    LsHints *hints;
    guint64 address;
    gboolean is_resizing, is_ending;
} Query;

static void answer_query(LsRecording *recording, gpointer data)
{
    Query *query = data;
    if (query->visit)
        query->visit(recording->heap, query->data);
    if (query->waiter)
        query->address = ls_stream_find_last_allocation(recording->stream, query->waiter->slot);
    query->is_ending = recording->facts->is_detached ||
                       recording->facts->exit_request.kind != LS_REQUEST_CHECK ||
                       ls_recording_find_problem(recording);
}

static Query ask(LsTraced *traced, LsReaderFunc func, Query query)
{
    ls_reader_call(((LsFollower *)traced)->reader, func, &query);
    return query;
}

static void visit_heap(LsTraced *traced, LsVisitHeap visit, gpointer data)
{
    ask(traced, answer_query, (Query){visit, data});
}

static void copy_hints(LsRecording *recording, gpointer data)
{
    Query *query = data;
    g_autoptr(GArray) resizes = ls_stream_list_resizes(recording->stream);
    query->is_resizing = resizes->len > 0;
    query->hints = ls_stream_make_hints(recording->stream);
}

static LsHints *make_hints(LsTraced *traced, gboolean *is_resizing)
{
    Query query = ask(traced, copy_hints, (Query){0});
    *is_resizing = query.is_resizing;
    return query.hints;
}

static guint64 find_last_allocation(LsTraced *traced, const LsWaiter *waiter)
{
    return ask(traced, answer_query, (Query){.waiter = waiter}).address;
}

static gboolean pop_waiter(LsFollower *follower, GQueue *queue, LsWaiter *waiter)
{
    LOCK_UNTIL_RETURN(follower);
    g_autofree LsWaiter *first = g_queue_pop_head(queue);
    if (first) {
        *waiter = *first;
        g_ptr_array_add(follower->held, first->slot);
    }
    if (first && queue == &follower->offers) {
        follower->is_idle = follower->must_yield = FALSE;
        g_cond_broadcast(&follower->run->turn_changed);
    }
    if (!follower->offers.length && !follower->tripwires.length)
        eventfd_read(follower->traced.wakeup, &(eventfd_t){0});
    return first != NULL;
}

static gboolean take_waiter(LsTraced *traced, LsWaiter *waiter)
{
    return pop_waiter((LsFollower *)traced, &((LsFollower *)traced)->tripwires, waiter);
}

static void answer(LsSlot *slot)
{
    ls_stream_answer(&(LsRequest){.slot = slot}, 0);
}

static void let_go(LsTraced *traced, const LsWaiter *waiter)
{
    if (g_ptr_array_remove_fast(((LsFollower *)traced)->held, waiter->slot))
        answer(waiter->slot);
}

/* However a pursuit has ended, no thread of the program is left waiting. */
static void let_all_go(LsFollower *follower)
{
    while (follower->held->len)
        answer(g_ptr_array_steal_index_fast(follower->held, 0));
}

static gboolean is_ending(LsFollower *follower)
{
    return ask(&follower->traced, answer_query, (Query){0}).is_ending;
}

static gboolean is_over(LsTraced *traced)
{
    LsFollower *follower = (LsFollower *)traced;
    if (is_ending(follower))
        return TRUE;
    LOCK_UNTIL_RETURN(follower);
    return follower->must_yield || follower->is_closed || follower->run->inquiry != follower->served;
}

LsFollower *ls_follower_new(LsRun *run, LsReader *reader, int pid)
{
    static const LsTracedClass class = {visit_heap,  make_hints, find_last_allocation,
                                        take_waiter, let_go,     is_over};
    LsFollower *follower = g_new(LsFollower, 1);
    *follower =
        (LsFollower){{&class, pid, .shared = &ls_stream_get_header(ls_reader_get_stream(reader))->following,
                      -1, run->supervisor},
                     run,
                     reader,
                     .held = g_ptr_array_new()};
    ls_follower_update(follower);
    return follower;
}

void ls_follower_update(LsFollower *follower)
{
    LOCK_UNTIL_RETURN(follower);
    LsRun *run = follower->run;
    if (run->inquiry)
        ls_inquiry_arm(run->inquiry, run->inquiry == run->options->inquiry, follower->traced.shared);
    ls_stream_get_header(ls_reader_get_stream(follower->reader))->inquiry =
        run->inquiry ? run->n_inquiries : 0;
    if (run->follower == follower)
        eventfd_write(follower->traced.wakeup, 1);
}

void ls_follower_close(LsFollower *follower)
{
    LOCK_UNTIL_RETURN(follower);
    follower->is_closed = TRUE;
    if (follower->run->follower == follower)
        eventfd_write(follower->traced.wakeup, 1);
}

gboolean ls_follower_is_tracing(LsFollower *follower)
{
    LOCK_UNTIL_RETURN(follower);
    return follower->run->follower == follower;
}

static void report(Outcome *outcome, LsPursuitResult result)
{
    ls_inquiry_report(outcome->inquiry, outcome->position, result, outcome->explanation, outcome->symbols);
    ls_inquiry_unref(outcome->inquiry);
    ls_explanation_unref(outcome->explanation);
    ls_symbols_unref(outcome->symbols);
    *outcome = (Outcome){0};
}

static void settle_unconfirmed(LsFollower *follower, gboolean is_lost)
{
    LsExplanation *explanation = follower->unconfirmed.explanation;
    if (!explanation)
        return;
    gboolean holds = is_lost && explanation->outcome == LS_EXPLAINED;
    if (!holds)
        ls_explanation_withdraw(explanation, is_lost ? LS_LOST_TRACK : LS_STILL_HELD);
    report(&follower->unconfirmed, holds ? LS_PURSUIT_ANSWERED : LS_PURSUIT_FAILED);
}

static void copy_layout(LsRecording *recording, gpointer layout)
{
    *(LsLayout *)layout = recording->facts->target.layout;
    ((LsLayout *)layout)->linked = ls_stream_get_header(recording->stream)->layout.linked;
}

static void pursue(LsFollower *follower, const LsWaiter *offer)
{
    LsTraced *traced = &follower->traced;
    const LsQuestion *question = ls_inquiry_begin_pursuit(follower->served, offer->state.value);
    if (!question)
        return;
    settle_unconfirmed(follower, FALSE);
    Outcome outcome = {ls_inquiry_ref(follower->served), offer->state.value,
                       ls_explanation_new(question->process_id, question->stack)};
    LsPursuitResult result = ls_pursue(traced, offer, question, outcome.explanation, &outcome.address);
    outcome.symbols = ls_symbols_ref(ls_probe_get_symbols(traced->probe));
    if (result == LS_PURSUIT_UNCONFIRMED)
        follower->unconfirmed = outcome;
    else
        report(&outcome, result);
}

static void refuse(LsFollower *follower, const LsWaiter *offer)
{
    const LsQuestion *question = ls_inquiry_begin_pursuit(follower->served, offer->state.value);
    if (!question)
        return;
    Outcome outcome = {ls_inquiry_ref(follower->served), offer->state.value,
                       ls_explanation_new(question->process_id, question->stack),
                       ls_symbolizer_name_all(follower->run->symbolizer)};
    outcome.explanation->outcome = LS_CANNOT_FOLLOW;
    outcome.explanation->problem = g_strdup(ls_tracer_explain_refusal(EPERM));
    report(&outcome, LS_PURSUIT_FAILED);
    ls_follower_update(follower);
}

static void become_idle(LsFollower *follower)
{
    LOCK_UNTIL_RETURN(follower);
    follower->is_idle = TRUE;
    g_cond_broadcast(&follower->run->turn_changed);
}

/* Returns FALSE if the turn is over. */
static gboolean await_offer(LsFollower *follower, LsWaiter *offer)
{
    LsTraced *traced = &follower->traced;
    let_all_go(follower);
    become_idle(follower);
    ls_follower_update(follower);
    traced->shared->is_busy = FALSE;
    while (traced->stepper && ls_inquiry_get_state(follower->served) != LS_INQUIRY_SETTLED) {
        for (LsWaiter waiter; take_waiter(traced, &waiter);)
            let_go(traced, &waiter);
        if (pop_waiter(follower, &follower->offers, offer))
            return TRUE;
        if (is_over(traced) ||
            ls_stepper_move(traced->stepper, &(LsMove){LS_MOVE_ALL}, -1, traced->wakeup).error)
            break;
    }
    return FALSE;
}

static void end_turn(LsFollower *follower)
{
    LsTraced *traced = &follower->traced;
    g_clear_pointer(&traced->stepper, ls_stepper_free);
    if (!is_ending(follower))
        settle_unconfirmed(follower, FALSE);
    LOCK_UNTIL_RETURN(follower);
    for (LsWaiter *waiter;
         (waiter = g_queue_pop_head(&follower->offers) ?: g_queue_pop_head(&follower->tripwires));
         g_free(waiter))
        answer(waiter->slot);
    let_all_go(follower);
    traced->shared->is_busy = FALSE;
    close(traced->wakeup);
    g_clear_pointer(&follower->served, ls_inquiry_unref);
    follower->run->follower = NULL;
    g_cond_broadcast(&follower->run->turn_changed);
}

static void serve(LsFollower *follower, LsWaiter offer)
{
    LsTraced *traced = &follower->traced;
    ls_reader_call(follower->reader, copy_layout, &traced->layout);
    traced->probe = ls_probe_new(traced->pid, &traced->layout, follower->run->symbolizer,
                                 (const char *const *)follower->run->options->skip);
    g_ptr_array_add(follower->held, offer.slot);
    if (traced->probe) {
        do
            pursue(follower, &offer);
        while (await_offer(follower, &offer));
    } else if (ls_find_live_thread(traced->pid)) {
        refuse(follower, &offer);
    }
    g_clear_pointer(&traced->probe, ls_probe_free);
    end_turn(follower);
}

/* Returns FALSE if another follower is busy with a block, or there is no inquiry any more. */
static gboolean take_turn(LsFollower *follower)
{
    LsRun *run = follower->run;
    while (run->follower && run->follower->is_idle) {
        run->follower->must_yield = TRUE;
        eventfd_write(run->follower->traced.wakeup, 1);
        g_cond_wait(&run->turn_changed, &run->turn_lock);
    }
    if (run->follower || !run->inquiry || follower->is_closed ||
        (follower->traced.wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return FALSE;
    run->follower = follower;
    follower->is_idle = follower->must_yield = FALSE;
    follower->served = ls_inquiry_ref(run->inquiry);
    return TRUE;
}

/* Returns FALSE if the wait is over. */
static gboolean wait_for_turn(LsFollower *follower)
{
    LOCK_UNTIL_RETURN(follower);
    LsRun *run = follower->run;
    if (!run->follower || run->follower->is_idle || follower->is_closed)
        return FALSE;
    g_cond_wait_until(&run->turn_changed, &run->turn_lock, g_get_monotonic_time() + TURN_POLL);
    return TRUE;
}

void ls_follower_take_request(LsFollower *follower, const LsRequest *request)
{
    LsRun *run = follower->run;
    LsWaiter waiter = {request->state, request->thread_pointer, request->slot};
    gboolean is_offer = request->kind == LS_REQUEST_OFFER;
    g_mutex_lock(&run->turn_lock);
    gboolean is_ours = run->follower == follower, has_turn = !is_ours && is_offer && take_turn(follower);
    /* A second offer can be on its way as a turn ends. In the queue, it would wait for the whole pursuit. */
    gboolean is_queued = is_ours && (!is_offer || (follower->is_idle && !follower->offers.length));
    if (is_queued) {
        g_queue_push_tail(is_offer ? &follower->offers : &follower->tripwires,
                          g_memdup2(&waiter, sizeof waiter));
        eventfd_write(follower->traced.wakeup, 1);
    }
    g_mutex_unlock(&run->turn_lock);
    if (has_turn)
        serve(follower, waiter);
    if (has_turn || is_queued)
        return;
    answer(waiter.slot);
    if (is_ours || !is_offer)
        return;
    while (wait_for_turn(follower) && !is_ending(follower))
        continue;
    follower->traced.shared->is_busy = FALSE;
}

static void note_losses(LsInquiry *inquiry, GHashTable *numbers, const LsCheck *check)
{
    guint32 has_lost = 0; /* a bit for each question */
    for (guint i = 0; i < check->leaks->len; i++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        for (guint j = 0; leak->verdict <= LS_VERDICT_POSSIBLE && j < leak->blocks->len; j++) {
            const LsNumberedBlock *block = g_hash_table_lookup(
                numbers, GSIZE_TO_POINTER(g_array_index(leak->blocks, LsListedBlock, j).address));
            if (!block || block->stack != leak->stack ||
                (leak->verdict != LS_VERDICT_LOST && has_lost >> block->wanted & 1))
                continue;
            has_lost |= (leak->verdict == LS_VERDICT_LOST) << block->wanted;
            ls_inquiry_note_loss(inquiry, block->wanted, block->number);
        }
    }
}

static gboolean is_listed(const GArray *unreached, guint64 address)
{
    for (guint i = 0; unreached && i < unreached->len; i++) {
        if (g_array_index(unreached, LsUnreachedBlock, i).address == address)
            return TRUE;
    }
    return FALSE;
}

void ls_follower_finish(LsFollower *follower, const LsCheck *check, const GArray *lost)
{
    gboolean is_sure = check && check->complete && ls_trigger_is_final(check->trigger);
    if (follower->unconfirmed.explanation)
        settle_unconfirmed(follower, is_sure && is_listed(lost, follower->unconfirmed.address));
    GHashTable *numbers = ls_stream_get_facts(ls_reader_get_stream(follower->reader))->numbers;
    if (check && numbers && follower->run->options->inquiry)
        note_losses(follower->run->options->inquiry, numbers, check);
    g_ptr_array_unref(follower->held);
    g_free(follower);
}
