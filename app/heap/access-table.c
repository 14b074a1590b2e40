#include "heap/access-table.h"

/* What a live block's counts start from. It is kept in a block table of its own, in place of the block. */
typedef union {
    struct {
        guint64 birth; /* the heap's own is only as exact as its batches of events */
        guint64 accesses_before_reset;
    };
    LsBlock entry;
} Start;

G_STATIC_ASSERT(sizeof(Start) == sizeof(LsBlock));

struct LsAccessTable {
    const LsHeap *heap;
    LsBlockTable *starts;
    GArray *dead; /* LsAccess, by bucket */
};

LsAccessTable *ls_access_table_new(const LsHeap *heap)
{
    LsAccessTable *table = g_new(LsAccessTable, 1);
    *table = (LsAccessTable){heap, ls_block_table_new(), g_array_new(FALSE, TRUE, sizeof(LsAccess))};
    return table;
}

void ls_access_table_free(LsAccessTable *table)
{
    ls_block_table_free(table->starts);
    g_array_unref(table->dead);
    g_free(table);
}

static void store(LsAccessTable *table, guint64 address, Start start)
{
    gboolean existed;
    const LsBlock *block = ls_block_table_find(table->heap->blocks, address);
    if (block)
        *ls_block_table_insert(table->starts, address, block->size, &existed) = start.entry;
}

void ls_access_table_begin(LsAccessTable *table, guint64 address, guint64 birth)
{
    store(table, address, (Start){{birth}});
}

static LsBlockLife describe_life(guint64 address, const LsBlock *block, Start start, guint64 end,
                                 guint64 accesses)
{
    return (LsBlockLife){address,     block->size, block->bucket, block->spare,
                         start.birth, end,         accesses,      start.accesses_before_reset};
}

LsBlockLife ls_access_table_take_out(LsAccessTable *table, guint64 address, guint64 end, guint64 accesses)
{
    Start start;
    const LsBlock *block = ls_block_table_find(table->heap->blocks, address);
    if (!ls_block_table_remove(table->starts, address, &start.entry) || !block)
        return (LsBlockLife){0};
    return describe_life(address, block, start, end, accesses);
}

void ls_access_table_put_back(LsAccessTable *table, const LsBlockLife *life)
{
    if (life->address)
        store(table, life->address, (Start){{life->birth, life->accesses_before_reset}});
}

void ls_block_life_add_to(const LsBlockLife *life, GArray *by_bucket)
{
    if (life->bucket >= by_bucket->len)
        g_array_set_size(by_bucket, life->bucket + 1);
    double seconds = (double)(life->end - MIN(life->birth, life->end)) / 1e9;
    guint64 accesses = life->accesses - MIN(life->accesses_before_reset, life->accesses);
    ls_access_add(
        &g_array_index(by_bucket, LsAccess, life->bucket),
        &(LsAccess){accesses, 1, life->size, accesses == 0 && !life->is_written, seconds, seconds, seconds});
}

void ls_access_table_add_dead(LsAccessTable *table, const LsBlockLife *life)
{
    if (life->address && !table->heap->paused)
        ls_block_life_add_to(life, table->dead);
}

typedef struct {
    const LsAccessTable *table;
    GArray *lives;
} Walk;

static void add_live_blocks(const guint64 *addresses, LsBlock *blocks, guint count, gpointer data)
{
    const Walk *walk = data;
    for (guint i = 0; i < count; i++) {
        const LsBlock *entry = ls_block_table_find(walk->table->starts, addresses[i]);
        if (!entry)
            continue;
        LsBlockLife life = describe_life(addresses[i], &blocks[i], (Start){.entry = *entry}, 0, 0);
        g_array_append_val(walk->lives, life);
    }
}

GArray *ls_access_table_list_dead(const LsAccessTable *table)
{
    return g_array_set_size(g_array_copy(table->dead), table->heap->buckets.buckets->len);
}

guint64 ls_access_table_list_live(const LsAccessTable *table, guint64 from, GArray *lives)
{
    return ls_block_table_foreach_from(table->heap->blocks, from, add_live_blocks, &(Walk){table, lives});
}

void ls_access_table_forget_dead(LsAccessTable *table)
{
    g_array_set_size(table->dead, 0);
}
