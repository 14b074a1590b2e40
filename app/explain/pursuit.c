#include "explain/pursuit.h"

#include "explain/copies.h"
#include "explain/history.h"
#include "explain/moves.h"
#include "explain/neighbours.h"
#include "explain/references.h"
#include "explain/walk.h"
#include "explain/word-names.h"
#include "process/tracer.h"
#include "snapshot/snapshot.h"

#include <errno.h>
#include <glib/gi18n.h>

#define FIRST_PATIENCE (G_USEC_PER_SEC / 2)
#define QUIET_COUNT (G_USEC_PER_SEC * 2L) /* after which a growing object's references count as kept */

enum { NEAR_STACK = 16 * 1024, MOST_CLIMBS = 8 };

typedef struct {
    LsPursuit *pursuit;
    guint64 address;
    gboolean exists;
} Lookup;

static void find_block(const LsHeap *heap, gpointer data)
{
    Lookup *lookup = data;
    LsPursuit *pursuit = lookup->pursuit;
    const LsBlock *block = ls_heap_find(heap, lookup->address);
    lookup->exists = block != NULL;
    if (block) {
        pursuit->block = (LsRange){lookup->address, lookup->address + block->size};
        pursuit->stack = ls_heap_bucket(heap, block->bucket)->stack;
        pursuit->birth = block->birth;
    }
}

static gboolean take_block(LsPursuit *pursuit, guint64 address)
{
    Lookup lookup = {pursuit, address};
    pursuit->traced->class->visit_heap(pursuit->traced, find_block, &lookup);
    return lookup.exists;
}

/* The user's own code makes the objects that it counts by itself. Returns FALSE if the block is too small. */
static gboolean watch_known_count(LsPursuit *pursuit)
{
    const LsQuestion *question = pursuit->question;
    if (!question->count_width ||
        question->count_offset + question->count_width > pursuit->block.end - pursuit->block.start)
        return !question->count_width;
    LsStackId made = ls_history_import_stack(pursuit, pursuit->stack);
    ls_pursuit_watch_count(pursuit, question->count_offset, question->count_width, made);
    const LsBlame *blame = ls_probe_get_blame(pursuit->probe);
    g_autoptr(GPtrArray) frames =
        ls_stack_frames(ls_probe_get_symbols(pursuit->probe), pursuit->stacks.nodes, made);
    LsFrameRole role = LS_FRAME_WRAPPER;
    for (guint i = 0; i < frames->len && role == LS_FRAME_WRAPPER; i++)
        role = ls_blame_role(blame, g_ptr_array_index(frames, i));
    pursuit->follows_count_alone = role != LS_FRAME_OWN;
    return TRUE;
}

/* Runs the waiter to the end of its allocation, and goes on with the block that it got. */
static gboolean take_allocation(LsPursuit *pursuit, const LsWaiter *waiter, LsFinding *finding)
{
    LsTraced *traced = pursuit->traced;
    const guint64 old = pursuit->block.start, old_count = pursuit->count_address;
    guint64 before = traced->class->find_last_allocation(traced, waiter);
    pursuit->block = (LsRange){0};
    pursuit->count_address = 0;
    if (!ls_pursuit_leave_hook(pursuit, waiter))
        return FALSE;
    guint64 result = pursuit->stop.registers[LS_RESULT_REGISTER],
            address = traced->class->find_last_allocation(traced, waiter);
    /* A resize that fails leaves the old block. */
    if (!take_block(pursuit, address == before && address != result ? old : address))
        return FALSE;
    for (int i = 0; i < LS_MOST_HANDLES; i++)
        pursuit->handles[i] += pursuit->handles[i] ? pursuit->block.start - old : 0;
    pursuit->count_address = old_count ? old_count + pursuit->block.start - old : 0;
    if (!old && !watch_known_count(pursuit))
        return FALSE;
    if (pursuit->follows_count_alone)
        return TRUE;
    if (!ls_take_result(pursuit, TRUE, finding) || old == pursuit->block.start)
        ls_search(pursuit, finding);
    return TRUE;
}

/* A caller that did not pass the pointer down to the code that lost it had only looked the block up. */
static void list_onlookers(LsPursuit *pursuit, const GArray *frames, const LsStep *loss)
{
    const char *function = ls_step_find_function(pursuit, loss);
    for (guint i = 0; i < frames->len; i++) {
        const LsUnwoundFrame *frame = ls_frame_at(frames, i);
        LsCopy copy = frame->end ? ls_find_copy(pursuit, frame, i == 0) : (LsCopy){0};
        if (!copy.variable.name)
            continue;
        if (copy.variable.is_parameter || !copy.slot ||
            g_strcmp0(ls_probe_name_frame(pursuit->probe, frame->pc, copy.variable.inline_depth)->function,
                      function) == 0)
            return;
        ls_add_borrowers(pursuit, frame, i == 0);
    }
}

