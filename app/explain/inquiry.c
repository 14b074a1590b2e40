#include "explain/inquiry.h"

#include "analysis/subjects.h"
#include "base/shared.h"
#include "snapshot/explained.h"

/* Blocks that are followed in vain, in one run. */
enum { MOST_BLIND_TRIES = 24, MOST_AIMED_TRIES = 2000, MOST_FAILURES = 32 };
enum { SKIP_RARITY = 4 };

#define NO_NUMBER G_MAXUINT64

/* In a run that goes on, how long the other leaks are awaited once one has been explained. They may have
 * happened only at its start. */
#define AFTERWAIT (5L * G_USEC_PER_SEC)

typedef struct {
    LsQuestion question;
    guint64 fingerprint;
    gboolean is_settled;
    LsExplanation *explanation; /* the best so far */
    LsSymbols *symbols;
    guint n_aimed_runs;
    guint64 aim; /* the number of an allocation that an earlier run has lost, or NO_NUMBER */

    /* Of the present run. */
    guint n_tries, n_failures;
    guint64 lost_number;
} Entry;

struct LsInquiry {
    GMutex lock;
    LsSnapshot *snapshot;
    Entry entries[LS_MOST_QUESTIONS];
    guint n_entries;
    gboolean is_repeatable, is_following;
    gint64 last_report;
    gboolean has_progressed; /* in the present run */
};

#define LOCK_UNTIL_RETURN(inquiry)                                                                           \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(inquiry)->lock)

LsInquiry *ls_inquiry_new(LsSnapshot *snapshot)
{
    LsInquiry *inquiry = g_atomic_rc_box_new0(LsInquiry);
    inquiry->snapshot = ls_snapshot_ref(snapshot);
    return inquiry;
}

static void clear_inquiry(gpointer data)
{
    LsInquiry *inquiry = data;
    for (guint i = 0; i < inquiry->n_entries; i++) {
        ls_explanation_unref(inquiry->entries[i].explanation);
        ls_symbols_unref(inquiry->entries[i].symbols);
    }
    ls_snapshot_unref(inquiry->snapshot);
}

LS_DEFINE_REF_AND_UNREF(LsInquiry, ls_inquiry, clear_inquiry)

static guint64 take_fingerprint(const LsSymbols *symbols, const GArray *stacks, LsStackId stack)
{
    if (stack < LS_FIRST_STACK)
        return 0;
    const LsStackNode *node = &g_array_index(stacks, LsStackNode, stack);
    return ls_fingerprint_add(take_fingerprint(symbols, stacks, node->parent),
                              ls_symbols_location(symbols, node->location)->offset + 1);
}

static LsQuestion pose(const LsProcess *process, LsStackId stack)
{
    LsQuestion question = {process->status.id, stack, .is_growth = TRUE};
    const LsObjectType *type = NULL;
    const LsCheck *check = ls_process_last_check(process);
    for (guint i = 0; check && i < check->leaks->len && !type; i++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        if (leak->stack == stack) {
            question = (LsQuestion){process->status.id, stack, .holds_blocks = leak->indirect.blocks > 0};
            type = &leak->type;
        }
    }
    for (guint i = 0; i < process->growth->len && !type; i++) {
        const LsGrowth *growth = &g_array_index(process->growth, LsGrowth, i);
        type = growth->stack == stack ? &growth->type : NULL;
    }
    question.count_offset = type ? type->count_offset : 0;
    question.count_width = type ? type->count_width : 0;
    return question;
}

void ls_inquiry_ask(LsInquiry *inquiry, guint32 process_id, LsStackId stack)
{
    LOCK_UNTIL_RETURN(inquiry);
    const LsProcess *process = ls_snapshot_find_process(inquiry->snapshot, process_id);
    g_return_if_fail(process && inquiry->n_entries < LS_MOST_QUESTIONS);
    inquiry->entries[inquiry->n_entries++] = (Entry){
        pose(process, stack),
        take_fingerprint(inquiry->snapshot->symbols, process->stacks, stack),
        .explanation = ls_explanation_new(process_id, stack),
        .symbols = ls_symbols_ref(inquiry->snapshot->symbols),
        .aim = NO_NUMBER,
        .lost_number = NO_NUMBER,
    };
}

LsInquiry *ls_inquiry_new_about(LsSnapshot *snapshot, const GArray *subjects)
{
    LsInquiry *inquiry = ls_inquiry_new(snapshot);
    for (guint i = 0; i < subjects->len; i++) {
        const LsSubject *subject = &g_array_index(subjects, LsSubject, i);
        ls_inquiry_ask(inquiry, subject->process->status.id, subject->stack);
    }
    return inquiry;
}

LsInquiryState ls_inquiry_get_state(LsInquiry *inquiry)
{
    LOCK_UNTIL_RETURN(inquiry);
    gboolean has_waited = !inquiry->is_repeatable && inquiry->has_progressed && !inquiry->is_following &&
                          g_get_monotonic_time() > inquiry->last_report + AFTERWAIT;
    for (guint i = 0; i < inquiry->n_entries && !has_waited; i++) {
        if (!inquiry->entries[i].is_settled)
            return inquiry->is_following ? LS_INQUIRY_FOLLOWING : LS_INQUIRY_WAITING;
    }
    return LS_INQUIRY_SETTLED;
}

gboolean ls_inquiry_needs_run(LsInquiry *inquiry)
{
    return ls_inquiry_get_state(inquiry) != LS_INQUIRY_SETTLED;
}

