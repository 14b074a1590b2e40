/* The stack walk. It goes outwards by the table of rules until it meets a frame of the thread's last stack,
 * and takes the rest from there. That is exact: a walk depends only on the frame that it starts from and the
 * words that it reads, and all of those are compared first. */
#include "stack.h"

#include "real.h"
#include "rules.h"

enum {
    RED_ZONE = 128,
    LONGEST_EXTENSION = 64 << 20, /* further below the known part of a stack lies another stack */
};

typedef enum {
    WALK_ON,
    WALK_JOINED, /* the last stack */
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
    /* glibc keeps a thread's descriptor above its stack. The first thread of a forked child may be of either
     * kind. */
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), descriptor = (uintptr_t)pthread_self();
    uintptr_t main_top = ls_connection.header->layout.stack_end;
    bool is_main = here > descriptor && ls_syscall(SYS_gettid) == ls_connection.pid;
    uintptr_t top = is_main ? main_top : descriptor;
    walker->own_stack = (LsRange){ls_page_down(top), ls_page_up(top)};
    walker->own_stack_is_whole = false;
    walker->n_reusable = 0;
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

/* For fibers and signal stacks, whose bounds are unknown. `page` remembers the last good one. */
LS_SLOW_PATH static bool is_readable_elsewhere(LsWalker *walker, uintptr_t sp, uintptr_t address,
                                               uintptr_t *page)
{
    ls_stack_extend_own(walker, sp);
    if (ls_range_contains(walker->own_stack, address))
        return true;
    if (ls_connection.settings.frame_pointers || (ls_page_down(address) != *page && !ls_is_readable(address)))
        return false;
    *page = ls_page_down(address);
    return true;
}

LS_INLINE bool is_readable(LsWalker *walker, uintptr_t sp, uintptr_t address, uintptr_t *page)
{
    return address % sizeof address == 0 && (ls_likely(ls_range_contains(walker->own_stack, address)) ||
                                             is_readable_elsewhere(walker, sp, address, page));
}

LS_SLOW_PATH static Outcome step_unusually(LsWalker *walker, LsRule rule, LsCaller *at, uintptr_t *page)
{
    switch (rule.kind) {
    case LS_RULE_REALIGNED: {
        uintptr_t stored_sp = at->bp + rule.offset;
        if (!is_readable(walker, at->sp, stored_sp, page) || !is_readable(walker, at->sp, at->bp, page))
            return WALK_BROKE_OFF;
        uintptr_t sp = *(const uintptr_t *)stored_sp;
        if (sp <= at->sp || !is_readable(walker, at->sp, sp - sizeof sp, page))
            return WALK_BROKE_OFF;
        *at = (LsCaller){((const uintptr_t *)sp)[-1], sp, *(const uintptr_t *)at->bp};
        return WALK_ON;
    }
    case LS_RULE_SIGNAL: {
        const greg_t *saved = ((const ucontext_t *)at->sp)->uc_mcontext.gregs;
        if (!is_readable(walker, at->sp, (uintptr_t)&saved[REG_RBP], page) ||
            !is_readable(walker, at->sp, (uintptr_t)&saved[REG_RIP], page))
            return WALK_BROKE_OFF;
        *at = (LsCaller){saved[REG_RIP] + 1, saved[REG_RSP], saved[REG_RBP]};
        return WALK_ON;
    }
    case LS_RULE_MISSING:
        return WALK_AT_DEAD_END;
    case LS_RULE_UNUSUAL:
        return WALK_NEEDS_LIBUNWIND;
    default:
        return WALK_BROKE_OFF;
    }
}

/* How many outer frames are left once those are dropped that are as they were. Going outwards, and stopping
 * at the first change, it reads only what a full walk would. */
LS_INLINE uint32_t count_past_unchanged(const LsWalkedFrame *known, uint32_t count)
{
    const LsWalkedFrame *frame = known + count;
    while (frame-- > known) {
        if (((const uintptr_t *)frame->at.sp)[-1] != frame->at.pc || *frame->bp_source != frame->at.bp)
            break;
    }
    return frame + 1 - known;
}