static void note_holder(LsPursuit *pursuit, const LsFinding *finding)
{
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    /* A holder with a reference of its own takes nothing from the variables. */
    gboolean takes_over = finding->kind == LS_FOUND_LASTING && finding->is_new && pursuit->count <= 1;
    for (guint i = 0; takes_over && i < frames->len; i++)
        ls_add_borrowers(pursuit, ls_frame_at(frames, i), i == 0);
    if (finding->kind == LS_FOUND_CURSOR || finding->words[0].is_thread_argument)
        return;
    LsStep step = ls_step_copy(&finding->words[0].name);
    if (finding->is_new)
        ls_step_blame(pursuit, &step, frames);
    ls_history_add_holder(pursuit, step);
}

static void note_loss(LsPursuit *pursuit, const LsFinding *finding, LsStepKind kind)
{
    const LsWord *word = &pursuit->words[pursuit->fired_word];
    const LsStep *drop = ls_explanation_drop(pursuit->explanation);
    guint64 sp = pursuit->stop.registers[LS_DWARF_SP];
    /* The word is a slot of some frame on a fiber's stack, which has ended unseen. */
    pursuit->is_outrun |=
        word->name.keeper != LS_KEPT_IN_GLOBAL && word->address - (sp - NEAR_STACK) < 2L * NEAR_STACK;
    gboolean is_dropped = drop && !ls_step_is_tentative(drop);
    if (is_dropped && finding->kind == LS_FOUND_CURSOR && !finding->words[0].is_stale)
        return;
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    LsStep step = ls_step_copy(&word->name);
    step.kind = kind;
    /* A block that was moved is found again before anything points to it. */
    const GArray *history = pursuit->explanation->history;
    const LsStep *last = history->len ? &g_array_index(history, LsStep, history->len - 1) : NULL;
    if (!step.holder && pursuit->fired_word == 0 && last && last->kind == LS_STEP_HELD &&
        last->keeper == LS_KEPT_IN_BLOCK && word->is_handle) {
        step.holder = g_strdup(last->holder);
        step.owner = g_strdup(last->owner);
    }
    ls_name_word(pursuit, frames, word, 1, &step);
    ls_step_blame(pursuit, &step, frames);
    if (ls_neighbours_end_leftover(pursuit, &finding->words[0], &step) && is_dropped) {
        ls_step_clear(&step);
        return;
    }
    list_onlookers(pursuit, frames, &step);
    ls_history_add_drop(pursuit, step);
}

/* Sets `may_stay` if what happened leaves the block with the same holder as a rule. */
static LsTurn take_event(LsPursuit *pursuit, const LsFinding *finding, LsHalt halt, gboolean *may_stay)
{
    const LsWord word = pursuit->words[pursuit->fired_word];
    *may_stay = pursuit->fired_word == 1;
    pursuit->n_entry_changes += *may_stay;
    if (halt == LS_HALT_HOLDER_RELEASED) {
        *may_stay |= pursuit->waiter.state.value & 1;
        note_loss(pursuit, finding, LS_STEP_HOLDER_FREED);
        memset(pursuit->words, 0, sizeof pursuit->words);
        pursuit->is_outrun |= !ls_pursuit_leave_hook(pursuit, &pursuit->waiter);
    } else if (word.is_thread_argument) {
        pursuit->spent_word = word.address;
    } else if (ls_points_into(word.target, ls_probe_read_word(pursuit->probe, word.address))) {
        /* It has turned out to be a cursor, so the variables were the owners after all. */
        g_array_set_size(pursuit->borrowers, 0);
    } else {
        note_loss(pursuit, finding, LS_STEP_OVERWRITTEN);
    }
    return LS_TURN_TO_SEARCH;
}