/* One block is followed at a time, so a question may have had no turn. */
static gboolean deserves_run(const LsInquiry *inquiry, const Entry *entry)
{
    if (entry->lost_number == NO_NUMBER)
        return entry->question.is_growth && !entry->n_tries && inquiry->has_progressed;
    return entry->aim == NO_NUMBER || inquiry->has_progressed ||
           (entry->explanation->outcome == LS_LOST_TRACK && entry->n_aimed_runs < 2);
}

void ls_inquiry_end_run(LsInquiry *inquiry)
{
    LOCK_UNTIL_RETURN(inquiry);
    for (Entry *entry = inquiry->entries; entry < inquiry->entries + inquiry->n_entries; entry++) {
        LsExplanationOutcome outcome = entry->explanation->outcome;
        entry->n_aimed_runs += entry->aim != NO_NUMBER;
        gboolean is_last = !entry->is_settled && !deserves_run(inquiry, entry);
        if (is_last && entry->lost_number != NO_NUMBER &&
            (outcome == LS_NOT_REPEATED || outcome == LS_STILL_HELD)) {
            ls_explanation_unref(entry->explanation);
            entry->explanation = ls_explanation_new(entry->question.process_id, entry->question.stack);
            entry->explanation->outcome = LS_LOST_TRACK;
        }
        entry->is_settled |= is_last;
        entry->aim = entry->lost_number;
        entry->lost_number = NO_NUMBER;
        entry->n_tries = entry->n_failures = 0;
    }
    inquiry->has_progressed = FALSE;
}

LsSnapshot *ls_inquiry_answer(LsInquiry *inquiry, const LsSnapshot *snapshot)
{
    LOCK_UNTIL_RETURN(inquiry);
    LsSnapshot *answered = ls_snapshot_copy(snapshot);
    for (const Entry *entry = inquiry->entries; entry < inquiry->entries + inquiry->n_entries; entry++) {
        const LsExplanation *known =
            ls_snapshot_find_explanation(answered, entry->question.process_id, entry->question.stack);
        if (known && known->outcome == LS_EXPLAINED && entry->explanation->outcome != LS_EXPLAINED)
            continue;
        g_autoptr(LsSnapshot) before = answered;
        answered = ls_snapshot_with_explanation(before, entry->symbols, entry->explanation);
    }
    return answered;
}

static gboolean wants_block(const LsInquiry *inquiry, const Entry *entry)
{
    return !entry->is_settled && entry->n_failures < MOST_FAILURES &&
           (!inquiry->is_repeatable ||
            entry->n_tries < (entry->aim == NO_NUMBER ? MOST_BLIND_TRIES : MOST_AIMED_TRIES));
}

/* A block that is freed only after the next one is made would have every second one followed, and a leak
 * with an even period missed for ever. So now and then one is left out. */
static guint64 choose_offer(const Entry *entry, guint64 next_number)
{
    guint64 first = entry->aim == NO_NUMBER ? 0 : entry->aim;
    return entry->n_tries && first <= next_number ? next_number + (g_random_int_range(0, SKIP_RARITY) == 0)
                                                  : first;
}

void ls_inquiry_arm(LsInquiry *inquiry, gboolean is_repeatable, LsFollowing *following)
{
    LOCK_UNTIL_RETURN(inquiry);
    inquiry->is_repeatable = is_repeatable;
    for (guint i = 0; i < LS_MOST_WANTED; i++) {
        const Entry *entry =
            i < inquiry->n_entries && !inquiry->entries[i].is_settled ? &inquiry->entries[i] : NULL;
        following->wanted[i].first_offered = entry && wants_block(inquiry, entry)
                                                 ? choose_offer(entry, following->wanted[i].next_number)
                                                 : NO_NUMBER;
        following->wanted[i].fingerprint = entry ? entry->fingerprint : 0;
    }
}

const LsQuestion *ls_inquiry_begin_pursuit(LsInquiry *inquiry, guint64 position)
{
    LOCK_UNTIL_RETURN(inquiry);
    if (position >= inquiry->n_entries || !wants_block(inquiry, &inquiry->entries[position]))
        return NULL;
    inquiry->is_following = TRUE;
    Entry *entry = &inquiry->entries[position];
    entry->n_tries++;
    entry->question.follows_holder =
        entry->explanation->outcome == LS_LOST_TRACK && !entry->question.follows_holder;
    return &entry->question;
}

void ls_inquiry_report(LsInquiry *inquiry, guint position, LsPursuitResult result, LsExplanation *explanation,
                       LsSymbols *symbols)
{
    LOCK_UNTIL_RETURN(inquiry);
    Entry *entry = &inquiry->entries[position];
    inquiry->is_following = FALSE;
    inquiry->last_report = g_get_monotonic_time();
    if (result == LS_PURSUIT_FREED || entry->is_settled)
        return;
    ls_explanation_unref(entry->explanation);
    ls_symbols_unref(entry->symbols);
    entry->explanation = ls_explanation_ref(explanation);
    entry->symbols = ls_symbols_ref(symbols);
    entry->n_failures += explanation->outcome == LS_OUT_OF_TIME ? MOST_FAILURES / 2 : 1;
    entry->is_settled = result == LS_PURSUIT_ANSWERED || explanation->outcome == LS_CANNOT_FOLLOW ||
                        (!inquiry->is_repeatable && entry->n_failures >= MOST_FAILURES);
    inquiry->has_progressed |= entry->is_settled;
}

void ls_inquiry_note_loss(LsInquiry *inquiry, guint position, guint64 number)
{
    LOCK_UNTIL_RETURN(inquiry);
    if (position < inquiry->n_entries)
        inquiry->entries[position].lost_number = MIN(inquiry->entries[position].lost_number, number);
}
