/* A thread's prefix tree of the stacks that it has sent, as a hash table of bounded size. */
#include "unwind/stack.h"

#include "transport/ring.h"

#include <string.h>

enum { FIRST_CAPACITY = 1 << 8, LARGEST_CAPACITY = 2 * LS_MOST_STACK_IDS };

_Static_assert(LARGEST_CAPACITY <= 1 << LS_ID_BITS, "ids fit their field");
_Static_assert(LARGEST_CAPACITY > 4 * LS_DEEPEST_STACK, "any stack fits an empty table");

static size_t table_bytes(const LsStackIds *ids)
{
    return ((size_t)ids->mask + 1) * sizeof(LsStackIdEntry);
}

LsRange ls_stack_ids_range(const LsStackIds *ids)
{
    return (LsRange){(uintptr_t)ids->entries, (uintptr_t)ids->entries + table_bytes(ids)};
}

static bool resize(LsThread *thread, uint32_t capacity)
{
    LsStackIds old = thread->ids;
    LsStackIds resized = {.mask = capacity - 1, .next_id = old.next_id};
    size_t size = table_bytes(&resized);
    void *memory = ls_pool_take(&ls_connection.pool, size + ls_table_slack(size));
    resized.entries = ls_place_table(memory, size);
    if (!resized.entries)
        return false;
    for (size_t i = 0; old.entries && i <= old.mask; i++) {
        if (old.entries[i].id)
            *ls_stack_ids_probe(&resized, old.entries[i].hash, old.entries[i].parent, old.entries[i].pc) =
                old.entries[i];
    }
    thread->ids = resized;
    thread->slot->stack_ids = ls_stack_ids_range(&resized);
    if (old.entries)
        ls_pool_discard(old.entries, table_bytes(&old));
    return true;
}

bool ls_stack_ids_init(LsThread *thread)
{
    thread->ids.next_id = LS_FIRST_ID;
    return resize(thread, FIRST_CAPACITY);
}

void ls_stack_forget(LsThread *thread)
{
    thread->walker.n_reusable = 0;
    ls_memo_forget(&thread->memo);
    thread->inquiry = 0;
    if (thread->ids.next_id == LS_FIRST_ID)
        return;
    memset(thread->ids.entries, 0, table_bytes(&thread->ids));
    thread->ids.next_id = LS_FIRST_ID;
    ls_ring_send(thread, LS_EVENT_FORGET_STACKS, 0, NULL, 0);
}

bool ls_stack_ids_make_room(LsThread *thread)
{
    uint32_t capacity = thread->ids.mask + 1;
    if (capacity < LARGEST_CAPACITY)
        return resize(thread, 4 * capacity);
    ls_stack_forget(thread);
    return true;
}

void ls_stack_ids_send(LsThread *thread, LsKnownFrame *first, const LsKnownFrame *end)
{
    uint64_t count = end - first;
    ls_ring_reserve(thread, 1 + count);
    ls_ring_stamp(thread);
    ls_ring_put(thread, ls_event_word(LS_EVENT_FRAMES, 0, count << 32 | first[-1].id));
    for (LsKnownFrame *frame = first; frame < end; frame++) {
        frame->id = thread->ids.next_id++;
        LsStackIdEntry entry = {frame->at.pc, frame->id, frame[-1].id, frame->hash};
        /* An assignment would store single bit fields, and stall on loading them again. */
        memcpy(ls_stack_ids_probe(&thread->ids, frame->hash, frame[-1].id, frame->at.pc), &entry,
               sizeof entry);
        ls_ring_put(thread, frame->at.pc);
    }
    ls_ring_publish(thread);
}