/* Lets the program run at full speed for as long as a word holds the block. */
static LsTurn rest(LsPursuit *pursuit, LsFinding *finding, gboolean *may_stay)
{
    if (*may_stay && finding->kind != LS_FOUND_CURSOR)
        ls_history_undo_drop(pursuit);
    else
        note_holder(pursuit, finding);
    memcpy(pursuit->words, finding->words, sizeof pursuit->words);
    LsHalt halt;
    while ((halt = ls_pursuit_move(pursuit, &(LsPlan){LS_MOVE_ALL})) == LS_HALT_GAP)
        continue;
    LsTurn turn = halt == LS_HALT_RELEASED ? LS_TURN_RELEASED : LS_TURN_OVER;
    if (halt == LS_HALT_WORD_CHANGED || halt == LS_HALT_HOLDER_RELEASED)
        turn = take_event(pursuit, finding, halt, may_stay);
    memset(pursuit->words, 0, sizeof pursuit->words);
    if (halt != LS_HALT_OVERDUE)
        return turn;
    if (pursuit->question->is_growth && pursuit->patience > QUIET_COUNT)
        return LS_TURN_OVER;
    guint64 address = finding->words[0].address;
    ls_search(pursuit, finding);
    *may_stay = finding->words[0].address == address;
    return finding->has_later_loss && finding->kind != LS_FOUND_NOTHING ? LS_TURN_OVERTAKEN
                                                                        : LS_TURN_TO_FINDING;
}

/* Goes on with the block that holds this one, as the two may be about to be lost together. */
static void climb(LsPursuit *pursuit, LsFinding *finding)
{
    LsStackId stack = pursuit->stack;
    if (finding->kind == LS_FOUND_LASTING)
        note_holder(pursuit, finding);
    pursuit->origin = pursuit->origin ?: pursuit->block.start;
    pursuit->is_outrun |= !take_block(pursuit, finding->carrier) || ++pursuit->n_climbs > MOST_CLIMBS;
    pursuit->stack = stack;
    memset(pursuit->handles, 0, sizeof pursuit->handles);
    const LsStep *drop = ls_explanation_drop(pursuit->explanation);
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    if (drop && drop->kind != LS_STEP_OUT_OF_SCOPE)
        list_onlookers(pursuit, frames, drop);
    if (pursuit->is_outrun)
        ls_finding_clear(finding);
    else
        ls_search(pursuit, finding);
}

/* While its count was 0, nothing owned the block. So any word that has the pointer now is a leftover. */
static void start_afresh(LsPursuit *pursuit, LsFinding *finding)
{
    g_array_set_size(pursuit->explanation->history, 0);
    pursuit->explanation->drop = LS_NO_STEP;
    g_array_set_size(pursuit->borrowers, 0);
    g_array_set_size(pursuit->stale_words, 0);
    ls_search(pursuit, finding);
    pursuit->is_reborn = FALSE;
}

/* A copy of the holder has turned out to be the owner, so whatever else has the pointer is a leftover. */
static void go_on_with_copy(LsPursuit *pursuit, LsFinding *finding)
{
    pursuit->is_outrun |= !ls_pursuit_leave_hook(pursuit, &pursuit->waiter);
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    for (guint i = 0; i < frames->len; i++)
        ls_add_borrowers(pursuit, ls_frame_at(frames, i), FALSE);
    ls_note_read(pursuit, pursuit->move.to);
    ls_revive_word(pursuit, pursuit->move.to);
    ls_search(pursuit, finding);
    pursuit->move.is_new = FALSE;
}

/* Returns LS_TURN_TO_FINDING once nothing that can be followed holds the block. */
static LsTurn follow_pointer(LsPursuit *pursuit, LsFinding *finding)
{
    LsTurn turn = LS_TURN_TO_FINDING;
    for (gboolean may_stay = FALSE; turn == LS_TURN_TO_FINDING && finding->kind > LS_FOUND_UNSURE;) {
        if (pursuit->question->follows_holder && finding->carrier) {
            climb(pursuit, finding);
            continue;
        }
        may_stay &= !ls_finding_is_frame(finding);
        turn = ls_finding_is_frame(finding) ? ls_walk(pursuit, finding) : rest(pursuit, finding, &may_stay);
        if (turn == LS_TURN_RELEASED && pursuit->waiter.state.value & 1) {
            LsWaiter resizer = pursuit->waiter;
            pursuit->waiter.slot = NULL;
            turn = take_allocation(pursuit, &resizer, finding) ? LS_TURN_TO_FINDING : LS_TURN_RELEASED;
            may_stay = FALSE;
        }
        if (pursuit->is_reborn || pursuit->move.is_new) {
            (pursuit->is_reborn ? start_afresh : go_on_with_copy)(pursuit, finding);
            turn = LS_TURN_TO_FINDING;
            may_stay = FALSE;
        }
        if (pursuit->is_outrun || pursuit->is_out_of_time)
            return LS_TURN_OVER;
        if (turn == LS_TURN_TO_SEARCH) {
            ls_search(pursuit, finding);
            turn = LS_TURN_TO_FINDING;
        }
    }
    return turn;
}

