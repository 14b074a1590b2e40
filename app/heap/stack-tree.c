#include "heap/stack-tree.h"

#include "base/large-array.h"

#define NOT_INDEXED G_MAXUINT64
#define NOT_FOUND G_MAXUINT32

enum { FIRST_INDEX_SIZE = 256, PREFETCH_DISTANCE = 96 };

/* The stack is in the upper half. */
typedef guint64 (*KeyAt)(const GArray *array, guint32 position);

static void index_init(LsIndex *index)
{
    *index = (LsIndex){.has_key = g_array_new(FALSE, TRUE, sizeof(guint64))};
}

static void index_clear(LsIndex *index)
{
    g_free(index->entries);
    g_array_unref(index->has_key);
}

static inline guint64 hash_of(guint64 key)
{
    key = (key ^ key >> 31) * 0x9e3779b97f4a7c15;
    return key >> 32;
}

static inline void index_catch_up(LsIndex *index, const GArray *array, KeyAt key_at)
{
    if (G_UNLIKELY(index->n_keys >= index->mask / 4 * 3)) {
        /* The old entries go first, so that the two never take memory together. */
        g_free(index->entries);
        for (index->mask |= FIRST_INDEX_SIZE - 1; index->n_keys >= index->mask / 4 * 3;)
            index->mask = 2 * index->mask + 1;
        index->entries = ls_large_array_new(index->mask + 1UL, sizeof *index->entries);
        index->n_seen = 0;
    }
    for (guint32 position = index->n_seen; position < array->len; position++) {
        if (position + PREFETCH_DISTANCE < array->len)
            __builtin_prefetch(
                &index->entries[hash_of(key_at(array, position + PREFETCH_DISTANCE)) & index->mask]);
        guint64 key = key_at(array, position), i = hash_of(key);
        if (key == NOT_INDEXED)
            continue;
        while (index->entries[i & index->mask])
            i++;
        index->entries[i & index->mask] = position + 1;
    }
    index->n_seen = array->len;
}

/* If it returns NOT_FOUND, the caller appends an element with that key. */
static inline __attribute__((always_inline)) guint32 index_find(LsIndex *index, const GArray *array,
                                                                KeyAt key_at, guint64 key)
{
    LsStackId stack = key >> 32;
    if (G_UNLIKELY(stack / 64 >= index->has_key->len))
        g_array_set_size(index->has_key, stack / 64 + 64);
    guint64 *bits = &g_array_index(index->has_key, guint64, stack / 64), bit = 1UL << stack % 64;
    if (*bits & bit) {
        index_catch_up(index, array, key_at);
        for (guint64 i = hash_of(key); index->entries[i & index->mask]; i++) {
            if (key_at(array, index->entries[i & index->mask] - 1) == key)
                return index->entries[i & index->mask] - 1;
        }
    }
    *bits |= bit;
    index->n_keys++;
    return NOT_FOUND;
}

/* Most nodes directly follow their parent, and are found there. Only the others are in the index. */
static inline gboolean is_branch(LsStackId parent, LsStackId child)
{
    return parent < LS_FIRST_STACK || child != parent + 1;
}

static inline guint64 branch_key(const GArray *nodes, guint32 position)
{
    const LsStackNode *node = &g_array_index(nodes, LsStackNode, position);
    return position >= LS_FIRST_STACK && is_branch(node->parent, position)
               ? (guint64)node->parent << 32 | node->location
               : NOT_INDEXED;
}

void ls_stack_tree_init(LsStackTree *tree)
{
    tree->nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(LsStackNode)), LS_FIRST_STACK);
    index_init(&tree->branches);
}

void ls_stack_tree_clear(LsStackTree *tree)
{
    g_array_unref(tree->nodes);
    index_clear(&tree->branches);
}

LsStackId ls_stack_tree_child(LsStackTree *tree, LsStackId parent, guint32 location)
{
    LsStackId next = tree->nodes->len;
    if (is_branch(parent, next)) {
        const LsStackNode *following = &g_array_index(tree->nodes, LsStackNode, parent + 1);
        if (parent >= LS_FIRST_STACK && following->parent == parent && following->location == location)
            return parent + 1;
        LsStackId found =
            index_find(&tree->branches, tree->nodes, branch_key, (guint64)parent << 32 | location);
        if (found != NOT_FOUND)
            return found;
    }
    g_array_append_vals(tree->nodes, &(LsStackNode){parent, location}, 1);
    return next;
}

gsize ls_stack_tree_bytes(const LsStackTree *tree)
{
    return tree->nodes->len * sizeof(LsStackNode) + tree->branches.mask * sizeof(guint32);
}

static inline guint64 key_of_bucket(const LsBucket *bucket)
{
    return (guint64)bucket->stack << 32 | bucket->thread;
}

static inline guint64 bucket_key(const GArray *buckets, guint32 position)
{
    return key_of_bucket(&g_array_index(buckets, LsBucket, position));
}

void ls_bucket_table_init(LsBucketTable *table)
{
    table->buckets = g_array_new(FALSE, TRUE, sizeof(LsBucket));
    index_init(&table->index);
}

void ls_bucket_table_clear(LsBucketTable *table)
{
    g_array_unref(table->buckets);
    index_clear(&table->index);
}

guint32 ls_bucket_table_find(LsBucketTable *table, const LsBucket *wanted)
{
    guint32 found = index_find(&table->index, table->buckets, bucket_key, key_of_bucket(wanted));
    return found != NOT_FOUND ? found : g_array_append_vals(table->buckets, wanted, 1)->len - 1;
}