LS_INLINE Walk walk_by_rules(LsThread *thread, LsCaller at)
{
    LsWalker *walker = &thread->walker;
    const LsWalkedFrame *known = walker->known;
    LsRuleTable table = ls_rules_table();
    uint32_t max_depth = ls_connection.settings.max_depth, candidates = walker->n_reusable;
    uintptr_t page = ls_page_down(at.sp - sizeof at.sp);
    const uintptr_t *bp_source = NULL;

    for (uint32_t n = 0;; n++) {
        LsWalkedFrame *frame = &walker->fresh[n];
        while (candidates && known[candidates - 1].at.sp < at.sp)
            candidates--;
        const LsWalkedFrame *twin = &known[candidates ? candidates - 1 : 0];
        if (candidates && twin->at.sp == at.sp && twin->at.pc == at.pc &&
            (!twin->needs_bp || twin->at.bp == at.bp)) {
            uint32_t changed = count_past_unchanged(known, candidates - 1);
            if (!changed && n + candidates <= max_depth) {
                /* Its callee is new, and may have saved bp elsewhere. */
                walker->known[candidates - 1].bp_source =
                    twin->needs_bp && bp_source ? bp_source : &twin->at.bp;
                return (Walk){WALK_JOINED, candidates, n};
            }
            candidates = changed ? changed - 1 : 0;
        }
        if (n == max_depth)
            return (Walk){WALK_BROKE_OFF, 0, n};

        LsRule rule = ls_rules_find(thread, table, at.pc);
        *frame = (LsWalkedFrame){at, bp_source, .rule_kind = rule.kind, .keeps_bp = !rule.bp_offset};
        bp_source = NULL;
        if (ls_likely(rule.kind == LS_RULE_FROM_SP || rule.kind == LS_RULE_FROM_BP)) {
            uintptr_t sp = (rule.kind == LS_RULE_FROM_SP ? at.sp : at.bp) + rule.offset;
            if (ls_unlikely(sp <= at.sp || !is_readable(walker, at.sp, sp - sizeof sp, &page)))
                return (Walk){at.bp ? WALK_BROKE_OFF : WALK_AT_ROOT, 0, n + 1};
            if (rule.bp_offset) {
                bp_source = (const uintptr_t *)(sp + rule.bp_offset);
                if (ls_unlikely(!is_readable(walker, at.sp - RED_ZONE, (uintptr_t)bp_source, &page)))
                    return (Walk){WALK_BROKE_OFF, 0, n + 1};
                at.bp = *bp_source;
            }
            at.sp = sp;
            at.pc = ((const uintptr_t *)sp)[-1];
        } else if (rule.kind == LS_RULE_OUTERMOST) {
            return (Walk){WALK_AT_ROOT, 0, n + 1};
        } else {
            LsCaller stepped = at;
            Outcome outcome = step_unusually(walker, rule, &stepped, &page);
            if (outcome != WALK_ON)
                return (Walk){outcome, 0, n + 1};
            at = stepped;
        }
        if (ls_unlikely(!at.pc))
            return (Walk){WALK_BROKE_OFF, 0, n + 1};
    }
}

typedef struct {
    LsWalkedFrame *frames;
    uint32_t count;
    LsCaller first;
    bool follows_signal;
} Collector;

static bool collect_frame(const LsRegisters *registers, void *data)
{
    Collector *collector = data;
    uintptr_t pc = registers->values[LS_REGISTER_PC];
    LsCaller at = {pc + collector->follows_signal, registers->values[LS_REGISTER_SP]};
    collector->follows_signal = ls_range_contains(ls_real.libc.range, pc) && ls_is_signal_return(pc);
    if (collector->count == 0 && (at.sp != collector->first.sp || at.pc != collector->first.pc))
        return true;
    if (collector->count == ls_connection.settings.max_depth)
        return false;
    collector->frames[collector->count++] = (LsWalkedFrame){at, .rule_kind = LS_RULE_UNUSUAL};
    return true;
}

/* It starts here, where all registers are known, and passes over the helper's frames. */
LS_SLOW_PATH static Walk walk_with_libunwind(LsThread *thread, LsCaller first, uint32_t n_walked)
{
    LsRegisters registers = {0};
    Collector collector = {.frames = thread->walker.fresh, .first = first};
    bool reached_end = false;
    ls_registers_capture(&registers);
    if (ls_decoder_lock()) {
        reached_end = ls_decoder_walk(&registers, collect_frame, &collector);
        ls_decoder_unlock();
    }
    if (collector.count == 0)
        return (Walk){WALK_BROKE_OFF, 0, n_walked};
    /* Looking up a rule is what announces its module. */
    for (uint32_t i = 0; i < collector.count; i++)
        ls_rules_find(thread, ls_rules_table(), collector.frames[i].at.pc);
    return (Walk){reached_end ? WALK_AT_ROOT : WALK_BROKE_OFF, 0, collector.count};
}

/* Appends the fresh frames to the kept ones, and returns the id of the whole. */
LS_INLINE uint32_t adopt(LsThread *thread, Walk walk)
{
    LsWalker *walker = &thread->walker;
    LsWalkedFrame *frame = walker->known + walk.n_kept, *end = frame + walk.n_fresh, *first_new = NULL;
    uint32_t id = walk.n_kept ? frame[-1].id : walk.outcome == WALK_AT_ROOT ? LS_ID_ROOT : LS_ID_CUT_ROOT;
    bool needs_bp = walk.n_kept && frame[-1].needs_bp;
    uint32_t n_reusable = walk.outcome == WALK_BROKE_OFF ? 0 : walk.n_kept + walk.n_fresh;

    for (const LsWalkedFrame *fresh = walker->fresh + walk.n_fresh; frame < end; frame++) {
        *frame = *--fresh;
        /* A join compares only what the two plain rules read, so it must not pass a frame with another. */
        if (ls_unlikely(fresh->rule_kind > LS_RULE_FROM_BP) && fresh->rule_kind != LS_RULE_OUTERMOST &&
            fresh->rule_kind != LS_RULE_MISSING && n_reusable > frame - walker->known)
            n_reusable = frame - walker->known;
        frame->needs_bp = needs_bp = fresh->rule_kind == LS_RULE_FROM_BP || (fresh->keeps_bp && needs_bp);
        frame->bp_source = needs_bp && fresh->bp_source ? fresh->bp_source : &frame->at.bp;
        if (ls_likely(!first_new)) {
            frame->id = ls_stack_ids_probe(&thread->ids, id, fresh->at.pc)->id;
            if (ls_likely(frame->id))
                id = frame->id;
            else
                first_new = frame;
        }
    }
    if (ls_unlikely(first_new))
        ls_stack_ids_send(thread, id, first_new, end - first_new);
    walker->n_reusable = n_reusable;
    return end[-1].id;
}

uint32_t ls_stack_capture(LsThread *thread, uintptr_t pc, uintptr_t sp, uintptr_t bp)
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