/* Runs the plan while only the count is watched. Returns FALSE, with the turn, if the pursuit ends before the
 * plan's breakpoint is reached or its thread ends. */
static gboolean run_counting(LsPursuit *pursuit, const LsPlan *plan, LsFinding *finding, LsTurn *turn)
{
    for (;;) {
        guint n_changes = pursuit->changes->len;
        LsHalt halt = ls_pursuit_move(pursuit, plan);
        if (plan->tid && (halt == LS_HALT_ARRIVED || halt == LS_HALT_THREAD_ENDED))
            return TRUE;
        *turn = halt == LS_HALT_RELEASED ? LS_TURN_RELEASED : LS_TURN_OVER;
        if (halt != LS_HALT_OVERDUE && halt != LS_HALT_GAP)
            return FALSE;
        if (pursuit->question->is_growth && pursuit->patience > QUIET_COUNT &&
            n_changes == pursuit->changes->len) {
            *turn = n_changes ? LS_TURN_OVER : LS_TURN_OVERTAKEN;
            return FALSE;
        }
        ls_search(pursuit, finding);
        *turn = finding->kind == LS_FOUND_NOTHING ? LS_TURN_TO_FINDING : LS_TURN_OVERTAKEN;
        if (finding->kind == LS_FOUND_NOTHING || finding->has_later_loss)
            return FALSE;
    }
}

/* The first reference is for the caller to release, if one of the user's functions returns the new object.
 * The result is that of run_counting(). */
static gboolean find_receiver(LsPursuit *pursuit, LsFinding *finding, LsTurn *turn)
{
    LsProbe *probe = pursuit->probe;
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    int tid = pursuit->stop.tid;
    guint depth = 0;
    while (depth < frames->len && !ls_probe_is_own(probe, ls_frame_at(frames, depth)->pc, 0))
        depth++;
    for (; depth + 1 < frames->len; depth++) {
        const LsUnwoundFrame *frame = ls_frame_at(frames, depth), *caller = frame + 1;
        if (!ls_probe_is_own(probe, caller->pc, 0) ||
            !ls_probe_find_result(probe, frame->pc, 0).may_be_pointer)
            break;
        do {
            if (!run_counting(pursuit, &(LsPlan){LS_MOVE_ALL, tid, {caller->pc + 1}}, finding, turn))
                return FALSE;
        } while (pursuit->stop.tid == tid && pursuit->stop.registers[LS_DWARF_SP] < frame->end);
        if (pursuit->stop.tid != tid ||
            !ls_points_into(pursuit->block, pursuit->stop.registers[LS_RESULT_REGISTER]))
            break;
        pursuit->receiver = ls_probe_locate(probe, caller->pc);
    }
    return TRUE;
}

/* The last pointer to a library's counted object goes at an innocent line, so only the count is watched. */
static LsTurn follow_count(LsPursuit *pursuit, LsFinding *finding)
{
    LsTurn turn = LS_TURN_OVER;
    if (find_receiver(pursuit, finding, &turn))
        run_counting(pursuit, &(LsPlan){LS_MOVE_ALL}, finding, &turn);
    return turn;
}

/* A function that exists to free the block is where its life ended, whatever dangling copies outlived that.
 * Returns FALSE if none has run.
 */
static gboolean blame_destructor(LsPursuit *pursuit)
{
    LsExplanation *explanation = pursuit->explanation;
    const LsStep *drop = ls_explanation_drop(explanation);
    LsStep step = pursuit->destructor;
    if (!drop || !step.stack || pursuit->count_address)
        return FALSE;
    const char *function = ls_step_find_function(pursuit, &step);
    if (g_strcmp0(function, ls_step_find_function(pursuit, drop)) == 0)
        return TRUE;
    step.kind = LS_STEP_OUT_OF_SCOPE;
    step.leaving = LS_LEFT_DESTRUCTOR;
    step.precision = LS_IN_FUNCTION;
    g_array_insert_val(explanation->history, explanation->drop, step);
    pursuit->destructor = (LsStep){0};
    return TRUE;
}

static LsPursuitResult fail(LsExplanation *explanation, LsExplanationOutcome outcome)
{
    ls_explanation_withdraw(explanation, outcome);
    return LS_PURSUIT_FAILED;
}

