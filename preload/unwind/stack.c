/* The stack walk. It goes outwards by the table of rules until it meets a frame of the thread's last stack,
 * and takes the rest from there. That is exact: a walk depends only on the frame that it starts from and the
 * words that it reads, and all of those are compared first. */
#include "unwind/stack.h"

#include "hooks/real.h"
#include "unwind/rules.h"

enum {
    LONGEST_EXTENSION = 64 << 20
}; /* a stack pointer further than this below the known stack is on another one */

typedef enum {
    WALK_ON,
    WALK_JOINED, /* it met a frame of the last stack */
    WALK_AT_ROOT,
    WALK_AT_DEAD_END, /* code without unwind tables */
    WALK_BROKE_OFF,   /* for a reason that may not hold next time */
    WALK_NEEDS_LIBUNWIND,
} Outcome;

typedef struct {
    Outcome outcome;
    uint32_t n_kept; /* of the known frames */
    uint32_t n_fresh;
} Walk;

void ls_stack_find_own(LsWalker *walker)
{
    /* glibc keeps a thread's struct pthread above its stack. The first thread of a forked child may be of
     * either kind. */
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), pthread = (uintptr_t)pthread_self();
    uintptr_t main_top = ls_connection.header->layout.stack_end;
    bool is_main = here > pthread && ls_syscall(SYS_gettid) == ls_connection.pid;
    uintptr_t top = is_main ? main_top : pthread;
    walker->own_stack = (LsRange){ls_page_down(top), ls_page_up(top)};
    walker->own_stack_is_whole = false;
    walker->n_reusable = 0;
    /* Sentinels: a frame above every stack pointer, and saved words that never change. */
    walker->lists->known[0].at.sp = UINTPTR_MAX;
    for (LsSavedWord *saved_word = walker->lists->saved_words;
         saved_word < walker->lists->saved_words + LS_SAVED_WORD_GROUP; saved_word++)
        saved_word->address = &saved_word->value;
}

void ls_stack_extend_own(LsWalker *walker, uintptr_t sp)
{
    LsRange *own = &walker->own_stack;
    if (walker->own_stack_is_whole || own->start - sp > LONGEST_EXTENSION)
        return;
    while (sp < own->start && !walker->own_stack_is_whole) {
        if (ls_is_readable(own->start - LS_PAGE_SIZE))
            own->start -= LS_PAGE_SIZE;
        else
            walker->own_stack_is_whole = true;
    }
}

/* `page` caches the last readable page of a fiber's or a signal stack, whose bounds are unknown. */
static bool is_readable(const LsWalker *walker, uintptr_t address, uintptr_t *page)
{
    if (address % sizeof address != 0)
        return false;
    if (ls_range_contains(walker->own_stack, address))
        return true;
    if (ls_connection.settings.frame_pointers || (ls_page_down(address) != *page && !ls_is_readable(address)))
        return false;
    *page = ls_page_down(address);
    return true;
}

/* Where a step finds the caller's registers. A plain rule gives sp itself. */
typedef struct {
    uintptr_t sp, pc_address, bp_address;
} Sources;

static Outcome locate_caller(LsWalker *walker, LsRule rule, const LsCaller *at, uintptr_t *page,
                             Sources *sources)
{
    uintptr_t context = at->sp + LS_SIGNAL_CONTEXT_OFFSET;
    uintptr_t sp = (rule.kind == LS_RULE_FROM_SP ? at->sp : at->bp) + rule.offset;
    switch (rule.kind) {
    case LS_RULE_FROM_SP:
    case LS_RULE_FROM_BP:
        *sources = (Sources){sp + ls_rule_bytes_above(rule), sp - sizeof sp, sp + rule.bp_offset};
        /* A chain of frame pointers ends in a null one. */
        return sp > at->sp ? WALK_ON : at->bp ? WALK_BROKE_OFF : WALK_AT_ROOT;
    case LS_RULE_REALIGNED:
        if (!is_readable(walker, sp, page))
            return WALK_BROKE_OFF;
        sp = *(const uintptr_t *)sp;
        *sources = (Sources){sp, sp - sizeof sp, at->bp};
        return sp > at->sp ? WALK_ON : WALK_BROKE_OFF;
    case LS_RULE_SIGNAL:
        if (!is_readable(walker, context + LS_CONTEXT_SP, page) ||
            !is_readable(walker, context + LS_CONTEXT_LINK, page))
            return WALK_BROKE_OFF;
        walker->link_register = ls_context_read((const ucontext_t *)context, LS_CONTEXT_LINK);
        *sources = (Sources){ls_context_read((const ucontext_t *)context, LS_CONTEXT_SP),
                             context + LS_CONTEXT_PC, context + LS_CONTEXT_BP};
        return WALK_ON;
    case LS_RULE_OUTERMOST:
        return WALK_AT_ROOT;
    case LS_RULE_MISSING:
        return WALK_AT_DEAD_END;
    case LS_RULE_UNUSUAL:
        return WALK_NEEDS_LIBUNWIND;
    default:
        return WALK_BROKE_OFF;
    }
}

