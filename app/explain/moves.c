#include "explain/moves.h"

#include "explain/copies.h"
#include "explain/history.h"
#include "explain/neighbours.h"
#include "explain/references.h"

#include <errno.h>

enum {
    WORD = sizeof(guint64),
    MOST_STOPS = 200000,
    MOST_CHANGES = 50000,
    MOST_FREED_MEMBERS = 32,
    MOST_READS = 100,
    MEMBER_WORDS = 128,
    FEWEST_NEIGHBOURS = 4,
    MOST_NEARBY_STORES = 8,
    LARGEST_DELTA = 1024,
    HOOK_ALONE_MS = 50,
};

/* It takes the trap that a counted object needs for its count. */
static guint64 find_dangling_slot(const LsPursuit *pursuit)
{
    return pursuit->move.user || pursuit->move.is_refuted || pursuit->count_address ? 0
                                                                                    : pursuit->move.dangling;
}

guint ls_pursuit_count_breakpoints(const LsPursuit *pursuit)
{
    return MIN(LS_N_TRAPS - (pursuit->count_address || find_dangling_slot(pursuit)) -
                   (pursuit->words[0].address != 0),
               LS_MOST_BREAKPOINTS);
}

gboolean ls_pursuit_select_thread(LsPursuit *pursuit, int tid, guint64 thread_pointer)
{
    if (!pursuit->traced->stepper)
        return FALSE;
    g_autoptr(GArray) threads = ls_stepper_list_threads(pursuit->traced->stepper);
    for (guint i = 0; i < threads->len; i++) {
        const LsFollowedThread *thread = &g_array_index(threads, LsFollowedThread, i);
        if (tid ? thread->state.tid != tid : thread->state.thread_pointer != thread_pointer)
            continue;
        pursuit->is_at_call &= thread->state.tid == pursuit->stop.tid;
        pursuit->stop = (LsStop){0, thread->state.tid, 0, threads->len};
        memcpy(pursuit->stop.registers, thread->registers, sizeof thread->registers);
        return TRUE;
    }
    return FALSE;
}

static gint64 read_count(const LsPursuit *pursuit)
{
    guint64 count = 0;
    ls_probe_read(pursuit->probe, pursuit->count_address, &count, pursuit->count_width);
    return (gint64)count;
}

void ls_pursuit_watch_count(LsPursuit *pursuit, guint offset, guint width, LsStackId made)
{
    pursuit->count_address = pursuit->block.start + offset;
    pursuit->count_width = width;
    pursuit->count = read_count(pursuit);
    g_array_set_size(pursuit->changes, 0);
    if (pursuit->count > 0 && pursuit->count <= LARGEST_DELTA)
        g_array_append_vals(pursuit->changes, &(LsCountChange){(gint32)pursuit->count, made}, 1);
}

static void note_count(LsPursuit *pursuit)
{
    guint64 pc = pursuit->stop.registers[LS_DWARF_PC];
    gint64 delta = read_count(pursuit) - pursuit->count;
    /* The count shows only the sum of what several threads did at once. */
    if (pursuit->stop.has_more)
        delta =
            GPOINTER_TO_INT(g_hash_table_lookup(pursuit->signs, GSIZE_TO_POINTER(pc))) ?: CLAMP(delta, -1, 1);
    else if (delta)
        g_hash_table_insert(pursuit->signs, GSIZE_TO_POINTER(pc), GINT_TO_POINTER(delta > 0 ? 1 : -1));
    pursuit->count += delta;
    /* An object that comes back from a free list starts afresh. */
    if (pursuit->count == 0 && delta < 0 && !pursuit->stop.has_more) {
        g_array_set_size(pursuit->changes, 0);
        pursuit->was_released = TRUE;
    } else if (pursuit->was_released && delta > 0) {
        pursuit->was_released = FALSE;
        pursuit->is_reborn = !pursuit->follows_count_alone;
        pursuit->receiver = LS_NO_RECEIVER;
    }
    if (delta == 0 || pursuit->count == 0 || ABS(delta) > LARGEST_DELTA)
        return;
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    g_array_append_vals(pursuit->changes,
                        &(LsCountChange){(gint32)delta, ls_history_add_stack(pursuit, frames)}, 1);
    pursuit->is_out_of_time |= pursuit->changes->len > MOST_CHANGES;
}

