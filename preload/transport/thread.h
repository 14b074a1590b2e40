/* The helper's state for one thread. A hook enters it, sends its events, and leaves it. */
#pragma once

#include "transport/connection.h"
#include "unwind/decoder.h"

#include <pthread.h>
#include <signal.h>

/* A frame of the walk in progress. */
typedef struct {
    LsCaller at;
    LsRule rule;
} LsFreshFrame;

/* A frame of the last stack. */
typedef struct {
    LsCaller at;
    uint32_t id;
    uint32_t hash;          /* of the return addresses from the outermost to this one */
    uint32_t n_saved_words; /* of the walk from here outwards */
    bool needs_bp;          /* that walk depends on this frame's bp */
} LsKnownFrame;

/* A word of the stack that a walk depended on. */
typedef struct {
    const uintptr_t *address;
    uintptr_t value;
} LsSavedWord;

enum { LS_SAVED_WORD_GROUP = 4 };

enum { LS_GUESS_BITS = 10, LS_N_MEMO_IDS = 2048, LS_MEMO_WORDS = 1 << 13 };

typedef struct {
    uint16_t record, second_record;
    uint16_t seen_id; /* the low bits of the id that a walk last gave instead */
} LsMemoGuess;

/* See unwind/memo.h. A record is known by its position in `words`; the one at 0 is empty. */
typedef struct {
    uint32_t n_words, last_id;
    LsMemoGuess guesses[1 << LS_GUESS_BITS];
    uint16_t records_by_id[LS_N_MEMO_IDS];
    uint64_t words[LS_MEMO_WORDS];
} LsMemo;

/* The lists are outermost first, but for `fresh`. The first two begin with entries that stand for no frame.
 */
typedef struct {
    LsKnownFrame known[1 + LS_DEEPEST_STACK];
    LsSavedWord saved_words[LS_SAVED_WORD_GROUP + 2 * LS_DEEPEST_STACK];
    LsFreshFrame fresh[LS_DEEPEST_STACK];
} LsWalkerLists;

typedef struct {
    LsWalkerLists *lists;
    uint32_t n_reusable; /* of the known frames */
    LsRange own_stack;   /* the part that is known to be readable */
    bool own_stack_is_whole;
    uintptr_t link_register; /* of the frame that a signal interrupted, until a walk has used it */
} LsWalker;

typedef struct {
    struct LsStackIdEntry *entries;
    uint32_t mask;
    uint32_t next_id;
} LsStackIds;

enum { LS_MOST_STACK_IDS = 1 << 17, LS_PLACE_BITS = 12 };

typedef struct {
    _Atomic uint64_t *sample; /* its entries for blocks from busy places */
    size_t n_sampled, sampled_bytes;
    size_t passed_bytes; /* not yet added to the process's count */
    uint64_t random;
    uint8_t skips[1 << LS_PLACE_BITS]; /* for each place, the blocks to free before another is held back */
} LsQuarantine;

typedef struct LsThread {
    uintptr_t entered_at; /* the stack pointer of the hook that is using it, or 0 */
    uint32_t generation;
    uint32_t connection_number;
    LsHeader *header;
    LsSlot *slot;
    uint64_t head;  /* the slot's, and the words not yet published */
    uint64_t limit; /* up to here, it may write without a look at the app */
    uint64_t stamp;
    volatile bool is_resizing;
    volatile int deferred_signal; /* one that may end the process, and came during the resize */
    LsWalker walker;
    LsStackIds ids;
    struct LsSampler *sampler;

    siginfo_t deferred_info;
    struct LsThread *nested; /* for a signal handler that interrupts a hook */
    struct LsThread *next;   /* in a ring of all */
    pthread_mutex_t owner;   /* robust: the kernel marks it when the thread is truly gone */
    LsQuarantine quarantine;

    uint32_t inquiry;                        /* that `unwanted` is about, or 0 */
    uint8_t unwanted[LS_MOST_STACK_IDS / 8]; /* a bit for each stack id that is known not to be wanted */
    LsMemo memo;
} LsThread;

typedef enum {
    LS_ENTER_TO_ALLOCATE, /* a place where the helper may itself allocate */
    LS_ENTER_TO_REPORT,
} LsEntry;

extern LS_THREAD_LOCAL LsThread *ls_current_thread;

/* While it is above 0, the thread's new blocks are not reported. */
extern LS_THREAD_LOCAL int ls_reporting_pauses;

LS_SLOW_PATH LsThread *ls_thread_enter_slowly(uintptr_t pc, uintptr_t sp, LsEntry entry);

/* NULL if this call is not to be recorded. Either way, ls_real is then ready. */
LS_INLINE LsThread *ls_thread_enter(LsCaller caller, LsEntry entry)
{
    LsThread *thread = ls_current_thread;
    if (ls_unlikely(thread->entered_at || thread->generation != ls_connection.generation))
        return ls_thread_enter_slowly(caller.pc, caller.sp, entry);
    thread->entered_at = caller.sp;
    atomic_signal_fence(memory_order_seq_cst);
    return thread;
}

LS_INLINE void ls_thread_leave(LsThread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread->entered_at = 0;
}

/* Enters and leaves, as a call of the helper's own, which connects the process and the thread. */
void ls_thread_attach(LsEntry entry);

/* Whether the calls that this thread now makes are for the helper's own start. */
bool ls_thread_is_starting_up(void);

LS_SLOW_PATH void ls_signal_raise_deferred(LsThread *thread);

/* In a new child: lets a hook that was interrupted by the fork run to its end, writing to nowhere. */
void ls_thread_disown_parent(void);

/* Notes a fiber's or a signal stack, if it lies inside the calling thread's own. */
void ls_thread_note_side_stack(LsCaller caller, const stack_t *stack);

/* These enter the thread, send one event as ls_ring_send() does, and leave it. */
void ls_thread_report(LsCaller caller, LsEventType type, unsigned detail, const void *contents, size_t size);
void ls_thread_report_range(LsCaller caller, LsEventType type, const void *start, size_t size);

/* Likewise, for ls_ring_request(). */
uint32_t ls_thread_request(LsRequestKind kind, const LsRequestEvent *event);
