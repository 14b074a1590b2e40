#include "explain/search.h"

#include "explain/copies.h"
#include "explain/history.h"
#include "explain/word-names.h"
#include "process/live-image.h"
#include "scan/scan.h"

/* A search that only time has asked for waits this many times as long as the last one took. */
enum { SEARCH_SPACING = 20, MOST_STALE_WORDS = 1024 };
enum { WORD = sizeof(guint64), MOST_ENTRY_CHANGES = 20, MOST_LOSSES_ASKED = 256, LARGEST_PIECE = 1 << 20 };

#define FREE_SEARCHING (G_USEC_PER_SEC * 3 / 4)
#define MOST_SEARCHING (G_USEC_PER_SEC * 120L)

/* In place of a block's parent. */
#define UNREACHED G_MAXUINT32
#define FROM_ROOT 0x80000000u /* plus the position of a root edge */

typedef struct {
    LsPursuit *pursuit;
    GArray *threads; /* LsFollowedThread */
    LsScan *scan;
    const LsGraph *graph;
    guint32 target;
    guint32 *parents; /* on the shortest path from a root that avoids the target */
    guint8 *is_owned; /* the target leads to it */
    LsFinding *finding;
    guint32 holder; /* the block of the finding's first word */
} Search;

gboolean ls_search_is_affordable(const LsPursuit *pursuit)
{
    return pursuit->searching < FREE_SEARCHING + (g_get_monotonic_time() - pursuit->start) / 50;
}

void ls_finding_clear(LsFinding *finding)
{
    ls_step_clear(&finding->words[0].name);
    ls_step_clear(&finding->words[1].name);
    *finding = (LsFinding){0};
}

static const LsRootEdge *root_edge_at(const LsGraph *graph, guint position)
{
    return &g_array_index(graph->root_edges, LsRootEdge, position);
}

static const LsRoot *root_of(const LsGraph *graph, const LsRootEdge *edge)
{
    return &g_array_index(graph->roots, LsRoot, edge->root);
}

static gboolean is_in_thread(const LsRoot *root)
{
    return root->kind == LS_HOLDER_REGISTER || (root->kind == LS_HOLDER_STACK && root->tid);
}

static void reach_from(const Search *search, guint32 *queue, guint position)
{
    const LsGraph *graph = search->graph;
    guint32 first = ls_edge_target(root_edge_at(graph, position)->edge), tail = 0;
    if (first == search->target || search->parents[first] != UNREACHED)
        return;
    search->parents[queue[tail++] = first] = FROM_ROOT | position;
    for (guint32 head = 0; head < tail; head++) {
        for (guint32 i = graph->first_edge[queue[head]]; i < graph->first_edge[queue[head] + 1]; i++) {
            guint32 next = ls_edge_target(graph->edges[i]);
            if (next != search->target && search->parents[next] == UNREACHED)
                search->parents[queue[tail++] = next] = queue[head];
        }
    }
}

/* The roots that last longest claim their blocks first: those outside threads, and then the outer frames. */
static void mark(Search *search)
{
    const LsGraph *graph = search->graph;
    g_autofree guint32 *queue = g_new(guint32, graph->n_blocks);
    search->parents = memset(g_new(guint32, graph->n_blocks), 0xff, graph->n_blocks * sizeof(guint32));
    for (int in_threads = FALSE; in_threads <= TRUE; in_threads++) {
        for (guint i = graph->root_edges->len; i-- > 0;) {
            if (is_in_thread(root_of(graph, root_edge_at(graph, i))) == in_threads)
                reach_from(search, queue, i);
        }
    }
    search->is_owned = g_new0(guint8, graph->n_blocks);
    guint32 tail = 0;
    search->is_owned[queue[tail++] = search->target] = TRUE;
    for (guint32 head = 0; head < tail; head++) {
        for (guint32 i = graph->first_edge[queue[head]]; i < graph->first_edge[queue[head] + 1]; i++) {
            guint32 next = ls_edge_target(graph->edges[i]);
            if (!search->is_owned[next])
                search->is_owned[queue[tail++] = next] = TRUE;
        }
    }
}

static LsRange range_of(const Search *search, guint32 block)
{
    guint64 start = search->graph->blocks[block].address;
    return (LsRange){start, start + ls_block_list_extent(search->graph->list, block)};
}

