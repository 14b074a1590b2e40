#include "model/block-table.h"

#include <string.h>
#include <sys/mman.h>

enum {
    SPAN_BITS = 9,
    LEAF_BITS = 21,
    BRANCH_BITS = 34,
    SPANS_PER_LEAF = 1 << (LEAF_BITS - SPAN_BITS),
    FAN_OUT = 1 << (BRANCH_BITS - LEAF_BITS), /* of the root too */
    N_CLASSES = 14,
    FIRST_SLAB_BYTES = 16 << 10,
    HUGE_PAGE = 2 << 20,
};

static const guint8 capacities[N_CLASSES] = {1, 2, 3, 4, 5, 6, 7, 8, 11, 16, 22, 32, 48, 64};

typedef struct {
    guint64 starts;
    guintptr cell; /* the entries' address, with their class in its low 4 bits */
} Span;

typedef struct {
    Span *leaves[FAN_OUT];
} Branch;

struct LsBlockTable {
    Branch *branches[FAN_OUT];
    gpointer free_cells[N_CLASSES]; /* linked through their first words */
    char *slab_next, *slab_end;
    gsize slab_bytes;
    GPtrArray *slabs;
};

G_STATIC_ASSERT(sizeof(LsBlock) == 16);

LsBlockTable *ls_block_table_new(void)
{
    LsBlockTable *table = g_new0(LsBlockTable, 1);
    table->slabs = g_ptr_array_new_with_free_func(g_aligned_free);
    table->slab_bytes = FIRST_SLAB_BYTES;
    return table;
}

void ls_block_table_free(LsBlockTable *table)
{
    for (guint i = 0; i < FAN_OUT; i++) {
        for (guint j = 0; table->branches[i] && j < FAN_OUT; j++)
            g_free(table->branches[i]->leaves[j]);
        g_free(table->branches[i]);
    }
    g_ptr_array_unref(table->slabs);
    g_free(table);
}

G_GNUC_NO_INLINE static void add_slab(LsBlockTable *table)
{
    gboolean huge = table->slab_bytes == HUGE_PAGE;
    gsize bytes = huge ? 16 * HUGE_PAGE : table->slab_bytes;
    table->slab_next = g_aligned_alloc(1, bytes, huge ? HUGE_PAGE : sizeof(LsBlock));
    table->slab_end = table->slab_next + bytes;
    g_ptr_array_add(table->slabs, table->slab_next);
    if (huge)
        madvise(table->slab_next, bytes, MADV_HUGEPAGE);
    else
        table->slab_bytes *= 2;
}

static inline LsBlock *entries_of(const Span *span)
{
    return (LsBlock *)(span->cell & ~(guintptr)15);
}

static inline guintptr take_cell(LsBlockTable *table, guint class)
{
    char *cell = table->free_cells[class];
    if (cell) {
        table->free_cells[class] = *(gpointer *)cell;
        return (guintptr)cell | class;
    }
    gsize bytes = capacities[class] * sizeof(LsBlock);
    if (G_UNLIKELY((gsize)(table->slab_end - table->slab_next) < bytes))
        add_slab(table);
    table->slab_next += bytes;
    return (guintptr)(table->slab_next - bytes) | class;
}

static inline void release_cell(LsBlockTable *table, const Span *span)
{
    *(gpointer *)entries_of(span) = table->free_cells[span->cell & 15];
    table->free_cells[span->cell & 15] = entries_of(span);
}

static inline Span *find_span(const LsBlockTable *table, guint64 address)
{
    const Branch *branch = ls_block_table_accepts(address) ? table->branches[address >> BRANCH_BITS] : NULL;
    Span *leaf = branch ? branch->leaves[(address >> LEAF_BITS) % FAN_OUT] : NULL;
    return leaf ? &leaf[(address >> SPAN_BITS) % SPANS_PER_LEAF] : NULL;
}

