/* scribbler PLACE [SEED]: writes over the memory that the helper shares with the app, as a stray pointer
 * would. */
#include "common.h"

#include "../../../preload/protocol.h"

static void *find_shared(size_t least_size)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[500], *rest, *found = NULL;
    while (!found && fgets(line, sizeof line, maps)) {
        size_t start = strtoul(line, &rest, 16), size = strtoul(rest + 1, NULL, 16) - start;
        if (strstr(line, LS_MEMORY_FILE_NAME) && size >= least_size && size <= least_size + LS_PAGE_SIZE / 2)
            found = (char *)start;
    }
    fclose(maps);
    return found;
}

static void scribble(void *start, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)start)[i] = (char)random();
}

static void publish_garbage(const LsHeader *header, LsSlot *slot)
{
    for (uint64_t word = slot->head; word < slot->head + 64; word++)
        scribble(&slot->ring[word % LS_RING_WORDS], sizeof *slot->ring);
    slot->head += 64;
    /* The helper's next events would replace it. */
    while (header->recording && slot->tail != slot->head)
        usleep(1000);
}

/* A long write, in the middle of which the app notices it and leaves. */
static void scribble_slowly(LsHeader *header)
{
    header->n_slots = LS_MAX_SLOTS;
    while (header->recording)
        usleep(1000);
    header->recording = header->gate = 0x41414141;
}

static void scribble_on_read_events(LsSlot *slot)
{
    lose(LOST_BYTES);
    leakscope_check_now();
    assert(slot->tail == slot->head);
    scribble(slot->ring, sizeof slot->ring);
}

int main(int argc, char **argv)
{
    srandom(argc > 2 ? strtol(argv[2], NULL, 10) : 1);
    LsHeader *header = find_shared(LS_PAGE_SIZE);
    LsSlot *slot = (LsSlot *)((char *)find_shared(LS_PAGE_SIZE + sizeof *slot) + LS_PAGE_SIZE);
    churn(1000);
    if (is(argv[1], "slots"))
        header->n_slots = LS_MAX_SLOTS;
    else if (is(argv[1], "no-slots"))
        header->n_slots = 0;
    else if (is(argv[1], "request"))
        slot->n_requests++;
    else if (is(argv[1], "gate"))
        header->gate = 1;
    else if (is(argv[1], "recording"))
        header->recording = 0;
    else if (is(argv[1], "slowly"))
        scribble_slowly(header);
    else if (is(argv[1], "header"))
        scribble(header, sizeof *header);
    else if (is(argv[1], "slot"))
        scribble(slot, offsetof(LsSlot, answer_text));
    else if (is(argv[1], "new-events"))
        publish_garbage(header, slot);
    else
        scribble_on_read_events(slot);
    churn(100000);
    leakscope_check_now();
    say("survived");
}
