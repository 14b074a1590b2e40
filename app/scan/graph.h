/* The pointer graph of one check: blocks, roots and edges. It knows nothing of processes or allocators, so
 * whatever works on it can be tested on made-up heaps. */
#pragma once

#include "scan/block-list.h"
#include "scan/block-types.h"
#include "snapshot/check.h"

/* An edge is the index of the block that it points into, with this bit set if it points into the block's
 * middle or to its end in a way that no known idiom explains, or is disguised. */
#define LS_EDGE_INTERIOR 0x80000000u

typedef guint32 LsEdge;

enum { LS_NO_FIELD = G_MAXUINT16 };

static inline guint32 ls_edge_target(LsEdge edge)
{
    return edge & ~LS_EDGE_INTERIOR;
}

/* A stretch of memory, or a thread's registers, in which every word is a root. */
typedef struct {
    LsHolderKind kind;
    gint32 tid; /* of the thread that it belongs to, or 0 */
    guint64 start, end;
} LsRoot;

typedef struct {
    guint64 source; /* the address of the pointer; meaningless in registers */
    guint32 root;
    LsEdge edge;
} LsRootEdge;

/* How a library's bookkeeping points at a block that it does not own. */
typedef enum {
    LS_WEAK_NOT,
    LS_WEAK_IN_TABLE,  /* which never hands it out */
    LS_WEAK_REFERENCE, /* by which the program may still get at it */
} LsWeakness;

typedef struct {
    guint32 source; /* LS_NO_BLOCK for a root */
    guint32 target;
    LsWeakness weakness;
} LsWeakEdge;

typedef struct {
    const LsBlockList *list;
    guint32 n_blocks; /* these three are the list's */
    const LsGraphBlock *blocks;
    const LsStackId *stacks;

    guint32 *first_edge; /* block i has edges[first_edge[i]] up to edges[first_edge[i + 1]] */
    LsEdge *edges;
    guint16
        *edge_fields; /* how many words into its block each edge lies, or LS_NO_FIELD. NULL without types. */
    LsBlockTypes *types;         /* or NULL */
    GArray *roots;               /* LsRoot */
    GArray *root_edges;          /* LsRootEdge */
    GArray *weak_edges;          /* LsWeakEdge: they hold nothing, and are not among the others */
    GArray *bookkeeping;         /* guint32: the blocks of the tables that such edges come from */
    guint n_unseen_requests;     /* that the kernel is working on. Each may hold blocks, and it will not say
                                    which. */
    const char *unseen_sentence; /* for the check, if those are something other than io_uring's */
    guint n_signal_stacks; /* blocks that the kernel may have as such, where nothing tells which they are */
    GArray *excused; /* guint32, or NULL: blocks that count as reachable, but hold nothing unless they are */
} LsGraph;

/* `first_edge` is zeroed. The caller sets `edges` to memory from g_malloc(). */
LsGraph *ls_graph_new(const LsBlockList *list);
void ls_graph_free(LsGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsGraph, ls_graph_free)

/* The block that covers `address`, or LS_NO_BLOCK. A binary search: not for every word of a heap. */
guint32 ls_graph_find_block(const LsGraph *graph, guint64 address);

/* Never NULL. */
static inline const LsBlockType *ls_graph_type(const LsGraph *graph, guint32 block)
{
    static const LsBlockType unknown;
    return graph->types ? &g_array_index(graph->types->table, LsBlockType, graph->types->numbers[block])
                        : &unknown;
}

/* NULL unless the block is one of GLib's well-known holders. */
static inline const LsRole *ls_graph_role(const LsGraph *graph, guint32 block)
{
    return graph->types ? g_hash_table_lookup(graph->types->roles, GUINT_TO_POINTER(block)) : NULL;
}

typedef struct {
    LsStackId stack;
    guint32 blocks;
    guint64 bytes;
} LsStackTotal;

/* An array of LsStackTotal, by stack, of the blocks whose verdict has its bit set in `wanted`. */
GArray *ls_graph_sum_by_stack(const LsGraph *graph, const guint8 *verdicts, guint wanted);

/* Whether the pointer surely holds its block. The C library points into the middle of its own blocks. */
static inline gboolean ls_edge_is_sure(const LsGraph *graph, LsEdge edge)
{
    return !(edge & LS_EDGE_INTERIOR) || (graph->blocks[ls_edge_target(edge)].flags & LS_BLOCK_RUNTIME);
}

/* For a breadth-first search that is at `queue[head]` and keeps a byte of `marks` for each block: starts the
 * three dependent loads for the blocks to come. Unless it is inlined early, GCC finds it without effect and
 * drops it. */
__attribute__((always_inline)) static inline void
ls_graph_prefetch(const LsGraph *graph, const guint8 *marks, const guint32 *queue, guint32 head, guint32 tail)
{
    const guint32 ahead = 12;
    if (head + 3 * ahead >= tail)
        return;
    __builtin_prefetch(&graph->first_edge[queue[head + 3 * ahead]]);
    __builtin_prefetch(&graph->edges[graph->first_edge[queue[head + 2 * ahead]]]);
    const guint32 *range = &graph->first_edge[queue[head + ahead]];
    if (range[0] < range[1]) {
        __builtin_prefetch(&marks[ls_edge_target(graph->edges[range[0]])]);
        __builtin_prefetch(&marks[ls_edge_target(graph->edges[range[1] - 1])]);
    }
}