static void note_freed_member(LsPursuit *pursuit, const LsWaiter *waiter)
{
    g_array_append_val(pursuit->freed_members, waiter->state.value);
    if (pursuit->destructor.stack || !ls_pursuit_select_thread(pursuit, 0, waiter->thread_pointer))
        return;
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    /* One such function may leave the members to another, and then free the block itself. */
    for (guint depth = 1; depth < frames->len; depth++) {
        LsCopy copy = ls_find_copy_in_destructor(pursuit, ls_frame_at(frames, depth));
        if (!copy.variable.is_parameter && pursuit->destructor.stack)
            return;
        if (!copy.value)
            continue;
        ls_step_clear(&pursuit->destructor);
        pursuit->destructor = ls_name_copy(&copy);
        ls_step_place(pursuit, &pursuit->destructor, frames, depth, 0, copy.variable.inline_depth);
    }
}

static gboolean may_be_member(const LsPursuit *pursuit, guint64 word)
{
    for (guint i = 0; i < pursuit->freed_members->len; i++) {
        if (g_array_index(pursuit->freed_members, guint64, i) == word)
            return FALSE;
    }
    return ls_may_be_other_block(pursuit, word);
}

static gboolean wants_members(const LsPursuit *pursuit)
{
    return !pursuit->count_address && !pursuit->destructor.stack &&
           pursuit->freed_members->len < MOST_FREED_MEMBERS;
}

static void set_tripwires(LsPursuit *pursuit)
{
    guint64 blocks[LS_N_TRIPWIRES] = {pursuit->block.start}, words[MEMBER_WORDS];
    guint count = 1;
    for (gsize i = 0; i < G_N_ELEMENTS(pursuit->words); i++) {
        if (pursuit->words[i].block)
            blocks[count++] = pursuit->words[i].block;
    }
    gsize n_words =
        wants_members(pursuit) ? MIN((pursuit->block.end - pursuit->block.start) / WORD, MEMBER_WORDS) : 0;
    ls_probe_read(pursuit->probe, pursuit->block.start, words, n_words * WORD);
    for (gsize i = 0; i < n_words && count < LS_N_TRIPWIRES - FEWEST_NEIGHBOURS; i++) {
        if (may_be_member(pursuit, words[i]))
            blocks[count++] = words[i];
    }
    pursuit->first_neighbour = count;
    ls_neighbours_list(pursuit, blocks + count, LS_N_TRIPWIRES - count);
    for (guint i = 0; i < LS_N_TRIPWIRES; i++)
        pursuit->traced->shared->tripwires[i] = blocks[i];
}

/* What each of a move's traps is for: a position among the words, or one of these. */
enum { FOR_COUNT = -1, FOR_PLAN = -2, FOR_DANGLING = -3, FOR_NEIGHBOUR = -4, FOR_CONTENTS = -5 };

typedef struct {
    LsMove move;
    int purposes[LS_N_TRAPS];
    guint n_traps;
} Move;

static void add_trap(Move *move, LsTrap trap, int purpose)
{
    if (trap.address && move->n_traps < LS_N_TRAPS) {
        move->purposes[move->n_traps] = purpose;
        move->move.traps[move->n_traps++] = trap;
    }
}

static gboolean is_left_behind(const LsPursuit *pursuit, const LsWord *word)
{
    return word->address == pursuit->move.from && !pursuit->move.is_refuted;
}

static void add_word(Move *move, const LsPursuit *pursuit, int position)
{
    const LsWord *word = &pursuit->words[position];
    /* A destructor is given the pointer just after a read, and its members may have changed since the last
     * stop. */
    gboolean sees_reads = word->is_thread_argument || is_left_behind(pursuit, word) ||
                          (word->is_handle && pursuit->n_reads < MOST_READS && wants_members(pursuit));
    add_trap(move, (LsTrap){word->address & -(guint64)WORD, WORD, TRUE, sees_reads}, position);
}

static Move prepare_move(const LsPursuit *pursuit, const LsPlan *plan)
{
    Move move = {{plan->kind, plan->tid}};
    add_trap(&move, (LsTrap){pursuit->count_address, pursuit->count_width, TRUE}, FOR_COUNT);
    add_trap(&move, (LsTrap){find_dangling_slot(pursuit), WORD, TRUE}, FOR_DANGLING);
    add_word(&move, pursuit, 0);
    for (int i = 0; i < LS_MOST_BREAKPOINTS; i++)
        add_trap(&move, (LsTrap){plan->breakpoints[i]}, FOR_PLAN);
    add_word(&move, pursuit, 1);
    add_trap(&move, (LsTrap){plan->guard, WORD}, FOR_PLAN);
    const LsStep *drop = ls_explanation_drop(pursuit->explanation);
    if (pursuit->move.to && !pursuit->move.is_refuted && drop && !ls_step_is_tentative(drop))
        add_trap(&move, (LsTrap){pursuit->block.start, WORD, TRUE, TRUE}, FOR_CONTENTS);
    /* The other members are often set just after this one. Any stop brings their tripwires up to date. */
    const LsWord *word = &pursuit->words[0];
    if (word->block && word->address == pursuit->neighbours.word && word->address % WORD == 0 &&
        pursuit->neighbours.n_stores < MOST_NEARBY_STORES) {
        add_trap(&move, (LsTrap){word->address + WORD, WORD, TRUE}, FOR_NEIGHBOUR);
        add_trap(&move, (LsTrap){word->address - WORD, WORD, TRUE}, FOR_NEIGHBOUR);
    }
    return move;
}

