#include "graph/marker.h"

#include "base/large-array.h"
#include "graph/reach.h"

#include <glib/gi18n.h>
#include <string.h>

/* A block's states before it has its verdict. */
enum {
    UNREACHED = LS_N_VERDICTS,
    SEEN,      /* from some unreached block */
    UNCOUNTED, /* indirect, and not yet counted under a head */
    DOUBTED,   /* possible, and counted under a head */
};

#define STATE(state) (1u << (state))

typedef struct {
    const LsGraph *graph;
    guint8 *states;
    guint32 *queue; /* after a flood, the blocks that it took */
    guint32 queue_length;
    GArray *suspects; /* the blocks that are not reachable, those first that make the best heads */

    LsMarkRules given;
    GHashTable *makers;      /* a stack -> LsMaker + 1 */
    GHashTable *rules;       /* key_of(), with bits for orphans and weakness -> what `suppress` said */
    GHashTable *weaknesses;  /* a block that only weak edges lead to -> LsWeakness */
    GHashTable *lost_counts; /* a stack -> its heads */

    LsCheck *check;
    GHashTable *leak_numbers; /* key_of() -> index into the check's leaks, plus 1 */
} Marker;

static gpointer key_of(LsStackId stack, LsVerdict verdict)
{
    return GSIZE_TO_POINTER((gsize)stack * LS_N_VERDICTS + verdict);
}

static void add_block(LsAmount *amount, const LsGraphBlock *block)
{
    amount->bytes += block->size;
    amount->blocks++;
}

static void enqueue(Marker *marker, guint32 block, guint8 state)
{
    marker->states[block] = state;
    marker->queue[marker->queue_length++] = block;
}

/* Spreads `to` from the queued blocks over all those whose state is among `from`. */
static void flood(Marker *marker, guint from, guint8 to)
{
    const LsGraph *graph = marker->graph;
    guint8 *states = marker->states;
    guint32 *queue = marker->queue, tail = marker->queue_length;

    for (guint32 head = 0; head < tail; head++) {
        ls_graph_prefetch(graph, states, queue, head, tail);
        guint32 end = graph->first_edge[queue[head] + 1];
        for (guint32 i = graph->first_edge[queue[head]]; i < end; i++) {
            guint32 target = ls_edge_target(graph->edges[i]);
            if (from & STATE(states[target])) {
                states[target] = to;
                queue[tail++] = target;
            }
        }
    }
    marker->queue_length = tail;
}

static void flood_from(Marker *marker, guint32 block, guint from, guint8 to)
{
    marker->queue_length = 0;
    enqueue(marker, block, to);
    flood(marker, from, to);
}

static void mark_possible(Marker *marker)
{
    const LsGraph *graph = marker->graph;
    marker->queue_length = 0;
    for (guint i = 0; i < graph->root_edges->len; i++) {
        guint32 target = ls_edge_target(g_array_index(graph->root_edges, LsRootEdge, i).edge);
        if (marker->states[target] == UNREACHED)
            enqueue(marker, target, LS_VERDICT_POSSIBLE);
    }

    /* Interior edges that matter are rare, so this looks through the edges in order, and not block by block.
     */
    guint32 source = 0;
    for (guint32 i = 0; i < graph->first_edge[graph->n_blocks]; i++) {
        LsEdge edge = graph->edges[i];
        if (!(edge & LS_EDGE_INTERIOR) || marker->states[ls_edge_target(edge)] != UNREACHED)
            continue;
        while (graph->first_edge[source + 1] <= i)
            source++;
        if (marker->states[source] == LS_VERDICT_REACHABLE)
            enqueue(marker, ls_edge_target(edge), LS_VERDICT_POSSIBLE);
    }
    flood(marker, STATE(UNREACHED), LS_VERDICT_POSSIBLE);
}

