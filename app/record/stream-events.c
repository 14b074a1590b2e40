/* Decodes the events of one ring. Each word is read once and tested before use, as the program may be writing
 * over it. */
#include "record/stream-private.h"

#include <math.h>

G_STATIC_ASSERT((int)LS_HOOK_POOL == (int)LS_CALL_POOL && (int)LS_HOOK_NEW == (int)LS_CALL_NEW);

enum { MOST_CACHED_BLOCKS = 4000 };

static inline guint64 next_word(LsRing *ring)
{
    return *(volatile guint64 *)&ring->slot->ring[ring->position++ % LS_RING_WORDS];
}

static inline guint64 words_left(const LsRing *ring)
{
    return ring->head - ring->position;
}

static void reserve_stacks(LsRing *ring, guint32 count)
{
    if (count > ring->stacks_capacity) {
        ring->stacks_capacity = MAX(count, 2 * ring->stacks_capacity);
        ring->stacks = g_renew(LsKnownStack, ring->stacks, ring->stacks_capacity);
    }
}

void ls_ring_forget_stacks(LsRing *ring)
{
    reserve_stacks(ring, LS_FIRST_ID);
    ring->stacks[LS_ID_ROOT] = (LsKnownStack){LS_STACK_ROOT, LS_NO_BUCKET};
    ring->stacks[LS_ID_CUT_ROOT] = (LsKnownStack){LS_STACK_CUT_ROOT, LS_NO_BUCKET};
    ring->n_stacks = LS_FIRST_ID;
}

static inline guint32 add_traits(guint32 callers, guint32 frame)
{
    guint32 owner = frame & LS_TRAIT_INTERPRETER ? 0 : (callers | frame) & LS_TRAIT_OWN_CODE;
    return owner | (frame & LS_TRAIT_WRAPPER ? callers & LS_TRAIT_HEADERS : frame);
}

static gboolean read_frames(LsStream *stream, LsRing *ring, guint32 parent, guint32 count)
{
    if (parent >= ring->n_stacks || count > words_left(ring) || ring->n_stacks + count > 1 << LS_ID_BITS ||
        ring->stacks[parent].depth + count > LS_DEEPEST_STACK)
        return FALSE;
    reserve_stacks(ring, ring->n_stacks + count);
    LsStackTree *tree = &stream->facts.target.heap->stacks;
    LsKnownStack known = ring->stacks[parent];
    known.bucket = LS_NO_BUCKET;
    for (guint32 i = 0; i < count; i++) {
        const LsCodePlace *place = ls_code_map_find(stream->facts.code, next_word(ring));
        if (G_LIKELY(place->location != LS_HELPERS_FRAME)) {
            known.stack = ls_stack_tree_child(tree, known.stack, place->location);
            known.traits = add_traits(known.traits, place->traits);
        }
        known.depth++;
        ring->stacks[ring->n_stacks++] = known;
    }
    return TRUE;
}

/* LS_NO_BUCKET if there is no such id. */
G_GNUC_NO_INLINE static guint32 find_bucket(LsStream *stream, const LsRing *ring, LsBucketTable *table,
                                            guint64 id, LsCall call)
{
    if (id >= ring->n_stacks || stream->facts.threads->len == 0)
        return LS_NO_BUCKET;
    LsBucket bucket = {ring->stacks[id].stack, ring->thread, call, ring->stacks[id].traits};
    /* Every bucket has a frame, even if the helper had only its own to give. */
    if (bucket.stack < LS_FIRST_STACK)
        bucket.stack = ls_stack_tree_child(&stream->facts.target.heap->stacks, LS_STACK_CUT_ROOT,
                                           ls_code_map_find(stream->facts.code, 1)->location);
    return bucket.stack < LS_FIRST_STACK ? LS_NO_BUCKET : ls_bucket_table_find(table, &bucket);
}

