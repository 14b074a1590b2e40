/* Each thread searches breadth first, and hands half of a long queue to a new thread if a core is free. Two
 * may take the same block, which does no harm. */
#include "graph/reach.h"

#include <string.h>

enum { LEAST_TO_SHARE = 1 << 13, STEP = 1 << 10 };

typedef struct {
    const LsGraph *graph;
    guint8 *states, unreached, reached;

    GMutex lock;
    GCond done;
    guint n_cores;
    guint n_queues; /* that are not yet empty */
} Search;

typedef struct {
    Search *search;
    guint32 *blocks;
    guint32 head, tail, capacity;
} Queue;

static void clear_search(gpointer data)
{
    g_mutex_clear(&((Search *)data)->lock);
    g_cond_clear(&((Search *)data)->done);
}

static Queue *new_queue(Search *search, const guint32 *blocks, guint32 count)
{
    return g_memdup2(
        &(Queue){g_atomic_rc_box_acquire(search), g_memdup2(blocks, count * sizeof *blocks), 0, count, count},
        sizeof(Queue));
}

G_GNUC_NO_INLINE static void make_room(Queue *queue)
{
    queue->tail -= queue->head;
    if (queue->head)
        memmove(queue->blocks, queue->blocks + queue->head, queue->tail * sizeof *queue->blocks);
    queue->head = 0;
    queue->capacity = MAX(queue->capacity, queue->tail + queue->tail / 2 + STEP);
    queue->blocks = g_renew(guint32, queue->blocks, queue->capacity);
}

static inline void visit(const Search *search, Queue *queue, LsEdge edge)
{
    guint8 *state = &search->states[ls_edge_target(edge)];
    if (__atomic_load_n(state, __ATOMIC_RELAXED) != search->unreached ||
        !ls_edge_is_sure(search->graph, edge))
        return;
    __atomic_store_n(state, search->reached, __ATOMIC_RELAXED);
    if (G_UNLIKELY(queue->tail == queue->capacity))
        make_room(queue);
    queue->blocks[queue->tail++] = ls_edge_target(edge);
}

static gpointer work_off(gpointer data);

static void share(Search *search, Queue *queue)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
    search->n_cores = search->n_cores ?: g_get_num_processors();
    if (search->n_queues >= search->n_cores)
        return;
    guint32 half = (queue->tail - queue->head) / 2;
    queue->tail -= half;
    search->n_queues++;
    g_thread_unref(g_thread_new("mark", work_off, new_queue(search, queue->blocks + queue->tail, half)));
}

static gpointer work_off(gpointer data)
{
    g_autofree Queue *queue = data;
    Search *search = queue->search;
    const LsGraph *graph = search->graph;
    for (guint n_done = 1; queue->head < queue->tail; n_done++) {
        ls_graph_prefetch(graph, search->states, queue->blocks, queue->head, queue->tail);
        guint32 block = queue->blocks[queue->head++];
        for (guint32 i = graph->first_edge[block], end = graph->first_edge[block + 1]; i < end; i++)
            visit(search, queue, graph->edges[i]);
        if (n_done % STEP == 0 && queue->tail - queue->head >= LEAST_TO_SHARE)
            share(search, queue);
    }
    g_free(queue->blocks);
    g_mutex_lock(&search->lock);
    if (--search->n_queues == 0)
        g_cond_signal(&search->done);
    g_mutex_unlock(&search->lock);
    g_atomic_rc_box_release_full(search, clear_search);
    return NULL;
}

void ls_spread_from_roots(const LsGraph *graph, guint8 *states, guint8 unreached, guint8 reached)
{
    Search *search = g_atomic_rc_box_new(Search);
    *search = (Search){graph, states, unreached, reached, .n_queues = 1};
    Queue *queue = new_queue(search, NULL, 0);
    for (guint i = 0; i < graph->root_edges->len; i++)
        visit(search, queue, g_array_index(graph->root_edges, LsRootEdge, i).edge);
    work_off(queue);
    g_mutex_lock(&search->lock);
    while (search->n_queues)
        g_cond_wait(&search->done, &search->lock);
    g_mutex_unlock(&search->lock);
    g_atomic_rc_box_release_full(search, clear_search);
}