static gboolean is_stale(const LsPursuit *pursuit, guint64 address)
{
    for (guint i = 0; i < pursuit->stale_words->len; i++) {
        if (g_array_index(pursuit->stale_words, guint64, i) == address)
            return TRUE;
    }
    return FALSE;
}

/* Whether the block has just got a new owner, so that all other words with the pointer are leftovers. */
static gboolean is_leftover(const LsPursuit *pursuit, guint64 address)
{
    return (pursuit->is_reborn || (pursuit->move.is_new && address != pursuit->move.to)) &&
           pursuit->stale_words->len < MOST_STALE_WORDS;
}

/* The word of `holder` that points nearest to the start of `target`, if possible one that is not stale; or 0.
 */
static guint64 find_word(LsPursuit *pursuit, LsRange holder, LsRange target)
{
    const LsProbe *probe = pursuit->probe;
    g_autofree guint8 *bytes = g_malloc(MIN(holder.end - holder.start, LARGEST_PIECE + WORD));
    guint64 best = 0, least = G_MAXUINT64;
    for (guint64 start = holder.start; start < holder.end && least != target.start; start += LARGEST_PIECE) {
        gsize size = MIN(holder.end - start, LARGEST_PIECE + WORD);
        ls_probe_read(probe, start, bytes, size);
        for (gsize at = 0; at + WORD <= size; at++) {
            guint64 value;
            memcpy(&value, bytes + at, WORD);
            if (value >= least || !(at % WORD ? value == target.start : ls_points_into(target, value)))
                continue;
            if (target.start == pursuit->block.start && is_leftover(pursuit, start + at))
                g_array_append_vals(pursuit->stale_words, &(guint64){start + at}, 1);
            if (is_stale(pursuit, start + at)) {
                best = best ?: start + at;
            } else {
                best = start + at;
                least = value;
            }
        }
    }
    return best;
}

static void consider(Search *search, LsFinding candidate, guint32 holder)
{
    /* If the whole cycle is followed, any copy in a frame is a way into it. */
    if (search->pursuit->question->follows_holder && candidate.kind == LS_FOUND_BACK_POINTER &&
        search->finding->kind == LS_FOUND_TEMPORARY)
        return;
    if (candidate.kind > search->finding->kind) {
        *search->finding = candidate;
        search->holder = holder;
    }
}

static void consider_word(Search *search, LsFoundKind kind, LsWord word, LsEdge edge, guint32 holder)
{
    LsPursuit *pursuit = search->pursuit;
    guint64 value = word.address ? ls_probe_read_word(pursuit->probe, word.address) : 0;
    if (!ls_points_into(pursuit->block, value)) {
        consider(search, (LsFinding){LS_FOUND_UNSURE}, LS_NO_BLOCK);
        return;
    }
    if (!(edge & LS_EDGE_INTERIOR) && value % WORD == 0 && value < pursuit->block.end)
        ls_add_handle(pursuit, value);
    word.target = pursuit->block;
    if (is_leftover(pursuit, word.address))
        g_array_append_val(pursuit->stale_words, word.address);
    word.is_stale = is_stale(pursuit, word.address);
    word.is_handle = ls_is_handle(pursuit, value) && !word.is_stale;
    word.has_neighbours = word.is_handle;
    consider(search, (LsFinding){word.is_handle ? kind : LS_FOUND_CURSOR, {word}}, holder);
}

static gboolean has_root_edge(const Search *search, LsHolderKind kind, int tid, guint64 lowest_source)
{
    for (guint i = 0; i < search->graph->root_edges->len; i++) {
        const LsRootEdge *edge = root_edge_at(search->graph, i);
        const LsRoot *root = root_of(search->graph, edge);
        if (ls_edge_target(edge->edge) == search->target && root->kind == kind && root->tid == tid &&
            edge->source >= lowest_source)
            return TRUE;
    }
    return FALSE;
}