/* A weak reference in a lost block is of no use to the program. */
static void find_weaknesses(Marker *marker)
{
    const GArray *edges = marker->graph->weak_edges;
    for (LsWeakness weakness = LS_WEAK_REFERENCE; weakness > LS_WEAK_NOT; weakness--) {
        marker->queue_length = 0;
        for (guint i = 0; i < edges->len; i++) {
            const LsWeakEdge *edge = &g_array_index(edges, LsWeakEdge, i);
            gboolean is_live = edge->source == LS_NO_BLOCK || marker->states[edge->source] < LS_N_VERDICTS;
            if (marker->states[edge->target] == UNREACHED &&
                (is_live ? edge->weakness : LS_WEAK_IN_TABLE) == weakness)
                enqueue(marker, edge->target, SEEN);
        }
        flood(marker, STATE(UNREACHED), SEEN);
        for (guint32 i = 0; i < marker->queue_length; i++)
            g_hash_table_insert(marker->weaknesses, GUINT_TO_POINTER(marker->queue[i]),
                                GUINT_TO_POINTER(weakness));
    }
    GHashTableIter iter;
    gpointer block;
    for (g_hash_table_iter_init(&iter, marker->weaknesses); g_hash_table_iter_next(&iter, &block, NULL);)
        marker->states[GPOINTER_TO_UINT(block)] = UNREACHED;
}

/* Stacks are numbered as they first allocate, and an owner is mostly made before its parts. Unlike the order
 * of addresses, this is the same for every cycle of a kind, and in every run. */
static int compare_as_heads(gconstpointer first, gconstpointer second, gpointer data)
{
    const LsGraph *graph = data;
    guint32 a = *(const guint32 *)first, b = *(const guint32 *)second;
    if (graph->stacks[a] != graph->stacks[b])
        return graph->stacks[a] < graph->stacks[b] ? -1 : 1;
    return (graph->blocks[a].size < graph->blocks[b].size) - (graph->blocks[a].size > graph->blocks[b].size);
}

static LsMaker find_maker(const Marker *marker, guint32 block)
{
    LsStackId stack = marker->graph->stacks[block];
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(marker->makers, GUINT_TO_POINTER(stack)));
    if (!known) {
        known = 1 + (marker->given.find_maker ? marker->given.find_maker(stack, marker->given.data)
                                              : LS_MAKER_PROGRAM);
        g_hash_table_insert(marker->makers, GUINT_TO_POINTER(stack), GUINT_TO_POINTER(known));
    }
    return known - 1;
}

/* A widget lies on one cycle with the toolkit's objects for its style, some of which are older. It is the one
 * that the program knows of. */
static void prefer_programs_objects(const Marker *marker)
{
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(guint32));
    guint kept = 0;
    for (guint i = 0; i < marker->suspects->len; i++) {
        guint32 block = g_array_index(marker->suspects, guint32, i);
        gboolean is_instance = ls_graph_type(marker->graph, block)->shape == LS_SHAPE_GOBJECT;
        if (find_maker(marker, block) >= (is_instance ? LS_MAKER_CALL : LS_MAKER_TEMPLATE))
            g_array_index(marker->suspects, guint32, kept++) = block;
        else
            g_array_append_val(others, block);
    }
    g_array_append_vals(g_array_set_size(marker->suspects, kept), others->data, others->len);
}

/* Only now do the C library's blocks become reachable, so that those that no root reaches hold nothing. */
static void collect_suspects(Marker *marker)
{
    const GArray *excused = marker->graph->excused;
    for (guint i = 0; excused && i < excused->len; i++)
        marker->states[g_array_index(excused, guint32, i)] = LS_VERDICT_REACHABLE;
    LsAmount reachable = {0};
    for (guint32 i = 0; i < marker->graph->n_blocks; i++) {
        const LsGraphBlock *block = &marker->graph->blocks[i];
        if (block->flags & LS_BLOCK_RUNTIME)
            marker->states[i] = LS_VERDICT_REACHABLE;
        if (marker->states[i] == LS_VERDICT_REACHABLE)
            add_block(&reachable, block);
        else
            g_array_append_val(marker->suspects, i);
    }
    marker->check->totals[LS_VERDICT_REACHABLE] = reachable;
    g_array_sort_with_data(marker->suspects, compare_as_heads, (gpointer)marker->graph);
    if (marker->graph->weak_edges->len)
        prefer_programs_objects(marker);
}

/* Returns the heads: one block of each strongly connected component that no other lost block points into. The
 * first pass floods from each block that is not yet seen, so no start is reachable from an earlier one. The
 * second goes backwards, and keeps the starts that are not reachable from a later one either. */
