#include "model/access-ledger.h"

#include "model/stack-sums.h"

struct LsAccessLedger {
    const LsHeap *heap;
    GHashTable *births;       /* by address; the heap's own are only as exact as its batches of events */
    GHashTable *before_reset; /* accesses, by address */
    GArray *dead;             /* LsAccess, by site */
};

LsAccessLedger *ls_access_ledger_new(const LsHeap *heap)
{
    LsAccessLedger *ledger = g_new(LsAccessLedger, 1);
    *ledger = (LsAccessLedger){heap, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                               g_array_new(FALSE, TRUE, sizeof(LsAccess))};
    return ledger;
}

void ls_access_ledger_free(LsAccessLedger *ledger)
{
    g_hash_table_unref(ledger->births);
    g_hash_table_unref(ledger->before_reset);
    g_array_unref(ledger->dead);
    g_free(ledger);
}

static void store(GHashTable *table, guint64 address, guint64 value)
{
    g_hash_table_insert(table, GSIZE_TO_POINTER(address), GSIZE_TO_POINTER(value));
}

static guint64 look_up(GHashTable *table, guint64 address)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(table, GSIZE_TO_POINTER(address)));
}

static guint64 take(GHashTable *table, guint64 address)
{
    gpointer value = NULL;
    g_hash_table_steal_extended(table, GSIZE_TO_POINTER(address), NULL, &value);
    return GPOINTER_TO_SIZE(value);
}

void ls_access_ledger_begin(LsAccessLedger *ledger, guint64 address, guint64 birth)
{
    store(ledger->births, address, birth);
}

LsBlockLife ls_access_ledger_take_out(LsAccessLedger *ledger, guint64 address, guint64 end, guint64 accesses)
{
    guint64 birth = take(ledger->births, address), before_reset = take(ledger->before_reset, address);
    const LsBlock *block = birth ? ls_block_table_find(ledger->heap->blocks, address) : NULL;
    if (!block)
        return (LsBlockLife){0};
    return (LsBlockLife){address, block->size, block->site, birth, end, accesses, before_reset};
}

void ls_access_ledger_put_back(LsAccessLedger *ledger, const LsBlockLife *life)
{
    if (life->address) {
        store(ledger->births, life->address, life->birth);
        store(ledger->before_reset, life->address, life->accesses_before_reset);
    }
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
        LsBlockLife life = {addresses[i], blocks[i].size + blocks[i].spare, blocks[i].site,
                            look_up(census->ledger->births, addresses[i]), census->now};
        if (!life.birth)
            continue;
        life.accesses = census->count(life.address, life.size, census->data);
        life.accesses_before_reset = look_up(census->ledger->before_reset, life.address);
        life.size = blocks[i].size;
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
        guint64 accesses = census->count(addresses[i], blocks[i].size + blocks[i].spare, census->data);
        if (accesses)
            store(census->ledger->before_reset, addresses[i], accesses);
    }
}

void ls_access_ledger_reset(LsAccessLedger *ledger, LsCountAccesses count, gpointer data)
{
    g_array_set_size(ledger->dead, 0);
    if (count)
        ls_block_table_foreach(ledger->heap->blocks, note_accesses, &(Census){ledger, count, data});
}
