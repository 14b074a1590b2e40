/* The stream reader, and the export of the heap that it builds.
 *
 * The input plays a program that writes to the memory it shares with the app. Each step is a byte that
 * chooses the action and the slot, and then the action's own bytes. Most words are short, so that events
 * meet. */
#include "record/stream.h"
#include "snapshot/heap-export.h"

#include <sys/mman.h>

enum { N_SLOTS = 3 };

#define SHARED_BYTES (LS_PAGE_SIZE + N_SLOTS * sizeof(LsSlot))

typedef enum { PUT_EVENT, PUT_ALLOCATION, PUT_VALUE, PUT_STAMP, SCRIBBLE, DRAIN, N_ACTIONS } Action;

typedef struct {
    const guint8 *at, *end;
} Input;

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

static guint64 take_byte(Input *input)
{
    return input->at < input->end ? *input->at++ : 0;
}

static guint64 take_value(Input *input)
{
    guint64 form = take_byte(input), value = 0;
    if (form < 64)
        return form;
    if (form < 128)
        return 0x550000000000 + (form % 4 * 16 << form / 4 % 4 * 8);
    if (form < 192)
        return (take_byte(input) << form % 64) + (gint8)take_byte(input);
    for (guint64 i = 0; i <= form % 8; i++)
        value = value << 8 | take_byte(input);
    return value;
}

static void put(LsSlot *slot, guint64 word)
{
    slot->ring[slot->head++ % LS_RING_WORDS] = word;
}

/* A module's path must not lead the reader to the files of this machine. */
static void put_safely(LsSlot *slot, guint64 word)
{
    for (char *slash; (slash = memchr(&word, '/', sizeof word));)
        *slash = '_';
    put(slot, word);
}

static void drain(LsStream *stream)
{
    LsStreamFacts *facts = ls_stream_get_facts(stream);
    ls_stream_preview(stream);
    ls_stream_drain(stream);
    ls_forks_trim(facts->forks);
    ls_hints_unref(ls_stream_make_hints(stream));
    g_array_unref(ls_stream_list_resizes(stream));
    for (LsRequest *request; (request = g_queue_pop_head(&facts->requests)); g_free(request)) {
        g_assert_cmpuint(request->stack, <, facts->target.heap->stacks.nodes->len);
        ls_stream_answer_with_text(request, "answer");
    }
}

static void take_step(Input *input, LsStream *stream, LsHeader *header)
{
    guint64 choice = take_byte(input);
    LsSlot *slot = (LsSlot *)((char *)header + LS_PAGE_SIZE) + choice / N_ACTIONS % N_SLOTS;
    guint64 first = take_byte(input);
    switch ((Action)(choice % N_ACTIONS)) {
    case PUT_EVENT:
        put_safely(slot, take_value(input) << 8 | first);
        break;
    case PUT_ALLOCATION:
        put_safely(slot, ls_event_word(LS_EVENT_ALLOC, first % 8, take_value(input)));
        put_safely(slot, take_value(input) << LS_ID_BITS | first / 8);
        break;
    case PUT_VALUE:
        put_safely(slot, take_value(input));
        break;
    case PUT_STAMP:
        put_safely(slot, ls_event_word(LS_EVENT_STAMP, 0, ++header->clock));
        break;
    case SCRIBBLE:
        ((guint32 *)(choice > 127 ? (void *)header : slot))[first] = take_value(input);
        break;
    default:
        drain(stream);
    }
}

static void export_heap(LsHeap *heap)
{
    g_autoptr(LsProcess) process = ls_process_new();
    LsTimelinePoint point = ls_heap_take_point(heap);
    g_array_append_val(process->timeline, point);
    ls_heap_export_tables(heap, FALSE, process);
    g_autoptr(GArray) slice = g_array_new(FALSE, FALSE, sizeof(LsCopiedBlock));
    g_autoptr(LsBlockExport) blocks = ls_block_export_new(process, (LsLostBlocks){0});
    ls_heap_copy_slice(heap, 0, slice);
    ls_block_export_add(blocks, slice);
    for (guint i = LS_FIRST_STACK; i < process->stacks->len; i++)
        g_assert_cmpuint(g_array_index(process->stacks, LsStackNode, i).location, !=, LS_HELPERS_FRAME);
    guint64 live_blocks = 0;
    for (guint i = 0; i < process->buckets->len; i++) {
        const LsBucket *bucket = &g_array_index(process->buckets, LsBucket, i);
        g_assert_cmpuint(bucket->stack, <, process->stacks->len);
        live_blocks += bucket->live_blocks;
    }
    g_assert_cmpuint(live_blocks, ==, heap->totals.live_blocks);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    Input input = {data, data + size};
    LsSymbolizer *symbolizer = ls_symbolizer_new(NULL);
    LsStream *stream = ls_stream_new(0, size % 2, "program", &(LsSettings){0}, symbolizer, NULL);
    LsForks *forks = ls_stream_get_facts(stream)->forks = ls_forks_new();
    LsHeader *header =
        mmap(NULL, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, ls_stream_get_facts(stream)->file, 0);
    for (LsSlot *slot = (LsSlot *)((char *)header + LS_PAGE_SIZE); header->n_slots < N_SLOTS; slot++) {
        slot->workspace = (LsRange){LS_PAGE_SIZE, 2 * LS_PAGE_SIZE};
        put(slot, ls_event_word(LS_EVENT_THREAD, 0, 1));
        put(slot, ++header->n_slots);
    }
    while (input.at < input.end)
        take_step(&input, stream, header);
    drain(stream);
    export_heap(ls_stream_get_facts(stream)->target.heap);
    for (guint64 number = 0; number < 4; number++) {
        LsFork *fork = ls_forks_take(forks, number);
        if (fork)
            export_heap(fork->heap);
        ls_fork_free(fork);
    }
    ls_forks_free(forks);
    munmap(header, SHARED_BYTES);
    ls_stream_free(stream);
    ls_symbolizer_free(symbolizer);
    return 0;
}
