/* Writes a thread's events: reserve room, stamp, put the words, publish. */
#pragma once

#include "transport/thread.h"

LS_SLOW_PATH void ls_ring_make_room(LsThread *thread, size_t words);

/* Room for a stamp is added. */
LS_INLINE void ls_ring_reserve(LsThread *thread, size_t words)
{
    if (ls_unlikely(thread->head + words + 1 > thread->limit))
        ls_ring_make_room(thread, words + 1);
}

LS_INLINE void ls_ring_put(LsThread *thread, uint64_t word)
{
    thread->slot->ring[thread->head++ % LS_RING_WORDS] = word;
}

/* The clock moves only when another thread, or the app, has moved it since, so a lone thread only reads it.
 */
LS_INLINE void ls_ring_stamp(LsThread *thread)
{
    if (ls_unlikely(atomic_load_explicit(&thread->header->clock, memory_order_acquire) != thread->stamp)) {
        thread->stamp = ++thread->header->clock;
        ls_ring_put(thread, ls_event_word(LS_EVENT_STAMP, 0, thread->stamp));
    }
}

LS_INLINE void ls_ring_publish(LsThread *thread)
{
    atomic_store_explicit(&thread->slot->head, thread->head, memory_order_release);
}

LS_INLINE void ls_ring_send_address(LsThread *thread, LsEventType type, const void *address)
{
    ls_ring_reserve(thread, 1);
    ls_ring_stamp(thread);
    ls_ring_put(thread, ls_event_word(type, 0, (uintptr_t)address));
    ls_ring_publish(thread);
}

/* For the events that carry a struct. `size` is a whole number of words. */
void ls_ring_send(LsThread *thread, LsEventType type, unsigned detail, const void *contents, size_t size);

/* Sends a request and returns the app's answer, or 0 if there is none. */
uint32_t ls_ring_request(LsThread *thread, LsRequestKind kind, const LsRequestEvent *request);
