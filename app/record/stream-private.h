/* What the stream's two halves share: stream.c orders the rings, and stream-events.c reads one. */
#pragma once

#include "record/stream.h"

/* The words that are read before a waiting thread hears of the room. */
enum { LS_READ_BATCH = 2048 };

/* What one of a slot's stack ids stands for. */
typedef struct {
    LsStackId stack;
    guint32 bucket; /* or LS_NO_BUCKET, until a block comes from it */
    guint16 depth;
    guint16 traits;
} LsKnownStack;

/* Our side of a slot. */
typedef struct {
    LsSlot *slot;
    guint64 position, head; /* in words; `head` as it was when this round began */
    guint64 prefetched;     /* a position */
    guint64 stamp;

    LsKnownStack *stacks;
    guint32 n_stacks, stacks_capacity;
    guint16 thread;
    guint64 thread_pointer;
    guint32 n_requests;

    guint64 last_allocation;
    gboolean is_next_wanted; /* then `wanted` is about the next allocation */
    LsWantedEvent wanted;
    guint64 resized_address; /* or 0 */
    LsBlock resized_block;
    LsBlockLife resized_life; /* in an access profile */

    gboolean remaps_known; /* the range of the last WILL_REMAP was in the heap's mappings, with this bucket */
    guint32 remapped_bucket;
} LsRing;

struct LsStream {
    LsStreamFacts facts;
    LsHeader *header;
    guint max_slots;
    GPtrArray *rings;
    GPtrArray *pending;     /* a heap of rings, lowest stamp first */
    gboolean holds_resizes; /* what we last wrote to the header */
};

/* Reads up to the ring's next stamp, or about a batch. Returns FALSE at an invalid event. */
gboolean ls_ring_read_run(LsStream *stream, LsRing *ring);

void ls_ring_forget_stacks(LsRing *ring);

/* Returns FALSE if it is invalid. */
gboolean ls_ring_read_block_event(LsStream *stream, LsRing *ring, LsProfileEventKind kind,
                                  const LsBlockEvent *event);