static GArray *find_heads(Marker *marker)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint i = 0; i < marker->suspects->len; i++) {
        guint32 block = g_array_index(marker->suspects, guint32, i);
        if (marker->states[block] == UNREACHED) {
            flood_from(marker, block, STATE(UNREACHED), SEEN);
            g_array_append_val(starts, block);
        }
    }

    GArray *heads = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint i = starts->len; i-- > 0;) {
        guint32 block = g_array_index(starts, guint32, i);
        if (marker->states[block] == SEEN) {
            flood_from(marker, block, STATE(SEEN), UNCOUNTED);
            marker->states[block] = LS_VERDICT_LOST;
            g_array_append_val(heads, block);
        }
    }
    return heads;
}

static LsLeak *find_leak(const Marker *marker, LsStackId stack, LsVerdict verdict)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(marker->leak_numbers, key_of(stack, verdict)));
    return number ? &g_array_index(marker->check->leaks, LsLeak, number - 1) : NULL;
}

/* Valid until the next call. */
static LsLeak *leak_of(Marker *marker, guint32 block)
{
    LsStackId stack = marker->graph->stacks[block];
    LsVerdict verdict = marker->states[block];
    LsLeak *known = find_leak(marker, stack, verdict);
    if (known)
        return known;

    GArray *leaks = marker->check->leaks;
    LsLeak leak = {
        .verdict = verdict,
        .stack = stack,
        .call = marker->graph->blocks[block].call,
        .blocks = g_array_new(FALSE, FALSE, sizeof(LsListedBlock)),
    };
    g_array_append_val(leaks, leak);
    g_hash_table_insert(marker->leak_numbers, key_of(stack, verdict), GUINT_TO_POINTER(leaks->len));
    return &g_array_index(leaks, LsLeak, leaks->len - 1);
}

static const char *find_rule(Marker *marker, guint32 block)
{
    const LsGraph *graph = marker->graph;
    if (graph->blocks[block].flags & LS_BLOCK_IGNORED)
        return _("ignored by the program");
    if (!marker->given.suppress)
        return NULL;

    LsVerdict verdict = marker->states[block] == UNCOUNTED ? LS_VERDICT_INDIRECT : marker->states[block];
    gsize is_orphan = (graph->blocks[block].flags & LS_BLOCK_ORPHANED) != 0;
    LsWeakness weakness =
        verdict == LS_VERDICT_LOST
            ? GPOINTER_TO_UINT(g_hash_table_lookup(marker->weaknesses, GUINT_TO_POINTER(block)))
            : LS_WEAK_NOT;
    gpointer key = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(key_of(graph->stacks[block], verdict)) << 3 |
                                    weakness << 1 | is_orphan),
             rule;
    if (!g_hash_table_lookup_extended(marker->rules, key, NULL, &rule)) {
        LsStackId stack = graph->stacks[block];
        guint n_lost = GPOINTER_TO_UINT(g_hash_table_lookup(marker->lost_counts, GUINT_TO_POINTER(stack)));
        rule = (gpointer)marker->given.suppress(&(LsSuspect){&graph->blocks[block], stack, verdict, n_lost,
                                                             weakness, ls_graph_type(graph, block)->name},
                                                marker->given.data);
        g_hash_table_insert(marker->rules, key, rule);
    }
    return rule;
}

static GHashTable *count_lost_by_stack(const Marker *marker)
{
    GHashTable *counts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < marker->suspects->len; i++) {
        guint32 block = g_array_index(marker->suspects, guint32, i);
        gpointer stack = GUINT_TO_POINTER(marker->graph->stacks[block]);
        if (marker->states[block] == LS_VERDICT_LOST)
            g_hash_table_insert(counts, stack,
                                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, stack)) + 1));
    }
    return counts;
}

/* An io_uring request has at most one pointer to blocks of a kind. So a stack's heads may all be the
 * kernel's, unless they outnumber the requests. One that is suppressed anyway may stay lost. */
static void mark_kernels_blocks(Marker *marker, const GArray *heads)
{
    const LsGraph *graph = marker->graph;
    const guint32 *head = (const guint32 *)heads->data;
    for (guint first = 0, end = 0; first < heads->len; first = end) {
        while (end < heads->len && graph->stacks[head[end]] == graph->stacks[head[first]])
            end++;
        for (guint i = first; end - first <= graph->n_unseen_requests && i < end; i++) {
            if (!find_rule(marker, head[i]))
                flood_from(marker, head[i], STATE(UNCOUNTED), LS_VERDICT_POSSIBLE);
        }
    }
}