static void end_resize(LsHeap *heap, LsRing *ring, gboolean was_freed)
{
    if (!ring->resized_address)
        return;
    if (was_freed)
        ls_heap_count_freed(heap, &ring->resized_block, ring->resized_address == ring->last_allocation);
    else
        ls_heap_put_back(heap, ring->resized_address, &ring->resized_block);
    ring->resized_address = 0;
}

G_GNUC_NO_INLINE static void number_block(LsStream *stream, LsRing *ring, guint64 address, LsStackId stack)
{
    LsNumberedBlock block = {ring->wanted.number, ring->wanted.wanted, stack};
    if (!stream->facts.numbers)
        stream->facts.numbers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_insert(stream->facts.numbers, GSIZE_TO_POINTER(address), g_memdup2(&block, sizeof block));
    ring->is_next_wanted = FALSE;
}

static inline gboolean read_allocation(LsStream *stream, LsHeap *heap, LsRing *ring, guint64 address,
                                       LsCall call)
{
    if (G_UNLIKELY(!words_left(ring)))
        return FALSE;
    guint64 word = next_word(ring), size = MIN(word >> LS_ID_BITS, LS_LARGEST_BLOCK);
    guint32 id = word & ((1 << LS_ID_BITS) - 1);
    guint32 bucket = G_LIKELY(id < ring->n_stacks) ? ring->stacks[id].bucket : LS_NO_BUCKET;
    if (G_UNLIKELY(bucket == LS_NO_BUCKET)) {
        if ((bucket = find_bucket(stream, ring, &heap->buckets, id, call)) == LS_NO_BUCKET)
            return FALSE;
        ring->stacks[id].bucket = bucket;
    }
    if (G_UNLIKELY(ring->resized_address))
        end_resize(heap, ring, TRUE);
    if (G_LIKELY(call != LS_CALL_POOL && ls_block_table_accepts(address)))
        ls_heap_allocate(heap, address, size, bucket);
    else if (address >> LS_ADDRESS_BITS == 0)
        ls_heap_allocate_in_pool(heap, address, size, bucket);
    else
        return FALSE;
    if (G_UNLIKELY(ring->is_next_wanted))
        number_block(stream, ring, address, ring->stacks[id].stack);
    ring->last_allocation = address;
    return TRUE;
}

G_GNUC_NO_INLINE static void note_unknown_block(LsStream *stream, guint64 address)
{
    LsTarget *target = &stream->facts.target;
    const LsValuedRange *root = ls_range_map_find(target->declared_roots, address);
    if (!ls_block_table_accepts(address) && ls_heap_find(target->heap, address))
        ls_heap_release_in_pool(target->heap, address);
    else if (root && root->value == LS_UNSURE_BLOCK)
        ls_range_map_clear(target->declared_roots, address, root->end);
    else if (!target->forked)
        target->heap->totals.unknown_frees++;
}

static void begin_resize(LsStream *stream, LsHeap *heap, LsRing *ring, guint64 address)
{
    end_resize(heap, ring, FALSE);
    if (ls_heap_take_out(heap, address, &ring->resized_block))
        ring->resized_address = address;
    else
        note_unknown_block(stream, address);
}

static gboolean read_usable_size(LsHeap *heap, LsRing *ring, guint64 address)
{
    if (!words_left(ring))
        return FALSE;
    guint64 usable = next_word(ring);
    LsBlock *block = ls_block_table_find(heap->blocks, address);
    if (block && usable > block->size)
        block->spare = MIN(usable - block->size, LS_LARGEST_SPARE);
    return TRUE;
}

guint16 ls_stream_label_thread(LsStream *stream, const LsThreadEvent *event)
{
    GArray *threads = stream->facts.threads;
    if (threads->len == LS_MAX_THREAD_LABELS)
        return LS_MAX_THREAD_LABELS - 1;
    for (guint i = 0; i < threads->len; i++) {
        if (g_array_index(threads, LsThread, i).tid == event->tid)
            return i;
    }
    LsThread thread = {0};
    if (threads->len < LS_MAX_THREAD_LABELS - 1) {
        thread.tid = (gint32)event->tid;
        memcpy(thread.name, event->name, sizeof thread.name - 1);
    }
    return g_array_append_val(threads, thread)->len - 1;
}