static LsPursuitResult conclude(LsPursuit *pursuit, LsTurn turn, const LsFinding *finding)
{
    LsExplanation *explanation = pursuit->explanation;
    int error = pursuit->error;
    if (error && error != ESRCH && error != EINTR && error != EAGAIN) {
        explanation->problem =
            g_strdup(error == ENOTSUP ? _("This machine has no hardware watchpoints to spare. Some virtual "
                                          "machines and sandboxes lack them.")
                                      : ls_tracer_explain_refusal(error));
        return fail(explanation, LS_CANNOT_FOLLOW);
    }
    if (turn == LS_TURN_RELEASED || turn == LS_TURN_OVERTAKEN)
        return LS_PURSUIT_FREED;
    if (pursuit->is_out_of_time || pursuit->is_outrun ||
        (turn == LS_TURN_TO_FINDING && finding->kind == LS_FOUND_UNSURE))
        return fail(explanation, pursuit->is_out_of_time ? LS_OUT_OF_TIME : LS_LOST_TRACK);
    if (pursuit->origin && !(turn == LS_TURN_TO_FINDING && finding->owns_origin))
        return fail(explanation, LS_LOST_TRACK);
    if (!blame_destructor(pursuit))
        ls_neighbours_blame_destructor(pursuit);
    ls_references_match(pursuit->changes, pursuit->probe, pursuit->receiver, explanation);
    /* Of an object of the user's own that was never shared, the allocation says as much as the count. */
    gboolean has_answer =
        explanation->drop != LS_NO_STEP ||
        (explanation->references->len && (pursuit->follows_count_alone || pursuit->question->is_growth ||
                                          explanation->n_balanced || explanation->count > 1));
    explanation->outcome = has_answer ? LS_EXPLAINED : LS_STILL_HELD;
    if (turn == LS_TURN_TO_FINDING)
        return has_answer ? LS_PURSUIT_ANSWERED : fail(explanation, LS_LOST_TRACK);
    if (pursuit->question->is_growth && explanation->drop == LS_NO_STEP &&
        (has_answer || explanation->history->len))
        return LS_PURSUIT_ANSWERED;
    return LS_PURSUIT_UNCONFIRMED;
}

static void clear_pursuit(LsPursuit *pursuit)
{
    for (int i = 0; i < LS_N_TRIPWIRES; i++)
        pursuit->traced->shared->tripwires[i] = 0;
    ls_stack_tree_clear(&pursuit->stacks);
    ls_step_clear(&pursuit->destructor);
    g_array_unref(pursuit->borrowers);
    g_array_unref(pursuit->stale_words);
    g_array_unref(pursuit->freed_members);
    g_array_unref(pursuit->changes);
    g_hash_table_unref(pursuit->signs);
    g_hash_table_unref(pursuit->plain_calls);
}

LsPursuitResult ls_pursue(LsTraced *traced, const LsWaiter *offer, const LsQuestion *question,
                          LsExplanation *explanation, guint64 *address)
{
    gint64 now = g_get_monotonic_time();
    LsPursuit pursuit = {
        traced,
        traced->probe,
        question,
        explanation,
        .borrowers = g_array_new(FALSE, FALSE, sizeof(LsBorrower)),
        .freed_members = g_array_new(FALSE, FALSE, sizeof(guint64)),
        .changes = g_array_new(FALSE, FALSE, sizeof(LsCountChange)),
        .plain_calls = g_hash_table_new(NULL, NULL),
        .stale_words = g_array_new(FALSE, FALSE, sizeof(guint64)),
        .signs = g_hash_table_new(NULL, NULL),
        .receiver = LS_NO_RECEIVER,
        .start = now,
        .patience = FIRST_PATIENCE,
        .due = now + FIRST_PATIENCE,
    };
    ls_stack_tree_init(&pursuit.stacks);
    g_array_unref(explanation->stacks);
    explanation->stacks = g_array_ref(pursuit.stacks.nodes);

    LsFinding finding = {0};
    LsTurn turn = LS_TURN_OVERTAKEN;
    if (!traced->stepper)
        traced->stepper = ls_stepper_new(traced->supervisor, traced->pid, &traced->layout, &pursuit.error);
    if (take_allocation(&pursuit, offer, &finding)) {
        LsStackId stack = pursuit.stack;
        turn = pursuit.follows_count_alone ? follow_count(&pursuit, &finding)
                                           : follow_pointer(&pursuit, &finding);
        if (turn == LS_TURN_RELEASED && pursuit.waiter.slot)
            traced->class->let_go(traced, &pursuit.waiter);
        /* A block that was resized elsewhere is another leak's. */
        turn = pursuit.stack == stack ? turn : LS_TURN_OVERTAKEN;
    }
    LsPursuitResult result = conclude(&pursuit, turn, &finding);
    *address = pursuit.block.start;
    ls_finding_clear(&finding);
    clear_pursuit(&pursuit);
    return result;
}
