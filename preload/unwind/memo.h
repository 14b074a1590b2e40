/* Remembers the stacks that a thread keeps coming back to, with every word that their walks read. Comparing
 * those words is as exact as a walk, and far quicker, since no load waits for another. The stack to try is
 * guessed from the call and from the stack before it, as programs go round in loops. */
#pragma once

#include "transport/thread.h"

enum { LS_MEMO_GROUP = 4, LS_MEMO_OFFSET_BITS = 16 };

typedef struct {
    LsCaller at;
    uint32_t id;
    uint16_t n_words; /* a multiple of LS_MEMO_GROUP */
    bool needs_bp;
    uint64_t words[]; /* a word's value, and in the low bits its distance from the stack pointer, in words */
} __attribute__((may_alias)) LsMemoRecord;

LS_INLINE LsMemoGuess *ls_memo_guess(LsMemo *memo, LsCaller at)
{
    uint64_t key = at.pc + (at.sp << 20) + ((uint64_t)memo->last_id << 40);
    return &memo->guesses[key * 0x9e3779b97f4a7c15 >> (64 - LS_GUESS_BITS)];
}

/* A record's words lie in the thread's own stack above its stack pointer, so they can be read if that agrees.
 */
LS_INLINE bool ls_memo_record_agrees(const LsMemoRecord *record, LsCaller at)
{
    if (record->at.pc != at.pc || record->at.sp != at.sp || (record->needs_bp && record->at.bp != at.bp))
        return false;
    const uint64_t *stack = (const uint64_t *)at.sp;
    uint64_t difference = 0;
    for (const uint64_t *word = record->words, *end = word + record->n_words; word < end;
         word += LS_MEMO_GROUP) {
#pragma GCC unroll 4
        for (int i = 0; i < LS_MEMO_GROUP; i++)
            difference |= stack[(uint16_t)word[i]] ^ word[i] >> LS_MEMO_OFFSET_BITS;
    }
    return !ls_strip_signature(difference);
}

/* Returns the stack's id, or 0. */
LS_INLINE uint32_t ls_memo_recall(const LsMemo *memo, uint32_t position, LsCaller at)
{
    const LsMemoRecord *record = (const LsMemoRecord *)&memo->words[position];
    return ls_memo_record_agrees(record, at) ? record->id : 0;
}

/* The guesses were wrong twice, and the walker's last stack was the answer both times. */
LS_SLOW_PATH void ls_memo_learn(LsMemo *memo, const LsWalker *walker, LsMemoGuess *guess, uint32_t id);

void ls_memo_forget(LsMemo *memo);