/* The outermost variable outlives the others. Of the other copies, the innermost is the first to be used. */
static void search_thread(Search *search, const LsFollowedThread *thread)
{
    LsPursuit *pursuit = search->pursuit;
    int tid = thread->state.tid;
    gboolean is_current = tid == pursuit->stop.tid,
             is_in_register = has_root_edge(search, LS_HOLDER_REGISTER, tid, 0);
    if (!is_current && !is_in_register && !has_root_edge(search, LS_HOLDER_STACK, tid, 0))
        return;
    g_autoptr(GArray) frames = ls_probe_unwind(pursuit->probe, thread->registers, LS_DEEPEST_UNWIND);
    LsFinding best = {.tid = tid};
    if (is_current && is_in_register && !pursuit->is_at_call && ls_frame_at(frames, 0)->end)
        best = (LsFinding){LS_FOUND_TEMPORARY, .tid = tid, ls_frame_at(frames, 0)->end};
    guint depth = 0;
    for (; depth < frames->len; depth++) {
        const LsUnwoundFrame *frame = ls_frame_at(frames, depth);
        LsCopy copy = frame->end
                          ? ls_find_copy(pursuit, frame, depth == 0 && !(is_current && pursuit->is_at_call))
                          : (LsCopy){0};
        if (copy.variable.name || (copy.value && !best.kind))
            best = (LsFinding){copy.variable.name ? LS_FOUND_VARIABLE : LS_FOUND_TEMPORARY, .tid = tid,
                               frame->end};
    }
    const LsUnwoundFrame *last = ls_frame_at(frames, frames->len - 1);
    if (!best.kind && (has_root_edge(search, LS_HOLDER_STACK, tid, last->registers.values[LS_DWARF_SP]) ||
                       (is_in_register && !ls_frame_at(frames, 0)->end)))
        best.kind = LS_FOUND_UNSURE;
    if (is_current && best.kind == search->finding->kind)
        search->finding->kind = LS_FOUND_NOTHING;
    consider(search, best, LS_NO_BLOCK);
}

/* The thread whose struct pthread has the word at the place of its argument, or may have; or NULL. */
static const LsFollowedThread *find_thread_with_argument(const Search *search, guint64 address)
{
    const LsThreadLayout *layout = &search->scan->hints->layout.threads;
    for (guint i = 0; i < search->threads->len; i++) {
        const LsFollowedThread *thread = &g_array_index(search->threads, LsFollowedThread, i);
        guint64 offset = address - ls_pthread_of(thread->state.thread_pointer, layout->size);
        if (layout->argument_offset
                ? offset == layout->argument_offset
                : offset < layout->size && thread->state.thread_pointer != layout->first_thread)
            return thread;
    }
    return NULL;
}

static gboolean has_left_libc(const Search *search, const LsFollowedThread *thread)
{
    g_autoptr(GArray) frames = ls_probe_unwind(search->pursuit->probe, thread->registers, LS_DEEPEST_UNWIND);
    for (guint i = 0; i < frames->len; i++) {
        if (!ls_probe_is_in_libc(search->pursuit->probe, ls_frame_at(frames, i)->pc))
            return TRUE;
    }
    return FALSE;
}

static void search_roots(Search *search)
{
    for (guint i = 0; i < search->graph->root_edges->len; i++) {
        const LsRootEdge *edge = root_edge_at(search->graph, i);
        const LsRoot *root = root_of(search->graph, edge);
        if (ls_edge_target(edge->edge) != search->target || is_in_thread(root) ||
            edge->source == search->pursuit->spent_word)
            continue;
        const LsFollowedThread *started = find_thread_with_argument(search, edge->source);
        if (started && has_left_libc(search, started))
            continue;
        /* A root without a range is the kernel's. What libc remembers, as strtok does, it does not own. */
        LsWord word = {root->end ? edge->source : 0, .is_thread_argument = started != NULL};
        word.name.keeper =
            root->kind == LS_HOLDER_GLOBAL || (root->kind == LS_HOLDER_THREAD_LOCAL && !started)
                ? LS_KEPT_IN_GLOBAL
                : LS_KEPT_UNKNOWN;
        consider_word(search,
                      ls_probe_is_in_libc(search->pursuit->probe, edge->source) ? LS_FOUND_CURSOR
                                                                                : LS_FOUND_LASTING,
                      word, edge->edge, LS_NO_BLOCK);
    }
}

static const LsRootEdge *find_root(const Search *search, guint32 block)
{
    while (!(search->parents[block] & FROM_ROOT))
        block = search->parents[block];
    return root_edge_at(search->graph, search->parents[block] & ~FROM_ROOT);
}

