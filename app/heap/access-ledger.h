/* Keeps the books of an access profile: when each live block began, and what became of each site's dead ones.
 */
#pragma once

#include "heap/heap.h"

/* One block, from its birth to its end or to the present. */
typedef struct {
    guint64 address; /* 0 if there is no such block */
    guint64 size;
    guint32 site;
    guint64 birth, end; /* nanoseconds */
    guint64 accesses;
    guint64 accesses_before_reset;
} LsBlockLife;

typedef struct LsAccessLedger LsAccessLedger;

/* The heap must outlive it. */
LsAccessLedger *ls_access_ledger_new(const LsHeap *heap);
void ls_access_ledger_free(LsAccessLedger *ledger);

/* For a block that the heap has. */
void ls_access_ledger_begin(LsAccessLedger *ledger, guint64 address, guint64 birth);

/* Takes out a block that the heap still has. Its life is then settled, or put back once the heap has it
 * again. */
LsBlockLife ls_access_ledger_take_out(LsAccessLedger *ledger, guint64 address, guint64 end, guint64 accesses);
void ls_access_ledger_settle(LsAccessLedger *ledger, const LsBlockLife *life);
void ls_access_ledger_put_back(LsAccessLedger *ledger, const LsBlockLife *life);

/* Gives the accesses to a live block so far. Blocks come in the order of their addresses. */
typedef guint64 (*LsCountAccesses)(guint64 address, guint64 size, gpointer data);

/* An LsAccess for each of the heap's sites. Without `count`, live blocks are left out. */
GArray *ls_access_ledger_list(const LsAccessLedger *ledger, guint64 now, LsCountAccesses count,
                              gpointer data);

/* Forgets the dead blocks, and the accesses so far to the live ones. */
void ls_access_ledger_reset(LsAccessLedger *ledger, LsCountAccesses count, gpointer data);
