/* Turns the caller's stack into a number that the app knows. */
#pragma once

#include "unwind/memo.h"

/* Walks the stack, sends the frames that the app has not seen, and returns the stack's id. */
uint32_t ls_stack_walk(LsThread *thread, uintptr_t pc, uintptr_t sp, uintptr_t bp);

/* The same, unless it is the memo's second guess, as on the way out of a loop. */
uint32_t ls_stack_guess_again(LsThread *thread, LsMemoGuess *guess, uintptr_t pc, uintptr_t sp, uintptr_t bp);

/* The same, but often without a walk, which leaves the walker's last stack as it was. */
LS_INLINE uint32_t ls_stack_capture(LsThread *thread, LsCaller at)
{
    LsMemo *memo = &thread->memo;
    LsMemoGuess *guess = ls_memo_guess(memo, at);
    uint32_t id = ls_memo_recall(memo, guess->record, at);
    return memo->last_id = ls_likely(id) ? id : ls_stack_guess_again(thread, guess, at.pc, at.sp, at.bp);
}

/* Finds the top of the calling thread's stack, when the thread takes over a walker. */
void ls_stack_find_own(LsWalker *walker);

/* Extends the known part of the thread's own stack down to `sp`, if `sp` lies in that stack. */
void ls_stack_extend_own(LsWalker *walker, uintptr_t sp);

bool ls_stack_ids_init(LsThread *thread);

LsRange ls_stack_ids_range(const LsStackIds *ids);

/* Starts the ids afresh. */
void ls_stack_forget(LsThread *thread);

LS_INLINE bool ls_stack_ids_have_room(const LsStackIds *ids, uint32_t n_frames)
{
    return ids->next_id + n_frames <= ids->mask / 2;
}

/* Grows the table, or, at its largest, forgets all stacks. Returns false if memory ran out. */
LS_SLOW_PATH bool ls_stack_ids_make_room(LsThread *thread);

typedef struct LsStackIdEntry {
    uintptr_t pc;
    uint64_t id : LS_ID_BITS; /* 0 in an empty entry */
    uint64_t parent : LS_ID_BITS;
    uint64_t hash : 64 - 2 * LS_ID_BITS;
} LsStackIdEntry;

/* A frame's entry is chosen by this hash, and not by its parent's id, so the look-ups of a stack need not
 * wait for each other. */
LS_INLINE uint32_t ls_stack_hash(uint32_t parents_hash, uintptr_t pc)
{
    return (pc + ((uint64_t)parents_hash << 20)) * 0x9e3779b97f4a7c15 >> 2 * LS_ID_BITS;
}

/* The entry for that call from that stack, or else the empty one where it belongs. */
LS_INLINE LsStackIdEntry *ls_stack_ids_probe(const LsStackIds *ids, uint32_t hash, uint32_t parent,
                                             uintptr_t pc)
{
    for (size_t i = hash;; i++) {
        LsStackIdEntry *entry = &ids->entries[i & ids->mask];
        if (ls_likely(entry->pc == pc && entry->parent == parent) || !entry->id)
            return entry;
    }
}

/* Gives new ids to the frames from `first` up to `end`, and sends them. */
void ls_stack_ids_send(LsThread *thread, LsKnownFrame *first, const LsKnownFrame *end);