/* A block that the target leads to, and that only the target's own frame holds, goes when the target does. */
static gboolean may_go_with_target(const Search *search, guint32 block, const LsFinding *frame)
{
    const LsRootEdge *edge = find_root(search, block);
    const LsRoot *root = root_of(search->graph, edge);
    return search->is_owned[block] && is_in_thread(root) &&
           !(frame->kind == LS_FOUND_VARIABLE && root->kind == LS_HOLDER_STACK &&
             (root->tid != frame->tid || edge->source >= frame->frame_end));
}

static void search_blocks(Search *search)
{
    const LsGraph *graph = search->graph;
    const LsFinding frame = *search->finding;
    gboolean visits_all = search->pursuit->move.is_new;
    for (guint32 block = 0;
         block < graph->n_blocks && (visits_all || search->finding->kind < LS_FOUND_LASTING); block++) {
        for (guint32 i = graph->first_edge[block]; i < graph->first_edge[block + 1]; i++) {
            if (ls_edge_target(graph->edges[i]) != search->target || block == search->target)
                continue;
            LsRange range = range_of(search, block);
            if (search->parents[block] != UNREACHED &&
                !ls_range_contains(range, search->pursuit->stop.registers[LS_DWARF_SP])) {
                LsWord word = {find_word(search->pursuit, range, search->pursuit->block),
                               .block = range.start, .name.keeper = LS_KEPT_IN_BLOCK};
                consider_word(search,
                              may_go_with_target(search, block, &frame) ? LS_FOUND_BACK_POINTER
                                                                        : LS_FOUND_LASTING,
                              word, graph->edges[i], block);
            }
            break;
        }
    }
}

/* The word by which the path from the roots reaches a block. Its address is 0 if that is in a thread. */
static LsWord find_link(const Search *search, guint32 block)
{
    guint32 parent = search->parents[block];
    LsWord word = {.target = range_of(search, block)};
    if (parent & FROM_ROOT) {
        const LsRootEdge *edge = root_edge_at(search->graph, parent & ~FROM_ROOT);
        word.address = root_of(search->graph, edge)->kind == LS_HOLDER_GLOBAL ? edge->source : 0;
        word.name.keeper = LS_KEPT_IN_GLOBAL;
    } else {
        word.address = find_word(search->pursuit, range_of(search, parent), word.target);
        word.block = word.address ? search->graph->blocks[parent].address : 0;
        word.name.keeper = LS_KEPT_IN_BLOCK;
    }
    return word;
}

/* A list or a cycle is lost as a whole, while the holder within it stays as it is. Returns its first block.
 */
static guint32 find_entry(const Search *search)
{
    guint32 entry = LS_NO_BLOCK;
    for (guint32 block = search->holder; block != LS_NO_BLOCK && !(block & FROM_ROOT);
         block = search->parents[block]) {
        if (search->pursuit->question->follows_holder || search->is_owned[block] ||
            search->graph->stacks[block] == search->pursuit->stack)
            entry = block;
    }
    return entry;
}

/* Names a word by the types along the path to it. `block` is the one that it lies in, if any. */
static void name_word(const Search *search, const GArray *frames, guint32 block, LsWord *word)
{
    LsWord path[LS_LONGEST_TYPED_PATH] = {*word};
    guint length = 1;
    for (guint32 at = block; length < G_N_ELEMENTS(path) && path[length - 1].block; at = search->parents[at])
        path[length++] = find_link(search, at);
    ls_name_word(search->pursuit, frames, path, length, &word->name);
    if (word->block)
        word->name.owner_stack = ls_history_import_stack(search->pursuit, search->graph->stacks[block]);
}

static void describe_words(Search *search)
{
    LsPursuit *pursuit = search->pursuit;
    LsWord *words = search->finding->words;
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    name_word(search, frames, search->holder, &words[0]);
    guint32 entry = find_entry(search);
    if (entry != LS_NO_BLOCK && words[0].is_handle &&
        is_in_thread(root_of(search->graph, find_root(search, entry))))
        search->finding->carrier =
            search->graph->blocks[search->finding->kind == LS_FOUND_BACK_POINTER ? entry : search->holder]
                .address;
    if (entry == LS_NO_BLOCK || pursuit->n_entry_changes >= MOST_ENTRY_CHANGES ||
        !ls_search_is_affordable(pursuit))
        return;
    words[1] = find_link(search, entry);
    if (words[1].address)
        name_word(search, frames, search->parents[entry], &words[1]);
}