/* The walk's one slow path: any rule, on any stack. */
LS_SLOW_PATH static Outcome step_carefully(LsWalker *walker, const LsFreshFrame *frame, LsCaller *caller,
                                           uintptr_t *page)
{
    ls_stack_extend_own(walker, frame->at.sp);
    if (frame->rule.kind == LS_RULE_LEAF) {
        *caller = (LsCaller){ls_strip_signature(walker->link_register), frame->at.sp + frame->rule.offset,
                             frame->at.bp};
        walker->link_register = 0;
        return WALK_ON;
    }
    Sources sources;
    Outcome outcome = locate_caller(walker, frame->rule, &frame->at, page, &sources);
    if (outcome != WALK_ON)
        return outcome;
    if (!is_readable(walker, sources.pc_address, page) || !is_readable(walker, sources.bp_address, page))
        return WALK_BROKE_OFF;
    *caller = (LsCaller){
        ls_strip_signature(*(const uintptr_t *)sources.pc_address) + (frame->rule.kind == LS_RULE_SIGNAL),
        sources.sp,
        frame->rule.bp_offset == LS_BP_UNCHANGED ? frame->at.bp : *(const uintptr_t *)sources.bp_address};
    return WALK_ON;
}

/* It reads every word, even past one that has changed, so they must all be in the thread's own stack. */
LS_INLINE bool all_saved_words_agree(const LsSavedWord *saved_words, uint32_t count)
{
    uintptr_t difference = 0;
    for (const LsSavedWord *end = saved_words + count; end > saved_words + LS_SAVED_WORD_GROUP;
         end -= LS_SAVED_WORD_GROUP) {
#pragma GCC unroll 4
        for (int i = 1; i <= LS_SAVED_WORD_GROUP; i++)
            difference |= *end[-i].address ^ end[-i].value;
    }
    return !ls_strip_signature(difference);
}

/* Returns `match` if its saved words are unchanged, or else the first frame beyond the changed one. It goes
 * outwards and stops at a change, so it reads only what a full walk would. */
LS_INLINE const LsKnownFrame *skip_changed(const LsWalkerLists *lists, const LsKnownFrame *match)
{
    uint32_t count = match->n_saved_words;
    while (count > LS_SAVED_WORD_GROUP &&
           !ls_strip_signature(*lists->saved_words[count - 1].address ^ lists->saved_words[count - 1].value))
        count--;
    while (count > LS_SAVED_WORD_GROUP && match->n_saved_words >= count)
        match--;
    return match;
}

