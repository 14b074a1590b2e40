/* How the helper is to redirect an allocator that is linked into the program.
 *
 * Calls of such an allocator go through no table that the helper could change, so its entries get detours, as
 * in attach/interface.h. The app has read the program's symbols, and makes the code. The helper maps the
 * island, asks for the plan with LS_NOTICE_ISLAND, and writes it all into its own process. */
#pragma once

#include "protocol.h"

enum { LS_MOST_LINKED_ENTRIES = 224, LS_MOST_LINKED_RANGES = 1024, LS_ISLAND_SIZE = 20 * 1024 };

typedef enum {
    LS_ENTRY_RECORDED,
    LS_ENTRY_WATCHED, /* it seems to take each block from another allocator, which is recorded */
    LS_ENTRY_CALLED,  /* it has no detour of its own: it needs none, or an earlier entry is the same function
                       */
} LsEntryRole;

typedef struct {
    char name[40]; /* as in hooks/known-allocators.h */
    uint64_t function, resume;
    uint64_t target;            /* the word on the island that is to hold the hook's address */
    uint64_t original, jumping; /* the function's first word */
    uint32_t role;
    uint8_t is_standard; /* of C, C++ or Rust */
    uint8_t has_result;
    uint8_t keeps_registers; /* its callers may count on more registers than the calling convention saves */
} LsLinkedEntry;

typedef struct {
    uint32_t
        needs_early_blocks;  /* the loader calls it too, and it is home-made, so it may not be set up yet */
    uint32_t replaces_glibc; /* it exports malloc, and is a known allocator that can have glibc's hooks */
    uint64_t usable_size;    /* a function to call, or 0 */
    uint32_t n_entries, n_code;
    LsLinkedEntry entries[LS_MOST_LINKED_ENTRIES];
    LsRange code[LS_MOST_LINKED_RANGES]; /* the allocator's own, in order */
    uint8_t island[LS_ISLAND_SIZE];
} LsLinkedPlan;

/* The island has the code of each entry in turn, and from its end backwards their targets. */
static inline uint64_t ls_island_target(uint64_t island, uint64_t entry)
{
    return island + LS_ISLAND_SIZE - (entry + 1) * sizeof(uint64_t);
}

_Static_assert(sizeof(LsLinkedPlan) <= sizeof((LsSlot *)0)->answer_text, "a plan is one answer");