/* Nothing shows that the kernel does hold such a block, so it must not pass for "no leaks". */
static void report_kernels_blocks(const Marker *marker, const GArray *heads)
{
    gboolean found = FALSE;
    for (guint i = 0; i < heads->len; i++)
        found |= marker->states[g_array_index(heads, guint32, i)] == LS_VERDICT_POSSIBLE;
    if (found)
        g_ptr_array_add(
            marker->check->blind_spots,
            g_strdup(marker->graph->unseen_sentence
                         ?: _("Some possibly lost blocks are lost unless an io_uring request in progress "
                              "holds them, which the kernel does not show. Finish or cancel the requests "
                              "before the check, or suppress those blocks.")));
}

/* Likewise, a few blocks of a size that suits it may be the threads' alternate signal stacks. */
static void mark_signal_stacks(Marker *marker, const GArray *heads)
{
    const LsRange sizes = {2 << 10, 9 << 20};
    for (guint i = 0; marker->graph->n_signal_stacks && i < heads->len; i++) {
        guint32 head = g_array_index(heads, guint32, i);
        gpointer count =
            g_hash_table_lookup(marker->lost_counts, GUINT_TO_POINTER(marker->graph->stacks[head]));
        if (marker->states[head] == LS_VERDICT_LOST &&
            ls_range_contains(sizes, marker->graph->blocks[head].size) &&
            GPOINTER_TO_UINT(count) <= marker->graph->n_signal_stacks &&
            !ls_graph_type(marker->graph, head)->name)
            flood_from(marker, head, STATE(UNCOUNTED), LS_VERDICT_POSSIBLE);
    }
}

/* All that a suppressed block holds goes with it, so whatever is left still has its head. */
static void mark_suppressed(Marker *marker)
{
    const guint leaked = STATE(LS_VERDICT_LOST) | STATE(UNCOUNTED) | STATE(LS_VERDICT_POSSIBLE);
    for (guint i = 0; i < marker->suspects->len; i++) {
        guint32 block = g_array_index(marker->suspects, guint32, i);
        const char *rule = marker->states[block] == LS_VERDICT_SUPPRESSED ? NULL : find_rule(marker, block);
        if (!rule)
            continue;
        flood_from(marker, block, leaked, LS_VERDICT_SUPPRESSED);
        for (guint32 taken = 0; taken < marker->queue_length; taken++) {
            LsLeak *leak = leak_of(marker, marker->queue[taken]);
            if (!leak->suppression)
                leak->suppression = g_strdup(rule);
        }
    }
}

static LsLeak *count_under_head(Marker *marker, guint32 head, LsVerdict verdict, guint8 state_of_rest)
{
    flood_from(marker, head, STATE(UNCOUNTED), state_of_rest);
    marker->states[head] = verdict;
    LsLeak *leak = leak_of(marker, head);
    for (guint32 taken = 1; taken < marker->queue_length; taken++)
        add_block(&leak->indirect, &marker->graph->blocks[marker->queue[taken]]);
    return leak;
}

/* An object may own itself, and wait for a signal or serve as a singleton. A library's may also do so in ways
 * that nobody else knows of. But neither is made again and again. */
static gboolean may_be_kept_on_purpose(const Marker *marker, guint32 head)
{
    LsWeakness weakness = GPOINTER_TO_UINT(g_hash_table_lookup(marker->weaknesses, GUINT_TO_POINTER(head)));
    if (!weakness)
        return FALSE;
    guint count = GPOINTER_TO_UINT(
        g_hash_table_lookup(marker->lost_counts, GUINT_TO_POINTER(marker->graph->stacks[head])));
    LsMaker maker = find_maker(marker, head);
    if (maker >= LS_MAKER_CALL)
        return weakness == LS_WEAK_REFERENCE && count < LS_FEWEST_REPEATS;
    return maker == LS_MAKER_TOOLKIT || weakness == LS_WEAK_REFERENCE || count < LS_FEWEST_REPEATS;
}

/* Like a lost group, it is one leak, in which the rest counts under its head. */
static void mark_doubted(Marker *marker, const GArray *heads)
{
    for (guint i = heads->len; i-- > 0;) {
        guint32 head = g_array_index(heads, guint32, i);
        if (marker->states[head] == LS_VERDICT_LOST && may_be_kept_on_purpose(marker, head))
            count_under_head(marker, head, LS_VERDICT_POSSIBLE, DOUBTED)->is_weakly_held = TRUE;
    }
}