static void change_owner(LsStream *stream, LsRing *ring, const LsThreadEvent *event)
{
    guint16 thread = ls_stream_label_thread(stream, event);
    for (guint32 id = 0; thread != ring->thread && id < ring->n_stacks; id++)
        ring->stacks[id].bucket = LS_NO_BUCKET;
    ring->thread = thread;
    ring->thread_pointer = event->thread_pointer;
    ring->last_allocation = 0;
    g_hash_table_add(stream->facts.target.thread_pointers, GSIZE_TO_POINTER(event->thread_pointer));
}

static void begin_remap(LsHeap *heap, LsRing *ring, LsRange range)
{
    const LsValuedRange *known = ls_range_map_find(heap->mappings, range.start);
    ring->remaps_known = known != NULL;
    ring->remapped_bucket = known ? known->value : 0;
    ls_heap_unmap(heap, range.start, range.end);
}

static void free_within(LsHeap *heap, LsRange range)
{
    enum { LARGEST_ALIGNMENT = 32 << 20 };
    guint64 reach = MIN(range.end - range.start - 1, LARGEST_ALIGNMENT), address = range.start + reach;
    if (ls_heap_find(heap, range.start))
        ls_heap_release(heap, range.start, FALSE);
    else if (ls_block_table_find_below(heap->blocks, &address, reach) && address > range.start)
        ls_heap_release(heap, address, FALSE);
}

static gboolean read_mapping(LsStream *stream, const LsRing *ring, const LsMapEvent *event, LsMapOwner owner)
{
    LsHeap *heap = stream->facts.target.heap;
    if (event->is_remapped && !ring->remaps_known) {
        ls_heap_unmap(heap, event->range.start, event->range.end);
        return TRUE;
    }
    guint32 bucket =
        owner == LS_OWNER_AS_BEFORE && ring->remaps_known ? ring->remapped_bucket : LS_ALLOCATORS_MAPPING;
    if (owner == LS_OWNER_PROGRAM && (bucket = find_bucket(stream, ring, &heap->mapping_buckets,
                                                           event->stack_id, LS_CALL_MMAP)) == LS_NO_BUCKET)
        return FALSE;
    ls_heap_map(heap, event->range.start, event->range.end, bucket);
    return TRUE;
}

static gboolean queue_request(LsStream *stream, const LsRing *ring, LsRequestKind kind,
                              const LsRequestEvent *state)
{
    LsRequest request = {kind, *state, ring->thread_pointer, .slot = ring->slot};
    /* A thread has one request at a time. */
    if (stream->facts.requests.length >= stream->rings->len)
        return FALSE;
    if (kind == LS_REQUEST_NAME_STACK) {
        if (state->value >= ring->n_stacks)
            return FALSE;
        request.stack = ring->stacks[state->value].stack;
    } else if (kind == LS_REQUEST_EXIT || kind == LS_REQUEST_EXEC || kind == LS_REQUEST_SIGNAL) {
        stream->facts.exit_request = request;
    }
    g_queue_push_tail(&stream->facts.requests, g_memdup2(&request, sizeof request));
    return TRUE;
}

static void begin_fork(const LsStream *stream, const LsForkEvent *event)
{
    const LsStreamFacts *facts = &stream->facts;
    LsHeap *heap = facts->target.heap;
    LsFork *fork = ls_fork_new(event, heap, facts->target.declared_roots);
    fork->had_threads = event->has_other_threads && (facts->threads_total > 1 || facts->threads->len > 1);
    fork->lacks_blocks = facts->target.forked;
    if (facts->origin)
        g_array_append_vals(fork->helper_ranges, facts->origin->helper_ranges->data,
                            facts->origin->helper_ranges->len);
    for (guint i = 0; i < stream->rings->len; i++) {
        const LsRing *ring = g_ptr_array_index(stream->rings, i);
        g_array_append_val(fork->helper_ranges, ring->slot->workspace);
        if (ring->resized_address)
            ls_range_map_set(fork->roots, ring->resized_address,
                             ring->resized_address + ring->resized_block.size + ring->resized_block.spare,
                             LS_UNSURE_BLOCK);
    }
    ls_forks_begin(facts->forks, heap, fork);
    /* Sets the rest of this batch apart from the blocks before the fork. */
    heap->now = nextafterf(heap->now, INFINITY);
}

