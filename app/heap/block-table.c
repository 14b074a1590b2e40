#include "heap/block-table.h"

#include "base/range-index.h"

#include <string.h>
#include <sys/mman.h>

enum {
    SPAN_BITS = 9,
    LEAF_BITS = 21,
    BRANCH_BITS = 34,
    SPANS_PER_LEAF = 1 << (LEAF_BITS - SPAN_BITS),
    FAN_OUT = 1 << (BRANCH_BITS - LEAF_BITS),
    N_BRANCHES = 1 << (LS_ADDRESS_BITS - BRANCH_BITS),
    SLICE_BLOCKS = 1 << 16,
    N_CLASSES = 14,
    LARGEST_FIRST_CLASS = 7,
    FIRST_SLAB_BYTES = 16 << 10,
    HUGE_PAGE = 2 << 20,
};

static const guint8 capacities[N_CLASSES] = {1, 2, 3, 4, 5, 6, 7, 8, 11, 16, 22, 32, 48, 64};

/* A freed block keeps its entry while the span has others, as the allocator will soon hand the address out
 * again. */
#define FREED G_MAXUINT32

typedef struct {
    guint64 starts;    /* of freed blocks too */
    guint64 cell : 48; /* the entries' address, with its tag in the low bits */
    guint8 class;
    guint8 n_live;
} Span;

typedef struct {
    Span *leaves[FAN_OUT];
} Branch;

struct LsBlockTable {
    Branch *branches[N_BRANCHES];
    gpointer free_cells[N_CLASSES]; /* linked through their first words */
    char *slab_next, *slab_end;
    gsize slab_bytes;
    GPtrArray *slabs;
    GArray *leaves; /* guint64, sorted: the address of each */
};

G_STATIC_ASSERT(sizeof(LsBlock) == 16 && sizeof(Span) == 16);

LsBlockTable *ls_block_table_new(void)
{
    LsBlockTable *table = g_new0(LsBlockTable, 1);
    table->slabs = g_ptr_array_new_with_free_func(g_aligned_free);
    table->leaves = g_array_new(FALSE, FALSE, sizeof(guint64));
    table->slab_bytes = FIRST_SLAB_BYTES;
    return table;
}

static inline Span *find_span(const LsBlockTable *table, guint64 address)
{
    const Branch *branch = ls_block_table_accepts(address) ? table->branches[address >> BRANCH_BITS] : NULL;
    Span *leaf = branch ? branch->leaves[(address >> LEAF_BITS) % FAN_OUT] : NULL;
    return leaf ? &leaf[(address >> SPAN_BITS) % SPANS_PER_LEAF] : NULL;
}

