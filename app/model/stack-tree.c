#include "model/stack-tree.h"

#include "scan/graph.h"

enum { FIRST_INDEX_SIZE = 256 };

typedef guint64 (*KeyAt)(const GArray *array, guint32 position);

static void index_init(LsIndex *index, guint32 size)
{
    *index = (LsIndex){ls_large_array_new(size, sizeof *index->entries), size - 1};
}

static inline guint64 hash_of(guint64 key)
{
    key *= 0x9e3779b97f4a7c15;
    return key ^ key >> 29;
}

/* The entry with that key, or else the empty one where it belongs. */
static inline guint32 *index_probe(const LsIndex *index, const GArray *array, KeyAt key_at, guint64 key)
{
    for (guint64 i = hash_of(key);; i++) {
        guint32 *entry = &index->entries[i & index->mask];
        if (!*entry || key_at(array, *entry - 1) == key)
            return entry;
    }
}

static inline void index_add(LsIndex *index, guint32 position, guint64 key)
{
    guint64 i = hash_of(key);
    while (index->entries[i & index->mask])
        i++;
    index->entries[i & index->mask] = position + 1;
    index->count++;
}

static inline gboolean index_is_full(const LsIndex *index)
{
    return index->count > index->mask / 4 * 3;
}

/* Empties it too. The old entries go first, so that the two never take memory together. */
static void index_grow(LsIndex *index)
{
    g_free(index->entries);
    index_init(index, 2 * (index->mask + 1));
}

static inline guint64 node_key(const GArray *nodes, guint32 position)
{
    const LsStackNode *node = &g_array_index(nodes, LsStackNode, position);
    return (guint64)node->parent << 32 | node->location;
}

void ls_stack_tree_init(LsStackTree *tree)
{
    tree->nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(LsStackNode)), LS_FIRST_STACK);
    index_init(&tree->branches, FIRST_INDEX_SIZE);
}

void ls_stack_tree_clear(LsStackTree *tree)
{
    g_array_unref(tree->nodes);
    g_free(tree->branches.entries);
}

/* Most nodes directly follow their parent, and are found there. Only the others are in the index. */
static inline gboolean is_branch(LsStackId parent, LsStackId child)
{
    return parent < LS_FIRST_STACK || child != parent + 1;
}

static void grow_branches(LsStackTree *tree)
{
    index_grow(&tree->branches);
    for (LsStackId id = LS_FIRST_STACK; id < tree->nodes->len; id++) {
        if (is_branch(g_array_index(tree->nodes, LsStackNode, id).parent, id))
            index_add(&tree->branches, id, node_key(tree->nodes, id));
    }
}

LsStackId ls_stack_tree_child(LsStackTree *tree, LsStackId parent, guint32 location)
{
    guint64 key = (guint64)parent << 32 | location;
    LsStackId next = tree->nodes->len;
    if (is_branch(parent, next)) {
        if (parent >= LS_FIRST_STACK && node_key(tree->nodes, parent + 1) == key)
            return parent + 1;
        if (G_UNLIKELY(index_is_full(&tree->branches)))
            grow_branches(tree);
        guint32 *entry = index_probe(&tree->branches, tree->nodes, node_key, key);
        if (*entry)
            return *entry - 1;
        *entry = next + 1;
        tree->branches.count++;
    }
    g_array_append_vals(tree->nodes, &(LsStackNode){parent, location}, 1);
    return next;
}

gsize ls_stack_tree_bytes(const LsStackTree *tree)
{
    return tree->nodes->len * sizeof(LsStackNode) + (tree->branches.mask + 1UL) * sizeof(guint32);
}

static inline guint64 key_of_site(const LsSite *site)
{
    return (guint64)site->thread << 32 | site->stack;
}

static inline guint64 site_key(const GArray *sites, guint32 position)
{
    return key_of_site(&g_array_index(sites, LsSite, position));
}

void ls_site_table_init(LsSiteTable *table)
{
    table->sites = g_array_new(FALSE, TRUE, sizeof(LsSite));
    index_init(&table->index, FIRST_INDEX_SIZE);
}

void ls_site_table_clear(LsSiteTable *table)
{
    g_array_unref(table->sites);
    g_free(table->index.entries);
}

guint32 ls_site_table_find(LsSiteTable *table, const LsSite *wanted)
{
    if (G_UNLIKELY(index_is_full(&table->index))) {
        index_grow(&table->index);
        for (guint32 i = 0; i < table->sites->len; i++)
            index_add(&table->index, i, site_key(table->sites, i));
    }
    guint32 *entry = index_probe(&table->index, table->sites, site_key, key_of_site(wanted));
    if (!*entry) {
        g_array_append_vals(table->sites, wanted, 1);
        *entry = table->sites->len;
        table->index.count++;
    }
    return *entry - 1;
}
