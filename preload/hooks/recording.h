/* The hot path, which every allocation hook is built from. */
#pragma once

#include "hooks/clearing.h"
#include "hooks/following.h"
#include "hooks/quarantine.h"
#include "profiles/profile.h"
#include "transport/ring.h"
#include "unwind/rules.h"
#include "unwind/stack.h"

/* A pointer left in a scratch register would keep its block alive. */
#if __has_attribute(zero_call_used_regs)
#define LS_LEAVES_NO_TRACE __attribute__((zero_call_used_regs("all-gpr")))
#else
#define LS_LEAVES_NO_TRACE
#endif

typedef struct {
    LsThread *thread; /* NULL if the call is not recorded */
    uint32_t stack_id;
} LsAllocation;

/* All that may call other functions comes before the block exists, so that no dead frame keeps its address.
 */
LS_INLINE LsAllocation ls_allocation_begin(LsCaller caller)
{
    if (ls_profile.notice_call) {
        ls_profile.notice_call(caller, NULL);
        return (LsAllocation){NULL};
    }
    LsAllocation allocation = {ls_thread_enter(caller, LS_ENTER_TO_ALLOCATE)};
    if (ls_likely(allocation.thread)) {
        allocation.stack_id = ls_stack_capture(allocation.thread, caller);
        if (ls_unlikely(allocation.thread->header->inquiry))
            allocation.stack_id =
                ls_offer_if_wanted(allocation.thread, allocation.stack_id, caller.pc, caller.sp, caller.bp);
        ls_ring_reserve(allocation.thread, 4);
    }
    return allocation;
}

/* Ends the call, also if `block` is NULL. The first `kept` bytes are the program's; the rest is cleared. */
LS_INLINE void *ls_allocation_end(LsAllocation allocation, LsHook hook, void *block, size_t size, size_t kept)
{
    LsThread *thread = allocation.thread;
    if (ls_unlikely(!thread))
        return block;
    if (ls_likely(block)) {
        if (kept != SIZE_MAX && ls_clears_blocks())
            ls_clear_new_block(ls_real.usable_size, block, kept, size);
        ls_ring_stamp(thread);
        ls_ring_put(thread, ls_event_word(LS_EVENT_ALLOC, hook, (uintptr_t)block));
        ls_ring_put(thread, size << LS_ID_BITS | allocation.stack_id);
        ls_ring_publish(thread);
        if (hook != LS_HOOK_POOL)
            LS_TELL_PROFILE(note_block, thread, LS_PROFILE_BIRTH, block);
        if (ls_unlikely(ls_reporting_pauses > 0))
            ls_ring_send(thread, LS_EVENT_IGNORE, 0, &(LsRange){(uintptr_t)block}, sizeof(LsRange));
    }
    ls_thread_leave(thread);
    return block;
}

/* Between the two halves of a resize, the block's contents are in no place that a check knows. Returns
 * whether there is a block and the call is recorded. */
LS_INLINE bool ls_resize_begin(LsAllocation allocation, void *block)
{
    LsThread *thread = allocation.thread;
    if (!thread || !block)
        return false;
    ls_mind_tripwires(thread, block, true);
    if (ls_unlikely(thread->header->gate))
        ls_connection_wait(thread->header, &thread->header->gate, true);
    thread->is_resizing = true;
    LS_TELL_PROFILE(note_block, thread, LS_PROFILE_MAYBE_DEATH, block);
    ls_ring_send_address(thread, LS_EVENT_RESIZE, block);
    return true;
}

/* If `resized` is NULL, the old block was either freed or left as it was. */
LS_INLINE void *ls_resize_end(LsAllocation allocation, void *resized, size_t size, size_t kept, bool freed)
{
    LsThread *thread = allocation.thread;
    if (ls_unlikely(!thread))
        return resized;
    if (ls_unlikely(!resized))
        ls_ring_send(thread, LS_EVENT_NOT_RESIZED, freed, NULL, 0);
    LS_TELL_PROFILE(note_resize, thread, resized || freed);
    ls_allocation_end(allocation, LS_HOOK_REALLOC, resized, size, kept);
    thread->is_resizing = false;
    if (ls_unlikely(thread->deferred_signal))
        ls_signal_raise_deferred(thread);
    return resized;
}

/* A program that asks may keep pointers in a block's spare bytes, so the check must read those too. Returns
 * `usable`. */
size_t ls_report_usable_size(LsCaller caller, const void *block, size_t usable);

LS_INLINE bool ls_free_may_hold(LsThread *thread, LsCaller caller, void *block)
{
    if (ls_unlikely(ls_connection.number > 1) && !ls_quarantine_holds(block))
        ls_wipe_in_child(block);
    return !ls_quarantine_skips(thread, ls_place_of(caller), block);
}

LS_INLINE void ls_free(LsCaller caller, void *block)
{
    if (!block)
        return;
    LS_TELL_PROFILE(notice_call, caller, block);
    LsThread *thread = ls_profile.notice_call ? NULL : ls_thread_enter(caller, LS_ENTER_TO_ALLOCATE);
    if (ls_unlikely(!thread)) {
        ls_real.free(block);
        return;
    }
    if (ls_unlikely(ls_range_contains(ls_real.loader.range, caller.pc)))
        ls_rules_loader_frees(block);
    ls_mind_tripwires(thread, block, false);
    LS_TELL_PROFILE(note_block, thread, LS_PROFILE_DEATH, block);
    ls_ring_send_address(thread, LS_EVENT_FREE, block);
    if (!ls_connection.settings.leak_check || !ls_free_may_hold(thread, caller, block))
        ls_real.free(block);
    else
        ls_quarantine_free(thread, ls_place_of(caller), block);
    ls_thread_leave(thread);
}