void ls_block_table_free(LsBlockTable *table)
{
    for (guint i = 0; i < table->leaves->len; i++)
        g_free(find_span(table, g_array_index(table->leaves, guint64, i)));
    for (guint i = 0; i < table->leaves->len; i++)
        g_clear_pointer(&table->branches[g_array_index(table->leaves, guint64, i) >> BRANCH_BITS], g_free);
    g_array_unref(table->leaves);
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

/* Under memory tagging, our own pointers have four bits in their top byte, which each access must have too.
 */
#define TAG_SHIFT 56
#define TAG_MASK (~ls_untag(G_MAXUINT64) >> TAG_SHIFT & 15)

static inline LsBlock *entries_of(const Span *span)
{
    guint64 cell = span->cell;
    return (LsBlock *)((cell & ~TAG_MASK) | (cell & TAG_MASK) << TAG_SHIFT);
}

static void take_cell(LsBlockTable *table, Span *span, guint class)
{
    char *cell = table->free_cells[class];
    gsize bytes = capacities[class] * sizeof(LsBlock);
    if (cell) {
        table->free_cells[class] = *(gpointer *)cell;
    } else {
        if (G_UNLIKELY((gsize)(table->slab_end - table->slab_next) < bytes))
            add_slab(table);
        cell = table->slab_next;
        table->slab_next += bytes;
    }
    span->cell = (guintptr)cell | ((guintptr)cell >> TAG_SHIFT & TAG_MASK);
    span->class = class;
}

static inline void release_cell(LsBlockTable *table, const Span *span)
{
    *(gpointer *)entries_of(span) = table->free_cells[span->class];
    table->free_cells[span->class] = entries_of(span);
}

static void drop_freed(Span *span)
{
    if (span->n_live == __builtin_popcountll(span->starts))
        return;
    LsBlock *entry = entries_of(span), *kept = entry;
    for (guint64 rest = span->starts; rest; rest &= rest - 1, entry++) {
        gboolean is_live = entry->bucket != FREED;
        span->starts ^= is_live ? 0 : rest & -rest;
        *kept = *entry;
        kept += is_live;
    }
}

G_GNUC_NO_INLINE static Span *add_span(LsBlockTable *table, guint64 address)
{
    Branch **branch = &table->branches[address >> BRANCH_BITS];
    if (!*branch)
        *branch = g_new0(Branch, 1);
    (*branch)->leaves[(address >> LEAF_BITS) % FAN_OUT] = g_new0(Span, SPANS_PER_LEAF);
    guint64 base = address >> LEAF_BITS << LEAF_BITS;
    g_array_insert_val(table->leaves, ls_count_starts_up_to(table->leaves, base), base);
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

static void make_room(LsBlockTable *table, Span *span)
{
    drop_freed(span);
    if (span->n_live < capacities[span->class])
        return;
    Span old = *span;
    take_cell(table, span, old.class + 1);
    memcpy(entries_of(span), entries_of(&old), old.n_live * sizeof(LsBlock));
    release_cell(table, &old);
}

/* How many blocks of this size fit a span: a fresh heap fills up with one size after another. */
static guint first_class(guint64 size)
{
    guint first = 0;
    while (first < LARGEST_FIRST_CLASS && capacities[first] * (size + 16) < 1 << SPAN_BITS)
        first++;
    return first;
}

G_GNUC_NO_INLINE static LsBlock *add_entry(LsBlockTable *table, Span *span, guint64 address, guint64 size)
{
    if (!span)
        span = add_span(table, address);
    if (!span->starts)
        take_cell(table, span, first_class(size));
    else if (__builtin_popcountll(span->starts) == capacities[span->class])
        make_room(table, span);
    guint64 bit = bit_of(address);
    LsBlock *entry = entries_of(span) + rank_of(span, bit);
    if (span->starts > bit)
        memmove(entry + 1, entry, __builtin_popcountll(span->starts & -bit) * sizeof *entry);
    span->starts |= bit;
    span->n_live++;
    return entry;
}

LsBlock *ls_block_table_insert(LsBlockTable *table, guint64 address, guint64 size, gboolean *existed)
{
    Span *span = find_span(table, address);
    *existed = FALSE;
    if (!span || !(span->starts & bit_of(address)))
        return add_entry(table, span, address, size);
    LsBlock *entry = entries_of(span) + rank_of(span, bit_of(address));
    *existed = entry->bucket != FREED;
    span->n_live += !*existed;
    return entry;
}

static inline LsBlock *find_in_span(const Span *span, guint64 address)
{
    if (G_UNLIKELY(!span || !(span->starts & bit_of(address))))
        return NULL;
    LsBlock *entry = entries_of(span) + rank_of(span, bit_of(address));
    return G_LIKELY(entry->bucket != FREED) ? entry : NULL;
}

gboolean ls_block_table_remove(LsBlockTable *table, guint64 address, LsBlock *removed)
{
    Span *span = find_span(table, address);
    LsBlock *entry = find_in_span(span, address);
    if (G_UNLIKELY(!entry))
        return FALSE;
    *removed = *entry;
    entry->bucket = FREED;
    if (--span->n_live == 0) {
        release_cell(table, span);
        span->starts = 0;
    }
    return TRUE;
}

void ls_block_table_prefetch(const LsBlockTable *table, const guint64 *addresses, guint count)
{
    static const Span no_span;
    const Span *spans[LS_MOST_PREFETCHED];
    for (guint i = 0; i < count; i++)
        __builtin_prefetch(spans[i] = find_span(table, addresses[i]) ?: &no_span);
    for (guint i = 0; i < count; i++)
        __builtin_prefetch(entries_of(spans[i]) + rank_of(spans[i], bit_of(addresses[i])), 1);
}

LsBlock *ls_block_table_find(LsBlockTable *table, guint64 address)
{
    return find_in_span(find_span(table, address), address);
}

LsBlock *ls_block_table_find_below(LsBlockTable *table, guint64 *address, guint64 reach)
{
    const guint64 span_bytes = 1 << SPAN_BITS;
    for (guint64 at = *address & ~7UL; at <= *address && *address - at <= reach;
         at = (at & -span_bytes) - 8) {
        Span *span = find_span(table, at);
        if (span)
            drop_freed(span);
        guint64 candidates = span ? span->starts & (2 * bit_of(at) - 1) : 0;
        if (candidates) {
            *address = (at & -span_bytes) + 8UL * (63 - __builtin_clzll(candidates));
            return ls_block_table_find(table, *address);
        }
    }
    return NULL;
}

/* Returns how many blocks it has. */
static guint visit_leaf(Span *leaf, guint64 base, LsVisitBlocks visit, gpointer data)
{
    guint total = 0;
    for (guint64 i = 0; i < SPANS_PER_LEAF; i++) {
        if (!leaf[i].starts)
            continue;
        guint64 addresses[64];
        guint count = 0;
        drop_freed(&leaf[i]);
        for (guint64 starts = leaf[i].starts; starts; starts &= starts - 1)
            addresses[count++] = base + (i << SPAN_BITS) + 8UL * __builtin_ctzll(starts);
        if (count)
            visit(addresses, entries_of(&leaf[i]), count, data);
        total += count;
    }
    return total;
}

guint64 ls_block_table_foreach_from(LsBlockTable *table, guint64 from, LsVisitBlocks visit, gpointer data)
{
    guint visited = 0;
    for (guint i = from ? ls_count_starts_up_to(table->leaves, from - 1) : 0; i < table->leaves->len; i++) {
        guint64 base = g_array_index(table->leaves, guint64, i);
        if (visited >= SLICE_BLOCKS)
            return base;
        visited += visit_leaf(find_span(table, base), base, visit, data);
    }
    return LS_NO_MORE_BLOCKS;
}
