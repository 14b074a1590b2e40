#include "transport/ring.h"

#include <string.h>

enum { BATCH_WORDS = LS_RING_WORDS / 4 };

void ls_ring_make_room(LsThread *thread, size_t words)
{
    LsSlot *slot = thread->slot;
    bool recording = ls_header_is_recording(thread->header);
    if (thread->head)
        ls_connection_ring_doorbell(thread->header);
    /* Waiting for a whole batch of room keeps a slow app from waking us for every few events. */
    size_t wanted = words > BATCH_WORDS ? words : BATCH_WORDS;
    while (recording && thread->head + wanted - slot->tail > LS_RING_WORDS) {
        uint32_t progress = slot->progress;
        slot->waiting = true;
        if (thread->head + wanted - slot->tail > LS_RING_WORDS)
            recording = ls_connection_wait(thread->header, &slot->progress, progress);
    }
    if (!recording && thread->header == ls_connection.header)
        ls_connection_give_up(LS_TROUBLE_NONE);
    thread->limit = thread->head + wanted;
}

void ls_ring_send(LsThread *thread, LsEventType type, unsigned detail, const void *contents, size_t size)
{
    size_t words = size / sizeof(uint64_t);
    ls_ring_reserve(thread, 1 + words);
    ls_ring_stamp(thread);
    ls_ring_put(thread, ls_event_word(type, detail, words));
    for (size_t i = 0; i < words; i++) {
        uint64_t word;
        memcpy(&word, (const char *)contents + i * sizeof word, sizeof word);
        ls_ring_put(thread, word);
    }
    ls_ring_publish(thread);
}

uint32_t ls_ring_request(LsThread *thread, LsRequestKind kind, const LsRequestEvent *request)
{
    uint32_t answers = thread->slot->answers;
    thread->slot->last_request = kind;
    ls_ring_send(thread, LS_EVENT_REQUEST, kind, request, sizeof *request);
    thread->slot->n_requests++;
    ls_connection_ring_doorbell(thread->header);
    return ls_connection_wait(thread->header, &thread->slot->answers, answers) ? thread->slot->answer : 0;
}