static gboolean has_changed(const LsPursuit *pursuit, const LsWord *word)
{
    guint64 value = ls_probe_read_word(pursuit->probe, word->address);
    return !ls_points_into(word->target, value) || (word->is_handle && !ls_is_handle(pursuit, value));
}

/* Returns FALSE if nothing that fired matters. */
static gboolean take_traps(LsPursuit *pursuit, const Move *move, LsHalt *halt)
{
    gboolean has_arrived = move->move.kind == LS_MOVE_STEP && pursuit->stop.tid == move->move.tid,
             is_changed = FALSE;
    for (guint i = 0; i < move->n_traps; i++) {
        int purpose = move->purposes[i];
        if (!(pursuit->stop.fired >> i & 1))
            continue;
        if (purpose == FOR_COUNT)
            note_count(pursuit);
        if (purpose == FOR_DANGLING || (purpose >= 0 && is_left_behind(pursuit, &pursuit->words[purpose]) &&
                                        !has_changed(pursuit, &pursuit->words[purpose])))
            ls_neighbours_note_use(pursuit);
        if (purpose == FOR_CONTENTS)
            ls_neighbours_refute_move(pursuit);
        pursuit->neighbours.n_stores += purpose == FOR_NEIGHBOUR;
        pursuit->n_reads += purpose >= 0;
        has_arrived |= purpose == FOR_PLAN;
        if (purpose >= 0 && !is_changed &&
            (pursuit->words[purpose].is_thread_argument || has_changed(pursuit, &pursuit->words[purpose]))) {
            is_changed = TRUE;
            pursuit->fired_word = purpose;
        }
    }
    *halt = is_changed ? LS_HALT_WORD_CHANGED : LS_HALT_ARRIVED;
    return is_changed || has_arrived;
}

static gboolean is_member(const LsPursuit *pursuit, guint64 block)
{
    for (guint i = 0; i < pursuit->first_neighbour; i++) {
        if (pursuit->traced->shared->tripwires[i] == block)
            return TRUE;
    }
    return FALSE;
}

/* Returns FALSE if no thread waits at a tripwire that matters. */
static gboolean take_waiters(LsPursuit *pursuit, LsHalt *halt)
{
    LsTraced *traced = pursuit->traced;
    for (LsWaiter waiter; traced->class->take_waiter(traced, &waiter);
         traced->class->let_go(traced, &waiter)) {
        guint64 block = waiter.state.value & ~1UL;
        guint word = block == pursuit->words[1].block;
        if (block == pursuit->block.start || block == pursuit->words[word].block) {
            pursuit->waiter = waiter;
            pursuit->fired_word = word;
            *halt = block == pursuit->block.start ? LS_HALT_RELEASED : LS_HALT_HOLDER_RELEASED;
            if (ls_pursuit_select_thread(pursuit, 0, waiter.thread_pointer))
                return TRUE;
        } else if (block == waiter.state.value && is_member(pursuit, block)) {
            note_freed_member(pursuit, &waiter);
        } else if (ls_is_neighbour(pursuit, block) &&
                   ls_pursuit_select_thread(pursuit, 0, waiter.thread_pointer) &&
                   ls_neighbours_note_release(pursuit, block, block != waiter.state.value)) {
            pursuit->waiter = waiter;
            *halt = LS_HALT_OVER;
            return TRUE;
        }
    }
    return FALSE;
}

