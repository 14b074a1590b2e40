/* Reads unwind tables with libunwind. It uses the remote interface aimed at our own process, because the
 * local one takes the loader's lock and uses descriptors that the program may have reused.
 *
 * libunwind has locks of its own and needs much stack, so all but loading happens under ls_decoder_lock(), on
 * a stack of ours. */
#pragma once

#include "hooks/dynamic.h"
#include "system.h"

typedef enum {
    LS_RULE_UNKNOWN,
    LS_RULE_FROM_SP,   /* the return address lies just below sp + offset */
    LS_RULE_FROM_BP,   /* likewise, from bp */
    LS_RULE_REALIGNED, /* the caller's sp is stored at bp + offset, and its bp at bp */
    LS_RULE_SIGNAL,    /* the kernel's frame lies at sp */
    LS_RULE_LEAF, /* the return address is still in the link register, and the caller's sp is sp + offset */
    LS_RULE_OUTERMOST,
    LS_RULE_MISSING,
    LS_RULE_UNUSUAL, /* only libunwind's own step, with all registers, gets past it */
} LsRuleKind;

/* In place of a saved bp: the slot of the return address, so that the walk can load it without a branch. */
enum { LS_BP_UNCHANGED = -8 };

typedef union {
    struct {
        int32_t offset;
        int8_t bp_offset; /* of the saved bp from the end of the return address */
        uint8_t kind;
        uint16_t words_above; /* from there up to the caller's sp */
    };
    uint64_t bits;
} LsRule;

LS_INLINE uintptr_t ls_rule_bytes_above(LsRule rule)
{
    return LS_HAS_LINK_REGISTER ? rule.words_above * sizeof(uintptr_t) : 0;
}

/* Does most of the loading ahead of time. Allocates. */
void ls_decoder_prepare(void);

/* Allocates. Returns false if libunwind is not installed. */
bool ls_decoder_load(void);
bool ls_decoder_is_loaded(void);

/* The variable that holds the one block that libunwind has allocated. */
LsRange ls_decoder_holder(void);

/* Whether the caller was called by the decoder. */
bool ls_decoder_is_running(void);

/* Fails rather than risk a deadlock with a thread that is forking. */
bool ls_decoder_lock(void);
void ls_decoder_unlock(void);

/* Handlers for pthread_atfork, so that no child inherits libunwind in the middle of a call. */
void ls_decoder_before_fork(void);
void ls_decoder_after_fork(void);

LsRule ls_decoder_rule(uintptr_t return_address);

/* Returns false to end the walk. */
typedef bool (*LsVisitFrame)(const LsRegisters *frame, void *data);

/* Takes the lock, and visits the frame of `start` and each caller. Returns true if it reached the outermost.
 */
bool ls_decoder_walk(const LsRegisters *start, LsVisitFrame visit, void *data);
