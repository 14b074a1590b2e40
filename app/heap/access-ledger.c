#include "heap/access-ledger.h"

/* What a live block's counts start from. It is kept in a block table of its own, in place of the block. */
typedef union {
    struct {
        guint64 birth; /* the heap's own is only as exact as its batches of events */
        guint64 accesses_before_reset;
    };
    LsBlock entry;
} Start;

G_STATIC_ASSERT(sizeof(Start) == sizeof(LsBlock));

struct LsAccessLedger {
    const LsHeap *heap;
    LsBlockTable *starts;
    GArray *dead; /* LsAccess, by site */
};

LsAccessLedger *ls_access_ledger_new(const LsHeap *heap)
{
    LsAccessLedger *ledger = g_new(LsAccessLedger, 1);
    *ledger = (LsAccessLedger){heap, ls_block_table_new(), g_array_new(FALSE, TRUE, sizeof(LsAccess))};
    return ledger;
}

void ls_access_ledger_free(LsAccessLedger *ledger)
{
    ls_block_table_free(ledger->starts);
    g_array_unref(ledger->dead);
    g_free(ledger);
}

static void store(LsAccessLedger *ledger, guint64 address, Start start)
{
    gboolean existed;
    const LsBlock *block = ls_block_table_find(ledger->heap->blocks, address);
    if (block)
        *ls_block_table_insert(ledger->starts, address, block->size, &existed) = start.entry;
}

void ls_access_ledger_begin(LsAccessLedger *ledger, guint64 address, guint64 birth)
{
    store(ledger, address, (Start){{birth}});
}

static LsBlockLife describe_life(guint64 address, const LsBlock *block, Start start, guint64 end,
                                 guint64 accesses)
{
    return (LsBlockLife){
        address, block->size, block->site, start.birth, end, accesses, start.accesses_before_reset};
}

LsBlockLife ls_access_ledger_take_out(LsAccessLedger *ledger, guint64 address, guint64 end, guint64 accesses)
{
    Start start;
    const LsBlock *block = ls_block_table_find(ledger->heap->blocks, address);
    if (!ls_block_table_remove(ledger->starts, address, &start.entry) || !block)
        return (LsBlockLife){0};
    return describe_life(address, block, start, end, accesses);
}

void ls_access_ledger_put_back(LsAccessLedger *ledger, const LsBlockLife *life)
{
    if (life->address)
        store(ledger, life->address, (Start){{life->birth, life->accesses_before_reset}});
}

static void add_life(GArray *by_site, const LsBlockLife *life)
{
    if (life->site >= by_site->len)
        g_array_set_size(by_site, life->site + 1);
    double seconds = (double)(life->end - MIN(life->birth, life->end)) / 1e9;
    guint64 accesses = life->accesses - MIN(life->accesses_before_reset, life->accesses);
    ls_access_add(&g_array_index(by_site, LsAccess, life->site),
                  &(LsAccess){accesses, 1, life->size, accesses == 0, seconds, seconds, seconds});
}

void ls_access_ledger_settle(LsAccessLedger *ledger, const LsBlockLife *life)
{
    if (life->address && !ledger->heap->paused)
        add_life(ledger->dead, life);
}

typedef struct {
    const LsAccessLedger *ledger;
    LsCountAccesses count;
    gpointer data;
    guint64 now;
    GArray *by_site;
} Census;

static void add_live_blocks(const guint64 *addresses, LsBlock *blocks, guint count, gpointer data)
{
    const Census *census = data;
    for (guint i = 0; i < count; i++) {
        const LsBlock *entry = ls_block_table_find(census->ledger->starts, addresses[i]);
        if (!entry)
            continue;
        guint64 accesses = census->count(addresses[i], blocks[i].size + blocks[i].spare, census->data);
        LsBlockLife life =
            describe_life(addresses[i], &blocks[i], (Start){.entry = *entry}, census->now, accesses);
        add_life(census->by_site, &life);
    }
}

GArray *ls_access_ledger_list(const LsAccessLedger *ledger, guint64 now, LsCountAccesses count, gpointer data)
{
    GArray *by_site = g_array_set_size(g_array_copy(ledger->dead), ledger->heap->sites.sites->len);
    if (count)
        ls_block_table_foreach(ledger->heap->blocks, add_live_blocks,
                               &(Census){ledger, count, data, now, by_site});
    return by_site;
}

static void note_accesses(const guint64 *addresses, LsBlock *blocks, guint count, gpointer data)
{
    const Census *census = data;
    for (guint i = 0; i < count; i++) {
        Start *start = (Start *)ls_block_table_find(census->ledger->starts, addresses[i]);
        if (start)
            start->accesses_before_reset =
                census->count(addresses[i], blocks[i].size + blocks[i].spare, census->data);
    }
}

void ls_access_ledger_reset(LsAccessLedger *ledger, LsCountAccesses count, gpointer data)
{
    g_array_set_size(ledger->dead, 0);
    if (count)
        ls_block_table_foreach(ledger->heap->blocks, note_accesses, &(Census){ledger, count, data});
}