static LsHalt bridge_gap(LsPursuit *pursuit)
{
    LsTraced *traced = pursuit->traced;
    g_clear_pointer(&traced->stepper, ls_stepper_free);
    pursuit->error = pursuit->stop.error;
    while ((pursuit->error == EINTR || pursuit->error == EAGAIN) && !traced->class->is_over(traced))
        traced->stepper = ls_stepper_new(traced->supervisor, traced->pid, &traced->layout, &pursuit->error);
    if (!traced->stepper)
        return LS_HALT_OVER;
    gboolean has_missed = pursuit->count_address && read_count(pursuit) != pursuit->count;
    for (gsize i = 0; i < G_N_ELEMENTS(pursuit->words); i++)
        has_missed |= pursuit->words[i].address && has_changed(pursuit, &pursuit->words[i]);
    pursuit->is_outrun |= has_missed;
    return has_missed ? LS_HALT_OVER : LS_HALT_GAP;
}

LsHalt ls_pursuit_move(LsPursuit *pursuit, const LsPlan *plan)
{
    LsTraced *traced = pursuit->traced;
    gboolean is_step = plan->kind == LS_MOVE_STEP;
    gint64 deadline = plan->milliseconds ? g_get_monotonic_time() + plan->milliseconds * 1000L : pursuit->due;
    for (LsHalt halt;;) {
        pursuit->is_out_of_time |= ++pursuit->n_stops > MOST_STOPS;
        if (pursuit->is_out_of_time || !traced->stepper)
            return LS_HALT_OVER;
        if (!is_step)
            set_tripwires(pursuit);
        Move move = prepare_move(pursuit, plan);
        int milliseconds = (int)CLAMP((deadline - g_get_monotonic_time()) / 1000 + 1, 1, G_MAXINT);
        pursuit->stop = ls_stepper_move(traced->stepper, &move.move, is_step ? -1 : milliseconds,
                                        is_step ? -1 : traced->wakeup);
        pursuit->is_at_call = FALSE;
        if (pursuit->stop.error)
            return bridge_gap(pursuit);
        if (plan->tid && !pursuit->stop.tid)
            return LS_HALT_THREAD_ENDED;
        if (take_traps(pursuit, &move, &halt) || pursuit->is_reborn)
            return pursuit->is_reborn ? LS_HALT_OVER : halt;
        if (!pursuit->stop.fired && take_waiters(pursuit, &halt))
            return halt;
        if (!pursuit->stop.fired && traced->class->is_over(traced))
            return LS_HALT_OVER;
        if (is_step || g_get_monotonic_time() < deadline || pursuit->stop.has_more)
            continue;
        if (plan->milliseconds)
            return LS_HALT_TIMEOUT;
        pursuit->patience *= 2;
        pursuit->due = g_get_monotonic_time() + pursuit->patience;
        return LS_HALT_OVERDUE;
    }
}

static gboolean is_in_helper(const LsPursuit *pursuit)
{
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    for (guint i = 0; i < frames->len; i++) {
        if (ls_probe_is_in_helper(pursuit->probe, ls_frame_at(frames, i)->pc))
            return TRUE;
    }
    return FALSE;
}

gboolean ls_pursuit_leave_hook(LsPursuit *pursuit, const LsWaiter *waiter)
{
    LsTraced *traced = pursuit->traced;
    guint64 sp = waiter->state.stack_pointer;
    gboolean is_there = ls_pursuit_select_thread(pursuit, 0, waiter->thread_pointer);
    /* Another thread may have the allocator's lock. */
    LsPlan plan = {LS_MOVE_ALONE, pursuit->stop.tid, {waiter->state.pc + 1}, 0, HOOK_ALONE_MS};
    traced->class->let_go(traced, waiter);
    while (is_there) {
        LsHalt halt = ls_pursuit_move(pursuit, &plan);
        if (halt == LS_HALT_ARRIVED && pursuit->stop.registers[LS_DWARF_SP] == sp)
            return pursuit->is_at_call = traced->has_seen_trap = TRUE;
        /* Some hypervisors accept a breakpoint, and never fire it. */
        if (!traced->has_seen_trap &&
            (halt == LS_HALT_OVERDUE ? !is_in_helper(pursuit)
                                     : halt == LS_HALT_OVER && pursuit->error == EINTR))
            pursuit->error = ENOTSUP;
        if (halt == LS_HALT_TIMEOUT)
            plan = (LsPlan){LS_MOVE_ALL, plan.tid, {plan.breakpoints[0]}};
        else if (halt == LS_HALT_RELEASED || halt == LS_HALT_HOLDER_RELEASED)
            traced->class->let_go(traced, &pursuit->waiter);
        is_there = halt == LS_HALT_ARRIVED || halt == LS_HALT_TIMEOUT || halt == LS_HALT_RELEASED ||
                   (halt == LS_HALT_OVERDUE && is_in_helper(pursuit));
    }
    return FALSE;
}
