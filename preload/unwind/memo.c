#include "unwind/memo.h"

#include <string.h>

enum { HEADING_WORDS = sizeof(LsMemoRecord) / sizeof(uint64_t), MOST_WORDS = 256 };

void ls_memo_forget(LsMemo *memo)
{
    if (memo->n_words)
        memset(memo, 0, offsetof(LsMemo, words));
}

/* Returns the record's position, or 0 if the stack does not fit one. */
static uint32_t add_record(LsMemo *memo, const LsWalker *walker, const LsKnownFrame *frame)
{
    const LsSavedWord *saved = walker->lists->saved_words + LS_SAVED_WORD_GROUP;
    uint32_t count = frame->n_saved_words - LS_SAVED_WORD_GROUP;
    uint32_t padded = (count + LS_MEMO_GROUP - 1) / LS_MEMO_GROUP * LS_MEMO_GROUP;
    if (padded > MOST_WORDS || !ls_range_contains(walker->own_stack, frame->at.sp))
        return 0;
    if (memo->n_words + HEADING_WORDS + padded > LS_MEMO_WORDS)
        ls_memo_forget(memo);
    uint32_t position = memo->n_words ?: HEADING_WORDS;
    LsMemoRecord *record = (LsMemoRecord *)&memo->words[position];
    *record = (LsMemoRecord){frame->at, frame->id, padded, frame->needs_bp};
    for (uint32_t i = 0; i < padded; i++) {
        LsSavedWord word = saved[i < count ? i : 0];
        uintptr_t address = (uintptr_t)word.address, offset = (address - frame->at.sp) / sizeof word.value;
        if (offset >> LS_MEMO_OFFSET_BITS || word.value >> (64 - LS_MEMO_OFFSET_BITS) ||
            address != frame->at.sp + offset * sizeof word.value || address >= walker->own_stack.end)
            return 0;
        record->words[i] = word.value << LS_MEMO_OFFSET_BITS | offset;
    }
    memo->n_words = position + HEADING_WORDS + padded;
    return position;
}

void ls_memo_learn(LsMemo *memo, const LsWalker *walker, LsMemoGuess *guess, uint32_t id)
{
    const LsKnownFrame *frame = &walker->lists->known[walker->n_reusable];
    if (!walker->n_reusable || frame->id != id)
        return;
    uint32_t position = memo->records_by_id[id % LS_N_MEMO_IDS];
    if (!ls_memo_record_agrees((const LsMemoRecord *)&memo->words[position], frame->at))
        position = add_record(memo, walker, frame);
    guess->second_record = guess->record;
    guess->record = memo->records_by_id[id % LS_N_MEMO_IDS] = position;
}
