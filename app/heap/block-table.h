/* The live blocks of a heap, indexed by address.
 *
 *   span  512 bytes of address space: a bitmap of where blocks start, and their entries in order
 *   leaf  the spans of 2 MB
 *
 * Neighbours in the heap are neighbours here, so the table is as kind to the cache as the program is, and it
 * can be listed in order without sorting. */
#pragma once

#include "preload/arch/addresses.h"

#include <glib.h>

#define LS_LARGEST_BLOCK ((G_GUINT64_CONSTANT(1) << 42) - 1)
enum { LS_LARGEST_SPARE = (1 << 18) - 1 };

typedef struct {
    union {
        struct {
            guint64 size : 42;
            guint64 spare : 18; /* bytes past `size` that the program has learned it may use */
            guint64 ignored : 1;
            guint64 orphaned : 1; /* a module's data pointed to it when the module was unloaded */
            guint64 is_newer : 1; /* than the listing that is under way, and has yet to pass it */
        };
        guint64 size_and_flags;
    };
    guint32 bucket;
    float birth; /* seconds */
} LsBlock;

typedef struct LsBlockTable LsBlockTable;

LsBlockTable *ls_block_table_new(void);
void ls_block_table_free(LsBlockTable *table);

/* No allocator returns any other address. */
static inline gboolean ls_block_table_accepts(guint64 address)
{
    return (address & ~((G_GUINT64_CONSTANT(1) << LS_ADDRESS_BITS) - 8)) == 0;
}

/* The entry for the caller to fill, valid until the next change. `existed` tells if it holds a block already.
 */
LsBlock *ls_block_table_insert(LsBlockTable *table, guint64 address, guint64 size, gboolean *existed);

gboolean ls_block_table_remove(LsBlockTable *table, guint64 address, LsBlock *removed);

/* Fetches into the cache what changes at these addresses will touch. Any numbers will do. */
enum { LS_MOST_PREFETCHED = 64 };
void ls_block_table_prefetch(const LsBlockTable *table, const guint64 *addresses, guint count);

LsBlock *ls_block_table_find(LsBlockTable *table, guint64 address);

/* The nearest block that starts from `*address - reach` to `*address`, which is set to its start; or NULL. */
LsBlock *ls_block_table_find_below(LsBlockTable *table, guint64 *address, guint64 reach);

/* Gets neighbouring blocks, `count` at a time. */
typedef void (*LsVisitBlocks)(const guint64 *addresses, LsBlock *blocks, guint count, gpointer data);

#define LS_NO_MORE_BLOCKS G_MAXUINT64

/* Visits one slice of the table, of some 100,000 blocks, in the order of their addresses. `from` is 0 at
 * first, and then what the call before returned, until that is LS_NO_MORE_BLOCKS. The table may change
 * between the calls. */
guint64 ls_block_table_foreach_from(LsBlockTable *table, guint64 from, LsVisitBlocks visit, gpointer data);