static void find_later_loss(const LsHeap *heap, gpointer data)
{
    const Search *search = data;
    guint n_asked = 0;
    for (guint32 i = search->graph->n_blocks; i-- > 0 && n_asked < MOST_LOSSES_ASKED;) {
        if (search->graph->stacks[i] != search->pursuit->stack || search->parents[i] != UNREACHED ||
            search->is_owned[i])
            continue;
        const LsBlock *block = ls_heap_find(heap, search->graph->blocks[i].address);
        search->finding->has_later_loss |= block && block->birth > search->pursuit->birth;
        n_asked++;
    }
}

static void copy_blocks(const LsHeap *heap, gpointer blocks)
{
    *(LsBlockList **)blocks = ls_block_list_from_heap(heap, NULL);
}

/* At a call, the red zone and the vector registers hold only leftovers. */
static LsStoppedThread describe_thread(const LsPursuit *pursuit, const LsFollowedThread *thread)
{
    LsStoppedThread state = thread->state;
    if (state.tid == pursuit->stop.tid && pursuit->is_at_call) {
        state.live_bottom = state.sp;
        state.n_words = G_N_ELEMENTS(thread->registers);
        memcpy(state.words, thread->registers, sizeof thread->registers);
    }
    return state;
}

/* NULL if the process could not be read. */
static LsScan *scan_process(const LsPursuit *pursuit, const GArray *followed, gboolean *is_resizing)
{
    LsTraced *traced = pursuit->traced;
    g_autoptr(GArray) threads =
        g_array_set_size(g_array_new(FALSE, FALSE, sizeof(LsStoppedThread)), followed->len);
    for (guint i = 0; i < followed->len; i++)
        g_array_index(threads, LsStoppedThread, i) =
            describe_thread(pursuit, &g_array_index(followed, LsFollowedThread, i));
    g_autoptr(LsImage) image = threads->len ? ls_live_image_open(traced->pid, threads, NULL) : NULL;
    g_autoptr(LsBlockList) blocks = NULL;
    traced->class->visit_heap(traced, copy_blocks, &blocks);
    g_autoptr(LsHints) hints = traced->class->make_hints(traced, is_resizing);
    LsScan *scan = image && blocks ? ls_scan_read(image, blocks, hints, NULL, NULL) : NULL;
    if (scan)
        ls_scan_link(scan);
    return scan;
}

static void search_graph(Search *search)
{
    LsTraced *traced = search->pursuit->traced;
    ls_probe_update_modules(traced->probe, search->scan->areas->modules);
    mark(search);
    for (guint i = 0; i < search->threads->len; i++)
        search_thread(search, &g_array_index(search->threads, LsFollowedThread, i));
    search_blocks(search);
    search_roots(search);
    if (search->finding->words[0].address)
        describe_words(search);
    guint32 origin = ls_graph_find_block(search->graph, search->pursuit->origin);
    search->finding->owns_origin =
        origin != LS_NO_BLOCK && search->is_owned[origin] && search->parents[origin] == UNREACHED;
    traced->class->visit_heap(traced, find_later_loss, search);
    g_free(search->parents);
    g_free(search->is_owned);
}

void ls_search(LsPursuit *pursuit, LsFinding *finding)
{
    gint64 start = g_get_monotonic_time();
    ls_finding_clear(finding);
    LsTraced *traced = pursuit->traced;
    g_autoptr(GArray) threads = traced->stepper ? ls_stepper_list_threads(traced->stepper) : NULL;
    gboolean is_resizing = FALSE;
    g_autoptr(LsScan) scan = threads ? scan_process(pursuit, threads, &is_resizing) : NULL;
    guint32 target = scan ? ls_graph_find_block(scan->graph, pursuit->block.start) : LS_NO_BLOCK;
    if (target != LS_NO_BLOCK)
        search_graph(&(Search){pursuit, threads, scan, scan->graph, target, .finding = finding, LS_NO_BLOCK});
    if (!finding->kind && (target == LS_NO_BLOCK || is_resizing || scan->bytes_unreadable))
        finding->kind = LS_FOUND_UNSURE;
    gint64 end = g_get_monotonic_time();
    pursuit->searching += end - start;
    pursuit->due = MAX(pursuit->due, end + SEARCH_SPACING * (end - start));
    pursuit->is_out_of_time |= pursuit->searching > MOST_SEARCHING;
}