typedef union {
    guint64 words[sizeof(LsModuleEvent) / sizeof(guint64)];
    LsRange range;
    LsThreadEvent thread;
    LsModuleEvent module;
    LsMapEvent map;
    LsRequestEvent request;
    LsForkEvent fork;
    LsWantedEvent wanted;
} Contents;

static gboolean apply_rare_event(LsStream *stream, LsRing *ring, guint64 word, const Contents *contents)
{
    LsTarget *target = &stream->facts.target;
    LsRange range = contents->range;
    switch (ls_event_type(word)) {
    case LS_EVENT_NOT_RESIZED:
        end_resize(target->heap, ring, ls_event_detail(word) != 0);
        return TRUE;
    case LS_EVENT_FORGET_STACKS:
        ls_ring_forget_stacks(ring);
        return TRUE;
    case LS_EVENT_THREAD:
        change_owner(stream, ring, &contents->thread);
        return TRUE;
    case LS_EVENT_THREAD_CREATED:
        stream->facts.threads_total++;
        g_hash_table_add(target->thread_pointers, GSIZE_TO_POINTER(range.start));
        return TRUE;
    case LS_EVENT_MODULE:
        ls_code_map_add_module(stream->facts.code, &contents->module);
        return TRUE;
    case LS_EVENT_MAP:
        return read_mapping(stream, ring, &contents->map, ls_event_detail(word));
    case LS_EVENT_UNMAP:
        ls_heap_unmap(target->heap, range.start, range.end);
        return TRUE;
    case LS_EVENT_WILL_REMAP:
        begin_remap(target->heap, ring, range);
        return TRUE;
    case LS_EVENT_FREE_WITHIN:
        free_within(target->heap, range);
        return TRUE;
    case LS_EVENT_IGNORE: {
        LsBlock *block = ls_heap_find_covering(target->heap, range.start);
        if (block)
            block->ignored = TRUE;
        return TRUE;
    }
    case LS_EVENT_ADD_ROOT:
        ls_range_map_set(target->declared_roots, range.start, range.end, 0);
        return TRUE;
    case LS_EVENT_REMOVE_ROOT:
        ls_range_map_clear(target->declared_roots, range.start, range.end);
        return TRUE;
    case LS_EVENT_POOL_FREE:
        ls_heap_release_in_pool(target->heap, range.start);
        return TRUE;
    case LS_EVENT_REQUEST:
        ring->n_requests++;
        return queue_request(stream, ring, ls_event_detail(word), &contents->request);
    case LS_EVENT_FORK:
        if (stream->facts.forks && ls_event_detail(word))
            ls_forks_end(stream->facts.forks, contents->fork.number);
        else if (stream->facts.forks)
            begin_fork(stream, &contents->fork);
        return TRUE;
    case LS_EVENT_WANTED:
        ring->wanted = contents->wanted;
        return ring->is_next_wanted = ring->wanted.wanted < LS_MOST_WANTED;
    case LS_EVENT_CARRY_ON:
        stream->facts.exit_request = (LsRequest){LS_REQUEST_CHECK};
        return TRUE;
    default:
        return FALSE;
    }
}

static gboolean read_sample(LsStream *stream, const LsRing *ring, const LsSampleEvent *sample)
{
    guint32 bucket =
        find_bucket(stream, ring, &stream->facts.target.heap->buckets, sample->stack_id, LS_CALL_MALLOC);
    if (bucket == LS_NO_BUCKET || sample->weight > G_MAXUINT32)
        return FALSE;
    guint64 *delay = &stream->facts.delays[ring->thread];
    ls_stream_add_samples(stream, bucket, sample->weight + *delay);
    *delay = 0;
    return TRUE;
}

