#include "record/stream-private.h"

#include "base/error.h"
#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static off_t offset_of_slot(guint index)
{
    return LS_PAGE_SIZE + (off_t)index * (off_t)sizeof(LsSlot);
}

static void wake_all(_Atomic uint32_t *futex)
{
    syscall(SYS_futex, futex, FUTEX_WAKE, G_MAXINT, NULL, NULL, 0);
}

static void free_ring(gpointer data)
{
    LsRing *ring = data;
    munmap(ring->slot, sizeof *ring->slot);
    g_free(ring->stacks);
    g_free(ring);
}

static LsHeader *map_memory_file(guint max_slots, int file)
{
    /* Sealed, or the program could cut it and make our reads fault. */
    if (file < 0 || ftruncate(file, offset_of_slot(max_slots)) != 0 ||
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0)
        return MAP_FAILED;
    return mmap(NULL, LS_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

LsStream *ls_stream_new(int pid, gboolean forked, const char *executable, const LsSettings *settings,
                        LsSymbolizer *symbolizer, GError **error)
{
    return ls_stream_new_in(memfd_create(LS_MEMORY_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING), pid, forked,
                            executable, settings, symbolizer, error);
}

LsStream *ls_stream_new_in(int file, int pid, gboolean forked, const char *executable,
                           const LsSettings *settings, LsSymbolizer *symbolizer, GError **error)
{
    /* The limit on file size holds for a memory file too, and for its unused part. */
    guint max_slots =
        CLAMP((MAX(ls_limits_file_size(), LS_PAGE_SIZE) - LS_PAGE_SIZE) / sizeof(LsSlot), 1, LS_MAX_SLOTS);
    LsHeader *header = map_memory_file(max_slots, file);
    if (header == MAP_FAILED) {
        g_set_error(
            error, LS_ERROR, LS_ERROR_FAILED,
            _("No memory could be shared with it (%s). Raise the limits on open files and on file size."),
            g_strerror(errno));
        if (file >= 0)
            close(file);
        return NULL;
    }
    header->settings = *settings;
    header->settings.max_slots = max_slots;
    header->recording = TRUE;
    header->clock = 1;

    LsStream *stream = g_new0(LsStream, 1);
    stream->facts.file = file;
    stream->header = header;
    stream->max_slots = max_slots;
    stream->rings = g_ptr_array_new_with_free_func(free_ring);
    stream->pending = g_ptr_array_new();
    stream->facts.threads = g_array_new(FALSE, TRUE, sizeof(LsThread));
    stream->facts.threads_total = 1;
    stream->facts.target = (LsTarget){
        .pid = pid,
        .forked = forked,
        .heap = ls_heap_new(),
        .thread_pointers = g_hash_table_new(NULL, NULL),
        .declared_roots = ls_range_map_new(),
    };
    stream->facts.code = ls_code_map_new(symbolizer, &stream->facts.target, executable);
    return stream;
}

void ls_stream_free(LsStream *stream)
{
    LsTarget *target = &stream->facts.target;
    ls_code_map_free(stream->facts.code);
    ls_heap_free(target->heap);
    g_hash_table_unref(target->thread_pointers);
    ls_range_map_free(target->declared_roots);
    g_array_unref(stream->facts.threads);
    g_clear_pointer(&stream->facts.accesses, ls_access_table_free);
    g_clear_pointer(&stream->facts.numbers, g_hash_table_unref);
    g_queue_clear_full(&stream->facts.requests, g_free);
    ls_fork_free(stream->facts.origin);
    g_ptr_array_unref(stream->pending);
    g_ptr_array_unref(stream->rings);
    munmap(stream->header, LS_PAGE_SIZE);
    close(stream->facts.file);
    g_free(stream);
}

void ls_stream_set_linked_allocator(LsStream *stream, const LsLinkedAllocator *linked)
{
    stream->facts.target.linked = linked;
    if (linked && !linked->problem)
        stream->header->settings.linked_program = linked->program;
}

LsStreamFacts *ls_stream_get_facts(LsStream *stream)
{
    return &stream->facts;
}

static gboolean map_new_slots(LsStream *stream)
{
    guint32 n_slots = stream->header->n_slots;
    if (n_slots > stream->max_slots || n_slots < stream->rings->len)
        return FALSE;
    if (n_slots && stream->rings->len == 0)
        stream->facts.target.layout = stream->header->layout;
    while (stream->rings->len < n_slots) {
        /* A thread fills in its slot before the next one is added, so a wild count cannot use up our maps. */
        const LsRing *last = stream->rings->len ? stream->rings->pdata[stream->rings->len - 1] : NULL;
        if (last && !last->slot->workspace.start)
            return FALSE;
        LsSlot *slot = mmap(NULL, sizeof *slot, PROT_READ | PROT_WRITE, MAP_SHARED, stream->facts.file,
                            offset_of_slot(stream->rings->len));
        if (slot == MAP_FAILED) {
            stream->header->trouble = LS_TROUBLE_NO_MEMORY;
            break;
        }
        LsRing *ring = g_new0(LsRing, 1);
        ring->slot = slot;
        ls_ring_forget_stacks(ring);
        g_ptr_array_add(stream->rings, ring);
    }
    return TRUE;
}

static gboolean has_news(const LsStream *stream)
{
    for (guint i = 0; i < stream->rings->len; i++) {
        const LsRing *ring = g_ptr_array_index(stream->rings, i);
        if (ring->slot->head != ring->position || ring->slot->tail != ring->position)
            return TRUE;
    }
    return stream->header->n_slots != stream->rings->len;
}

static void sift_down(LsRing **heap, guint count, guint place)
{
    LsRing *ring = heap[place];
    for (guint child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && heap[child + 1]->stamp < heap[child]->stamp;
        if (heap[child]->stamp >= ring->stamp)
            break;
        heap[place] = heap[child];
    }
    heap[place] = ring;
}

static gboolean gather_pending(LsStream *stream)
{
    GPtrArray *pending = stream->pending;
    g_ptr_array_set_size(pending, 0);
    for (guint i = 0; i < stream->rings->len; i++) {
        LsRing *ring = g_ptr_array_index(stream->rings, i);
        ring->head = ring->slot->head;
        if (ring->head - ring->position > LS_RING_WORDS || ring->slot->tail != ring->position)
            return FALSE;
        if (ring->head != ring->position)
            g_ptr_array_add(pending, ring);
    }
    for (guint place = pending->len / 2; place-- > 0;)
        sift_down((LsRing **)pending->pdata, pending->len, place);
    return TRUE;
}

static void give_back(const LsRing *ring)
{
    LsSlot *slot = ring->slot;
    slot->tail = ring->position;
    if (slot->waiting && slot->head - ring->position <= LS_RING_WORDS / 2) {
        slot->waiting = FALSE;
        slot->progress++;
        wake_all(&slot->progress);
    }
}

/* After we move the clock, whatever is stamped lower was stamped before we looked at any ring. Its causes
 * were published earlier still, so none of them can be missing. */
static gboolean read_round(LsStream *stream)
{
    guint64 horizon = ++stream->header->clock;
    if (!map_new_slots(stream) || !gather_pending(stream))
        return FALSE;
    LsRing **heap = (LsRing **)stream->pending->pdata;
    guint count = stream->pending->len;
    while (count && heap[0]->stamp < horizon) {
        LsRing *ring = heap[0];
        guint64 batch = ring->position / LS_READ_BATCH;
        if (!ls_ring_read_run(stream, ring))
            return FALSE;
        if (ring->position == ring->head || ring->position / LS_READ_BATCH != batch)
            give_back(ring);
        if (ring->position == ring->head)
            heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
    /* A stamp from the future would hold its ring up for ever. */
    for (guint i = 0; i < count; i++) {
        if (heap[i]->stamp > stream->header->clock)
            return FALSE;
        give_back(heap[i]);
    }
    return TRUE;
}

/* Left as they are, these would make the program wait for ever, or stop its events without a word. */
static gboolean would_hang_program(const LsStream *stream)
{
    const LsHeader *header = stream->header;
    for (guint i = 0; i < stream->rings->len; i++) {
        /* A garbled event can swallow the request that follows it. */
        const LsRing *ring = g_ptr_array_index(stream->rings, i);
        if (ring->slot->n_requests > ring->n_requests && ring->slot->head == ring->position)
            return TRUE;
    }
    return header->gate != (guint32)stream->holds_resizes ||
           (!ls_header_is_recording(header) && !header->trouble && !stream->facts.is_detached);
}

gboolean ls_stream_drain(LsStream *stream)
{
    stream->facts.is_garbled |= would_hang_program(stream);
    if (stream->facts.is_garbled || !has_news(stream))
        return FALSE;
    stream->facts.is_garbled = !read_round(stream);
    return TRUE;
}

LsStreamPreview ls_stream_preview(LsStream *stream)
{
    LsStreamPreview preview = {0};
    stream->facts.is_garbled |= !map_new_slots(stream);
    for (guint i = 0; i < stream->rings->len; i++) {
        const LsSlot *slot = ((const LsRing *)stream->rings->pdata[i])->slot;
        gboolean has_request = slot->n_requests > 0;
        preview.has_events |= slot->head > 0;
        preview.needs_reader |= has_request || slot->waiting || slot->head > LS_RING_WORDS / 3;
        preview.will_exit |= has_request && slot->last_request == LS_REQUEST_EXIT;
        preview.will_exec |= has_request && slot->last_request == LS_REQUEST_EXEC;
    }
    preview.fork_number = preview.has_events ? stream->header->fork_number : 0;
    return preview;
}

void ls_stream_inherit(LsStream *stream, LsFork *origin)
{
    LsTarget *target = &stream->facts.target;
    ls_heap_swap(target->heap, origin->heap);
    target->heap->totals.peak_time = origin->heap->now;
    g_clear_pointer(&origin->heap, ls_heap_free);
    ls_range_map_free(target->declared_roots);
    target->declared_roots = ls_range_map_copy(origin->roots);
    target->forked = origin->lacks_blocks;
    stream->header->has_inherited = !origin->lacks_blocks;
    stream->facts.origin = origin;
}

static void add_helper_range(LsHints *hints, LsRange range)
{
    if (range.start < range.end && range.end - range.start <= G_MAXINT32)
        g_array_append_val(hints->helper_ranges, range);
}

static guint64 find_mapper(const LsHeap *heap, guint32 bucket)
{
    if (bucket == LS_ALLOCATORS_MAPPING)
        return LS_MAPPED_BY_ALLOCATOR;
    LsStackId stack = g_array_index(heap->mapping_buckets.buckets, LsBucket, bucket).stack;
    return stack >= LS_FIRST_STACK ? g_array_index(heap->stacks.nodes, LsStackNode, stack).location
                                   : LS_MAPPED_BY_UNKNOWN;
}

LsHints *ls_stream_make_hints(const LsStream *stream)
{
    const LsTarget *target = &stream->facts.target;
    LsHints *hints = ls_hints_new();
    hints->layout = target->layout;
    hints->forked = target->forked;
    ls_range_map_free(hints->declared_roots);
    hints->declared_roots = ls_range_map_copy(target->declared_roots);
    for (LsRangeWalk walk = {target->heap->mappings, LS_ALL_ADDRESSES}; ls_range_walk_next(&walk);)
        ls_range_map_set(hints->mappers, walk.part.start, walk.part.end,
                         find_mapper(target->heap, walk.part.value));
    g_autofree gpointer *threads = g_hash_table_get_keys_as_array(target->thread_pointers, NULL);
    g_array_append_vals(hints->thread_pointers, threads, g_hash_table_size(target->thread_pointers));
    hints->has_forked = stream->header->has_forked != 0;
    hints->has_discarded_pages = stream->header->has_discarded_pages != 0;
    hints->layout.threads.argument_offset = stream->header->layout.threads.argument_offset;
    hints->layout.linked = stream->header->layout.linked;
    ls_linked_allocator_add_hints(target->linked, hints);
    hints->held_bytes = stream->header->held_bytes;
    add_helper_range(hints, stream->header->rule_table);
    const GArray *inherited = stream->facts.origin ? stream->facts.origin->helper_ranges : NULL;
    for (guint i = 0; inherited && i < inherited->len; i++)
        add_helper_range(hints, g_array_index(inherited, LsRange, i));
    guint64 counters = ls_stream_get_counters(stream);
    hints->counters = (LsRange){counters, counters ? counters + LS_COUNTER_SPACE_BYTES : 0};
    for (guint i = 0; i < stream->rings->len; i++) {
        const LsRing *ring = g_ptr_array_index(stream->rings, i);
        add_helper_range(hints, ring->slot->workspace);
        add_helper_range(hints, ring->slot->stack_ids);
        if (ring->slot->nests_stacks)
            g_hash_table_add(hints->nesting, GSIZE_TO_POINTER(ring->thread_pointer));
    }
    return hints;
}

GArray *ls_stream_list_resizes(const LsStream *stream)
{
    GArray *resizes = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint i = 0; i < stream->rings->len; i++) {
        const LsRing *ring = g_ptr_array_index(stream->rings, i);
        if (ring->resized_address)
            g_array_append_val(resizes, ring->thread_pointer);
    }
    return resizes;
}

guint64 ls_stream_find_last_allocation(const LsStream *stream, const LsSlot *slot)
{
    for (guint i = 0; i < stream->rings->len; i++) {
        const LsRing *ring = g_ptr_array_index(stream->rings, i);
        if (ring->slot == slot)
            return ring->last_allocation;
    }
    return 0;
}

LsHeader *ls_stream_get_header(const LsStream *stream)
{
    return stream->header;
}

void ls_stream_sleep(LsStream *stream, guint32 doorbell, double seconds)
{
    struct timespec timeout = {.tv_nsec = (long)(CLAMP(seconds, 0, 0.999) * 1e9)};
    stream->header->app_asleep = TRUE;
    syscall(SYS_futex, &stream->header->doorbell, FUTEX_WAIT, doorbell, &timeout, NULL, 0);
    stream->header->app_asleep = FALSE;
}

void ls_stream_wake(LsStream *stream)
{
    stream->header->doorbell++;
    wake_all(&stream->header->doorbell);
}

void ls_stream_beat(LsStream *stream)
{
    stream->header->heartbeat++;
}

void ls_stream_hold_resizes(LsStream *stream, gboolean hold)
{
    stream->header->gate = stream->holds_resizes = hold;
    if (!hold)
        wake_all(&stream->header->gate);
}

void ls_stream_detach(LsStream *stream)
{
    stream->facts.is_detached = TRUE;
    stream->header->recording = FALSE;
}

/* Another of our threads gave the slot's last answer, and only the program stands between the two. */
static LsSlot *acquire_slot(const LsRequest *request)
{
    (void)atomic_load(&request->slot->answers);
    return request->slot;
}

void ls_stream_answer(const LsRequest *request, guint32 answer)
{
    acquire_slot(request)->answer = answer;
    request->slot->answers++;
    wake_all(&request->slot->answers);
}

void ls_stream_answer_with_text(const LsRequest *request, const char *text)
{
    gsize length = MIN(strlen(text), sizeof request->slot->answer_text);
    memcpy(acquire_slot(request)->answer_text, text, length);
    ls_stream_answer(request, length);
}

void ls_stream_answer_with_plan(const LsStream *stream, const LsRequest *request)
{
    const LsLinkedAllocator *linked = stream->facts.target.linked;
    g_autofree LsLinkedPlan *plan =
        linked && !linked->problem
            ? ls_linked_allocator_make_plan(linked, request->state.pc, request->state.registers.start)
            : NULL;
    if (plan)
        memcpy(acquire_slot(request)->answer_text, plan, sizeof *plan);
    ls_stream_answer(request, plan ? sizeof *plan : 0);
}
