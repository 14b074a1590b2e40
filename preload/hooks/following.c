#include "hooks/following.h"

#include "hooks/hooks.h"
#include "hooks/real.h"
#include "transport/ring.h"
#include "unwind/stack.h"

#include <string.h>

/* The app's stacks lack the helper's own frames. */
static uint64_t take_fingerprint(const LsKnownFrame *frame, uint32_t stack_id)
{
    uint64_t fingerprint = 0;
    for (int depth = 0; frame->id != stack_id && depth < LS_DEEPEST_STACK; depth++) {
        frame++;
        if (!ls_range_contains(ls_real.helper.range, frame->at.pc - 1))
            fingerprint = ls_fingerprint_add(fingerprint, frame->at.pc);
    }
    return fingerprint;
}

static void request(LsThread *thread, LsRequestKind kind, uint64_t value)
{
    ls_ring_request(
        thread, kind,
        &(LsRequestEvent){value, thread->entered_at, .pc = ls_find_return_address(thread->entered_at) - 1});
}

static void number_and_offer(LsThread *thread, LsFollowing *following, uint64_t position)
{
    LsWantedEvent event = {position, following->wanted[position].next_number++};
    ls_ring_send(thread, LS_EVENT_WANTED, 0, &event, sizeof event);
    /* The guard comes last, so that no other thread offers a block while it is half set up. */
    if (event.number >= following->wanted[position].first_offered && !following->is_busy &&
        ls_connection_is_ours() && !atomic_exchange(&following->is_busy, true) && ls_signal_guard_traps())
        request(thread, LS_REQUEST_OFFER, position);
}

static uint8_t *find_unwanted(LsThread *thread, uint32_t stack_id)
{
    uint32_t inquiry = thread->header->inquiry;
    if (thread->inquiry != inquiry)
        memset(thread->unwanted, 0, sizeof thread->unwanted);
    thread->inquiry = inquiry;
    return &thread->unwanted[stack_id % LS_MOST_STACK_IDS / 8];
}

uint32_t ls_offer_if_wanted(LsThread *thread, uint32_t stack_id, uintptr_t pc, uintptr_t sp, uintptr_t bp)
{
    if (*find_unwanted(thread, stack_id) & 1 << stack_id % 8)
        return stack_id;
    stack_id = ls_stack_walk(thread, pc, sp, bp);
    uint8_t *unwanted = find_unwanted(thread, stack_id);
    LsFollowing *following = &thread->header->following;
    uint64_t fingerprint = take_fingerprint(thread->walker.lists->known, stack_id);
    for (uint64_t i = 0; fingerprint && i < LS_MOST_WANTED; i++) {
        if (following->wanted[i].fingerprint == fingerprint) {
            number_and_offer(thread, following, i);
            return stack_id;
        }
    }
    *unwanted |= 1 << stack_id % 8;
    return stack_id;
}

void ls_request_if_tripwire(LsThread *thread, const void *block, bool resizes)
{
    const _Atomic uint64_t *tripwires = thread->header->following.tripwires;
    for (int i = 0; i < LS_N_TRIPWIRES; i++) {
        uint64_t tripwire = atomic_load_explicit(&tripwires[i], memory_order_relaxed);
        if (tripwire == ls_untag((uintptr_t)block) && ls_connection_is_ours())
            request(thread, LS_REQUEST_RELEASE, tripwire + resizes);
        if (!tripwire || tripwire == ls_untag((uintptr_t)block))
            return;
    }
}