/* An access profile has two for each block, which is too many to go the way of the rare ones. */
G_GNUC_NO_INLINE static gboolean read_profile_event(LsStream *stream, LsRing *ring, guint64 word)
{
    guint64 words[sizeof(LsBlockEvent) / sizeof(guint64)] = {0}, count = ls_event_operand(word);
    if (count > G_N_ELEMENTS(words) || count > words_left(ring))
        return FALSE;
    for (guint64 i = 0; i < count; i++)
        words[i] = next_word(ring);
    if (ls_event_detail(word) == LS_PROFILE_SAMPLE)
        return read_sample(stream, ring, &(LsSampleEvent){words[0], words[1]});
    return ls_ring_read_block_event(stream, ring, ls_event_detail(word),
                                    &(LsBlockEvent){words[0], words[1], words[2], words[3]});
}

G_GNUC_NO_INLINE static gboolean read_rare_event(LsStream *stream, LsRing *ring, guint64 word)
{
    Contents contents = {0};
    guint64 count = ls_event_operand(word);
    if (count > G_N_ELEMENTS(contents.words) || count > words_left(ring))
        return FALSE;
    for (guint64 i = 0; i < count; i++)
        contents.words[i] = next_word(ring);
    return apply_rare_event(stream, ring, word, &contents);
}

/* One event's miss in the table would wait for the last one's. Returns the position up to which it has
 * looked. */
static guint64 prefetch_blocks(const LsHeap *heap, const LsRing *ring)
{
    guint64 addresses[LS_MOST_PREFETCHED], end = ring->position + MIN(words_left(ring), LS_MOST_PREFETCHED);
    guint count = 0;
    for (guint64 position = ring->position; position < end; position++) {
        guint64 word = *(volatile guint64 *)&ring->slot->ring[position % LS_RING_WORDS];
        addresses[count] = ls_event_operand(word);
        count += ls_event_type(word) == LS_EVENT_ALLOC || ls_event_type(word) == LS_EVENT_FREE;
    }
    ls_block_table_prefetch(heap->blocks, addresses, count);
    return end;
}

gboolean ls_ring_read_run(LsStream *stream, LsRing *ring)
{
    LsHeap *heap = stream->facts.target.heap;
    guint64 end = ring->position + MIN(words_left(ring), LS_READ_BATCH);
    gboolean is_sound = TRUE;
    while (ring->position < end && G_LIKELY(is_sound)) {
        if (ring->position >= ring->prefetched && heap->totals.live_blocks > MOST_CACHED_BLOCKS)
            ring->prefetched = prefetch_blocks(heap, ring);
        guint64 word = next_word(ring), operand = ls_event_operand(word);
        LsEventType type = ls_event_type(word);
        if (type == LS_EVENT_ALLOC) {
            is_sound = read_allocation(stream, heap, ring, operand, ls_event_detail(word));
        } else if (type == LS_EVENT_FREE) {
            if (G_UNLIKELY(!ls_heap_release(heap, operand, operand == ring->last_allocation)))
                note_unknown_block(stream, operand);
        } else if (type == LS_EVENT_STAMP) {
            is_sound = operand > ring->stamp;
            ring->stamp = operand;
            break;
        } else if (type == LS_EVENT_FRAMES) {
            is_sound = read_frames(stream, ring, (guint32)operand, operand >> 32);
        } else if (type == LS_EVENT_RESIZE) {
            begin_resize(stream, heap, ring, operand);
        } else if (type == LS_EVENT_USABLE) {
            is_sound = read_usable_size(heap, ring, operand);
        } else if (type == LS_EVENT_PROFILE) {
            is_sound = read_profile_event(stream, ring, word);
        } else {
            is_sound = read_rare_event(stream, ring, word);
        }
    }
    return is_sound;
}
