/* The events of the time, cycles and access profiles. */
#include "record/stream-private.h"

guint64 ls_stream_get_counters(const LsStream *stream)
{
    guint64 counters = stream->header->counters;
    return counters <= LS_COUNTER_SPACE_BYTES ? counters : 0;
}

guint32 ls_stream_find_bucket(LsStream *stream, guint16 thread, const GArray *return_addresses,
                              gboolean is_cut)
{
    LsHeap *heap = stream->facts.target.heap;
    LsBucket bucket = {is_cut ? LS_STACK_CUT_ROOT : LS_STACK_ROOT, thread};
    for (guint i = return_addresses->len; i-- > 0;) {
        guint32 location =
            ls_code_map_find(stream->facts.code, g_array_index(return_addresses, guint64, i))->location;
        if (location != LS_HELPERS_FRAME)
            bucket.stack = ls_stack_tree_child(&heap->stacks, bucket.stack, location);
    }
    return bucket.stack < LS_FIRST_STACK ? LS_NO_BUCKET : ls_bucket_table_find(&heap->buckets, &bucket);
}

void ls_stream_add_samples(LsStream *stream, guint32 bucket, guint64 count)
{
    LsHeap *heap = stream->facts.target.heap;
    if (bucket != LS_NO_BUCKET && !heap->paused) {
        ls_heap_bucket(heap, bucket)->samples += count;
        stream->facts.samples += count;
    }
}

gboolean ls_ring_read_block_event(LsStream *stream, LsRing *ring, LsProfileEventKind kind,
                                  const LsBlockEvent *event)
{
    if (!stream->facts.accesses)
        stream->facts.accesses = ls_access_table_new(stream->facts.target.heap);
    LsAccessTable *accesses = stream->facts.accesses;
    guint64 address = ~event->inverted_address;
    switch (kind) {
    case LS_PROFILE_BIRTH:
        ls_access_table_begin(accesses, address, event->nanoseconds);
        return TRUE;
    case LS_PROFILE_DEATH: {
        LsBlockLife life = ls_access_table_take_out(accesses, address, event->nanoseconds, event->accesses);
        life.is_written = event->is_written != 0;
        ls_access_table_add_dead(accesses, &life);
        return TRUE;
    }
    case LS_PROFILE_MAYBE_DEATH:
        ring->resized_life = ls_access_table_take_out(accesses, address, event->nanoseconds, event->accesses);
        ring->resized_life.is_written = event->is_written != 0;
        return TRUE;
    case LS_PROFILE_DIED:
    case LS_PROFILE_SURVIVED:
        (kind == LS_PROFILE_DIED ? ls_access_table_add_dead : ls_access_table_put_back)(accesses,
                                                                                        &ring->resized_life);
        ring->resized_life = (LsBlockLife){0};
        return TRUE;
    default:
        return FALSE;
    }
}