LS_INLINE Walk walk_by_rules(LsThread *thread, LsCaller at)
{
    LsWalker *walker = &thread->walker;
    LsWalkerLists *lists = walker->lists;
    const LsKnownFrame *match = lists->known + walker->n_reusable;
    LsRuleTable table = ls_rules_table();
    uint32_t max_depth = ls_connection.settings.max_depth;
    uintptr_t page = ls_page_down(at.sp - sizeof at.sp);
    /* The bounds of the memory that is known to be readable. */
    uintptr_t top = ls_range_contains(walker->own_stack, at.sp) ? walker->own_stack.end : 0;

    for (uint32_t n = 0;; n++) {
        while (match->at.sp < at.sp)
            match--;
        if (match->at.sp == at.sp && match->at.pc == at.pc && (!match->needs_bp || match->at.bp == at.bp)) {
            const LsKnownFrame *unchanged = match;
            if (!top || !all_saved_words_agree(lists->saved_words, match->n_saved_words))
                unchanged = skip_changed(lists, match);
            if (unchanged == match && n + (match - lists->known) <= max_depth)
                return (Walk){WALK_JOINED, match - lists->known, n};
            match = unchanged == match ? lists->known : unchanged;
        }
        if (ls_unlikely(n == max_depth || !at.pc))
            return (Walk){WALK_BROKE_OFF, 0, n};

        LsRule rule = ls_rules_find(thread, table, at.pc);
        lists->fresh[n] = (LsFreshFrame){at, rule};
        uintptr_t sp = (rule.kind == LS_RULE_FROM_SP ? at.sp : at.bp) + rule.offset;
        uintptr_t bp_address = sp + rule.bp_offset;
        if (ls_likely((rule.kind == LS_RULE_FROM_SP || rule.kind == LS_RULE_FROM_BP) && sp <= top &&
                      bp_address - at.sp < sp - at.sp && sp > at.sp)) {
            uintptr_t saved_bp = *(const uintptr_t *)bp_address;
            at = (LsCaller){ls_strip_signature(((const uintptr_t *)sp)[-1]), sp + ls_rule_bytes_above(rule),
                            rule.bp_offset == LS_BP_UNCHANGED ? at.bp : saved_bp};
        } else {
            LsCaller caller;
            Outcome outcome = step_carefully(walker, &lists->fresh[n], &caller, &page);
            if (outcome != WALK_ON)
                return (Walk){outcome, 0, n + 1};
            at = caller;
            top = ls_range_contains(walker->own_stack, at.sp) ? walker->own_stack.end : 0;
        }
    }
}

typedef struct {
    LsFreshFrame *frames;
    uint32_t count;
    LsCaller first;
    bool follows_signal;
} Collector;

static bool collect_frame(const LsRegisters *registers, void *data)
{
    Collector *collector = data;
    uintptr_t pc = registers->values[LS_REGISTER_PC];
    LsCaller at = {pc + collector->follows_signal, registers->values[LS_REGISTER_SP]};
    collector->follows_signal = ls_is_signal_return(pc, ls_real.libc.range);
    if (collector->count == 0 && (at.sp != collector->first.sp || at.pc != collector->first.pc))
        return true;
    if (collector->count == ls_connection.settings.max_depth)
        return false;
    collector->frames[collector->count++] = (LsFreshFrame){at, {.kind = LS_RULE_UNUSUAL}};
    return true;
}

/* libunwind needs all registers, so the walk starts in this frame and skips those of the helper. */
LS_SLOW_PATH static Walk walk_with_libunwind(LsThread *thread, LsCaller first, uint32_t n_walked)
{
    LsRegisters registers = {0};
    Collector collector = {.frames = thread->walker.lists->fresh, .first = first};
    ls_registers_capture(&registers);
    bool reached_end = ls_decoder_walk(&registers, collect_frame, &collector);
    if (collector.count == 0)
        return (Walk){WALK_BROKE_OFF, 0, n_walked};
    /* Looking up a rule is what announces its module. */
    for (uint32_t i = 0; i < collector.count; i++)
        ls_rules_find(thread, ls_rules_table(), collector.frames[i].at.pc);
    return (Walk){reached_end ? WALK_AT_ROOT : WALK_BROKE_OFF, 0, collector.count};
}

/* Saves the words that the step from `frame` to its caller depends on. */
LS_INLINE void add_saved_words(LsSavedWord *saved_words, LsKnownFrame *frame, LsRule rule)
{
    const LsKnownFrame *caller = frame - 1;
    bool keeps_bp = rule.bp_offset == LS_BP_UNCHANGED;
    LsSavedWord *next = saved_words + caller->n_saved_words;
    uintptr_t pc_end = caller->at.sp - ls_rule_bytes_above(rule);
    next[0] = (LsSavedWord){(const uintptr_t *)pc_end - 1, caller->at.pc};
    next[1] = (LsSavedWord){(const uintptr_t *)(pc_end + rule.bp_offset), caller->at.bp};
    frame->n_saved_words = caller->n_saved_words + 1 + (caller->needs_bp & !keeps_bp);
    frame->needs_bp = (rule.kind == LS_RULE_FROM_BP) | (caller->needs_bp & keeps_bp);
}