G_GNUC_NO_INLINE static Span *add_span(LsBlockTable *table, guint64 address)
{
    Branch **branch = &table->branches[address >> BRANCH_BITS];
    if (!*branch)
        *branch = g_new0(Branch, 1);
    (*branch)->leaves[(address >> LEAF_BITS) % FAN_OUT] = g_new0(Span, SPANS_PER_LEAF);
    return find_span(table, address);
}

static inline guint64 bit_of(guint64 address)
{
    return G_GUINT64_CONSTANT(1) << (address >> 3) % 64;
}

static inline guint rank_of(const Span *span, guint64 bit)
{
    return __builtin_popcountll(span->starts & (bit - 1));
}

LsBlock *ls_block_table_insert(LsBlockTable *table, guint64 address, gboolean *existed)
{
    Span *span = find_span(table, address);
    if (G_UNLIKELY(!span))
        span = add_span(table, address);
    guint64 bit = bit_of(address);
    guint rank = rank_of(span, bit), count = __builtin_popcountll(span->starts);
    *existed = (span->starts & bit) != 0;
    if (G_UNLIKELY(*existed))
        return entries_of(span) + rank;

    if (count == 0) {
        span->cell = take_cell(table, 0);
    } else if (count == capacities[span->cell & 15]) {
        Span old = *span;
        span->cell = take_cell(table, (old.cell & 15) + 1);
        for (guint i = 0; i < count; i++)
            entries_of(span)[i] = entries_of(&old)[i];
        release_cell(table, &old);
    }
    LsBlock *entries = entries_of(span);
    for (guint i = count; i > rank; i--)
        entries[i] = entries[i - 1];
    span->starts |= bit;
    return entries + rank;
}

gboolean ls_block_table_remove(LsBlockTable *table, guint64 address, LsBlock *removed)
{
    Span *span = find_span(table, address);
    guint64 bit = bit_of(address);
    if (G_UNLIKELY(!span || !(span->starts & bit)))
        return FALSE;
    LsBlock *entries = entries_of(span);
    guint rank = rank_of(span, bit);
    *removed = entries[rank];
    span->starts &= ~bit;
    for (guint i = rank, count = __builtin_popcountll(span->starts); i < count; i++)
        entries[i] = entries[i + 1];
    if (!span->starts)
        release_cell(table, span);
    return TRUE;
}

LsBlock *ls_block_table_find(LsBlockTable *table, guint64 address)
{
    const Span *span = find_span(table, address);
    return span && span->starts & bit_of(address) ? entries_of(span) + rank_of(span, bit_of(address)) : NULL;
}

LsBlock *ls_block_table_find_below(LsBlockTable *table, guint64 *address, guint64 reach)
{
    const guint64 span_bytes = 1 << SPAN_BITS;
    for (guint64 at = *address & ~7UL; at <= *address && *address - at <= reach;
         at = (at & -span_bytes) - 8) {
        const Span *span = find_span(table, at);
        guint64 candidates = span ? span->starts & (2 * bit_of(at) - 1) : 0;
        if (candidates) {
            *address = (at & -span_bytes) + 8UL * (63 - __builtin_clzll(candidates));
            return ls_block_table_find(table, *address);
        }
    }
    return NULL;
}

static void visit_leaf(const Span *leaf, guint64 base, LsVisitBlocks visit, gpointer data)
{
    for (guint64 i = 0; i < SPANS_PER_LEAF; i++) {
        guint64 addresses[64];
        guint count = 0;
        for (guint64 starts = leaf[i].starts; starts; starts &= starts - 1)
            addresses[count++] = base + (i << SPAN_BITS) + 8UL * __builtin_ctzll(starts);
        if (count)
            visit(addresses, entries_of(&leaf[i]), count, data);
    }
}

void ls_block_table_foreach(LsBlockTable *table, LsVisitBlocks visit, gpointer data)
{
    for (guint64 i = 0; i < FAN_OUT; i++) {
        for (guint64 j = 0; table->branches[i] && j < FAN_OUT; j++) {
            if (table->branches[i]->leaves[j])
                visit_leaf(table->branches[i]->leaves[j], i << BRANCH_BITS | j << LEAF_BITS, visit, data);
        }
    }
}