/* A block that several heads hold counts under the first of them. */
static void count_under_heads(Marker *marker, const GArray *heads)
{
    for (guint i = heads->len; i-- > 0;) {
        guint32 head = g_array_index(heads, guint32, i);
        if (marker->states[head] == LS_VERDICT_LOST)
            count_under_head(marker, head, LS_VERDICT_LOST, LS_VERDICT_INDIRECT);
    }
}

static void list_leaks(Marker *marker)
{
    for (guint i = 0; i < marker->suspects->len; i++) {
        guint32 number = g_array_index(marker->suspects, guint32, i);
        const LsGraphBlock *block = &marker->graph->blocks[number];
        if (marker->states[number] == DOUBTED) {
            marker->states[number] = LS_VERDICT_POSSIBLE;
            add_block(&marker->check->totals[LS_VERDICT_POSSIBLE], block);
            continue;
        }
        LsLeak *leak = leak_of(marker, number);
        add_block(&leak->amount, block);
        add_block(&marker->check->totals[leak->verdict], block);
        if (leak->blocks->len < LS_LISTED_BLOCKS) {
            LsListedBlock listed = {block->address, block->size};
            g_array_append_val(leak->blocks, listed);
        }
    }
}

static void find_fresh(Marker *marker, const LsCheck *previous)
{
    for (guint i = 0; i < marker->check->leaks->len; i++) {
        LsLeak *leak = &g_array_index(marker->check->leaks, LsLeak, i);
        leak->fresh = ls_leak_total(leak);
    }
    for (guint i = 0; i < previous->leaks->len; i++) {
        const LsLeak *old = &g_array_index(previous->leaks, LsLeak, i);
        LsLeak *leak = find_leak(marker, old->stack, old->verdict);
        if (leak) {
            leak->fresh.bytes -= MIN(leak->fresh.bytes, ls_leak_total(old).bytes);
            leak->fresh.blocks -= MIN(leak->fresh.blocks, ls_leak_total(old).blocks);
        }
    }
}

static int compare_leaks(gconstpointer first, gconstpointer second)
{
    const LsLeak *a = first, *b = second;
    guint64 a_bytes = ls_leak_total(a).bytes, b_bytes = ls_leak_total(b).bytes;
    if (a->verdict != b->verdict)
        return a->verdict < b->verdict ? -1 : 1;
    if (a_bytes != b_bytes)
        return a_bytes > b_bytes ? -1 : 1;
    return (a->stack > b->stack) - (a->stack < b->stack);
}

guint8 *ls_mark_by_rules(const LsGraph *graph, LsMarkRules given, const LsCheck *previous, LsCheck *check)
{
    g_autofree guint32 *queue = ls_large_array_new(graph->n_blocks, sizeof(guint32));
    g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GHashTable) rules = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) leak_numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) weaknesses = g_hash_table_new(NULL, NULL), makers = g_hash_table_new(NULL, NULL);
    Marker marker = {
        .graph = graph,
        .states = memset(ls_large_array_new(graph->n_blocks, 1), UNREACHED, graph->n_blocks),
        .queue = queue,
        .suspects = suspects,
        .given = given,
        .makers = makers,
        .rules = rules,
        .weaknesses = weaknesses,
        .check = check,
        .leak_numbers = leak_numbers,
    };

    ls_spread_from_roots(graph, marker.states, UNREACHED, LS_VERDICT_REACHABLE);
    mark_possible(&marker);
    find_weaknesses(&marker);
    collect_suspects(&marker);
    g_autoptr(GArray) heads = find_heads(&marker);
    g_autoptr(GHashTable) lost_counts = marker.lost_counts = count_lost_by_stack(&marker);
    mark_kernels_blocks(&marker, heads);
    mark_suppressed(&marker);
    report_kernels_blocks(&marker, heads);
    mark_signal_stacks(&marker, heads);
    mark_doubted(&marker, heads);
    count_under_heads(&marker, heads);
    list_leaks(&marker);
    if (previous)
        find_fresh(&marker, previous);
    g_array_sort(check->leaks, compare_leaks);
    return marker.states;
}
