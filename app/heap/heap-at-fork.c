#include "heap/fork.h"

typedef struct {
    const LsFork *fork;
    const LsHeap *from;
    LsHeap *to;
    LsStackId *stacks;   /* for each of the parent's: whether it is wanted, and then its copy */
    guint32 *buckets;    /* the copy of each of the parent's, plus one; or 0 */
    GHashTable *changed; /* a set of key_of(), for the blocks that came or went since the fork began */
} Copy;

static gpointer key_of(guint64 address, gboolean in_pool)
{
    return GSIZE_TO_POINTER(2 * address + in_pool);
}

/* In the parent's order, by which the marker chooses the head of a cycle. */
static void copy_stacks(const Copy *copy)
{
    const LsHeap *from = copy->from;
    for (guint i = 0; i < from->buckets.buckets->len; i++)
        copy->stacks[ls_heap_bucket(from, i)->stack] |= ls_heap_bucket(from, i)->live_blocks > 0;
    for (guint i = 0; i < from->mapping_buckets.buckets->len; i++)
        copy->stacks[g_array_index(from->mapping_buckets.buckets, LsBucket, i).stack] = TRUE;
    for (guint i = copy->fork->start; i < from->journal->len; i++)
        copy->stacks[ls_heap_bucket(from, g_array_index(from->journal, LsHeapChange, i).block.bucket)
                         ->stack] = TRUE;

    const LsStackNode *nodes = (const LsStackNode *)from->stacks.nodes->data;
    for (LsStackId stack = from->stacks.nodes->len; stack-- > LS_FIRST_STACK;)
        copy->stacks[nodes[stack].parent] |= copy->stacks[stack];
    for (LsStackId stack = 0; stack < from->stacks.nodes->len; stack++) {
        if (stack < LS_FIRST_STACK)
            copy->stacks[stack] = stack;
        else if (copy->stacks[stack])
            copy->stacks[stack] = ls_stack_tree_child(&copy->to->stacks, copy->stacks[nodes[stack].parent],
                                                      nodes[stack].location);
    }
}

/* The child's one thread stands for all of the parent's. */
static guint32 copy_bucket(const Copy *copy, const LsBucketTable *from, guint32 position, LsBucketTable *to)
{
    const LsBucket *bucket = &g_array_index(from->buckets, LsBucket, position);
    return ls_bucket_table_find(to,
                                &(LsBucket){copy->stacks[bucket->stack], 0, bucket->call, bucket->traits});
}

static void copy_block(const Copy *copy, guint64 address, LsBlock block, gboolean in_pool)
{
    if (!copy->buckets[block.bucket])
        copy->buckets[block.bucket] =
            copy_bucket(copy, &copy->from->buckets, block.bucket, &copy->to->buckets) + 1;
    block.bucket = copy->buckets[block.bucket] - 1;
    block.birth = LS_BORN_BEFORE_FORK;
    ls_heap_add(copy->to, address, &block, in_pool);
}

static void copy_if_unchanged(const Copy *copy, guint64 address, const LsBlock *block, gboolean in_pool)
{
    if (block->birth < copy->fork->time || !g_hash_table_contains(copy->changed, key_of(address, in_pool)))
        copy_block(copy, address, *block, in_pool);
}

static void copy_neighbours(const guint64 *addresses, LsBlock *blocks, guint count, gpointer copy)
{
    for (guint i = 0; i < count; i++)
        copy_if_unchanged(copy, addresses[i], &blocks[i], FALSE);
}

static gboolean copy_pooled(gpointer address, gpointer block, gpointer copy)
{
    copy_if_unchanged(copy, GPOINTER_TO_SIZE(address), block, TRUE);
    return FALSE;
}

static void copy_mappings(const Copy *copy)
{
    for (LsRangeWalk walk = {copy->fork->mappings, LS_ALL_ADDRESSES}; ls_range_walk_next(&walk);) {
        guint32 bucket = walk.part.value;
        if (bucket != LS_ALLOCATORS_MAPPING)
            bucket = copy_bucket(copy, &copy->from->mapping_buckets, bucket, &copy->to->mapping_buckets);
        ls_heap_map(copy->to, walk.part.start, walk.part.end, bucket);
    }
}

/* If the first change at an address is a death, that block was there at the fork. */
static void copy_changed(const Copy *copy)
{
    const GArray *journal = copy->from->journal;
    for (guint i = copy->fork->start; i < journal->len; i++) {
        const LsHeapChange *change = &g_array_index(journal, LsHeapChange, i);
        guint64 address = change->address;
        gboolean is_first = g_hash_table_add(copy->changed, key_of(address, change->in_pool));
        if (i < copy->fork->end)
            ls_range_map_set(copy->fork->roots, address,
                             address + MAX(change->block.size + change->block.spare, 1), LS_UNSURE_BLOCK);
        else if (is_first && !change->is_birth)
            copy_block(copy, address, change->block, change->in_pool);
    }
}

void ls_fork_copy_heap(LsFork *fork, const LsHeap *parent)
{
    g_autofree LsStackId *stacks = g_new0(LsStackId, parent->stacks.nodes->len);
    g_autofree guint32 *buckets = g_new0(guint32, parent->buckets.buckets->len);
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
    Copy copy = {fork, parent, fork->heap = ls_heap_new(), stacks, buckets, changed};
    /* They are live in the child, but were not allocated by it. */
    copy.to->paused = TRUE;
    copy_stacks(&copy);
    copy_mappings(&copy);
    copy_changed(&copy);
    for (guint64 from = 0; from != LS_NO_MORE_BLOCKS;)
        from = ls_block_table_foreach_from(parent->blocks, from, copy_neighbours, &copy);
    g_tree_foreach(parent->pool_blocks, copy_pooled, &copy);
}