/* Appends the fresh frames to the kept ones, and returns the id of the whole. */
LS_INLINE uint32_t adopt(LsThread *thread, Walk walk)
{
    LsWalkerLists *lists = thread->walker.lists;
    LsKnownFrame *first = lists->known + 1 + walk.n_kept, *end = first + walk.n_fresh, *frame = first;
    const LsFreshFrame *fresh = lists->fresh + walk.n_fresh;
    const LsKnownFrame *last_reusable = end - 1;
    if (walk.n_kept == 0) {
        lists->known[0].id = lists->known[0].hash =
            walk.outcome == WALK_AT_ROOT ? LS_ID_ROOT : LS_ID_CUT_ROOT;
        fresh--;
        *frame++ = (LsKnownFrame){fresh->at, 0, ls_stack_hash(lists->known[0].hash, fresh->at.pc),
                                  LS_SAVED_WORD_GROUP};
        if (walk.outcome == WALK_BROKE_OFF || fresh->rule.kind == LS_RULE_UNUSUAL)
            last_reusable = lists->known;
        first->needs_bp = fresh->rule.kind == LS_RULE_FROM_BP;
    }
    for (; frame < end; frame++) {
        fresh--;
        frame->at = fresh->at;
        frame->hash = ls_stack_hash(frame[-1].hash, fresh->at.pc);
        __builtin_prefetch(&thread->ids.entries[frame->hash & thread->ids.mask]);
        add_saved_words(lists->saved_words, frame, fresh->rule);
        /* Words are saved only for the two plain rules, so a frame with another rule cannot be reused. */
        if (ls_unlikely(fresh->rule.kind > LS_RULE_FROM_BP) && last_reusable >= frame)
            last_reusable = frame - 1;
    }
    for (frame = first; frame < end; frame++) {
        frame->id = ls_stack_ids_probe(&thread->ids, frame->hash, frame[-1].id, frame->at.pc)->id;
        if (ls_unlikely(!frame->id)) {
            ls_stack_ids_send(thread, frame, end);
            break;
        }
    }
    thread->walker.n_reusable = last_reusable - lists->known;
    return end[-1].id;
}

LS_INLINE uint32_t walk_and_adopt(LsThread *thread, uintptr_t pc, uintptr_t sp, uintptr_t bp)
{
    for (;;) {
        Walk walk = walk_by_rules(thread, (LsCaller){pc, sp, bp});
        if (ls_unlikely(walk.outcome == WALK_NEEDS_LIBUNWIND))
            walk = walk_with_libunwind(thread, (LsCaller){pc, sp, bp}, walk.n_fresh);
        if (ls_likely(ls_stack_ids_have_room(&thread->ids, walk.n_fresh)))
            return adopt(thread, walk);
        if (!ls_stack_ids_make_room(thread)) {
            ls_connection_give_up(LS_TROUBLE_NO_MEMORY);
            return LS_ID_CUT_ROOT;
        }
    }
}

uint32_t ls_stack_walk(LsThread *thread, uintptr_t pc, uintptr_t sp, uintptr_t bp)
{
    return walk_and_adopt(thread, pc, sp, bp);
}

uint32_t ls_stack_guess_again(LsThread *thread, LsMemoGuess *guess, uintptr_t pc, uintptr_t sp, uintptr_t bp)
{
    LsMemo *memo = &thread->memo;
    uint32_t id = ls_memo_recall(memo, guess->second_record, (LsCaller){pc, sp, bp});
    if (id) {
        *guess = (LsMemoGuess){guess->second_record, guess->record, guess->seen_id};
        return id;
    }
    id = walk_and_adopt(thread, pc, sp, bp);
    if (guess->seen_id == (uint16_t)id)
        ls_memo_learn(memo, &thread->walker, guess, id);
    guess->seen_id = id;
    return id;
}
