/* scribbler SEED: writes over the memory that the helper shares with the app, as a stray pointer would. */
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

static void scribble(void *start, size_t size, int count)
{
    const uint32_t telling[] = {0, 1, LS_MAX_SLOTS, UINT32_MAX, (uint32_t)random()};
    for (int i = 0; i < count; i++)
        ((volatile uint32_t *)start)[random() % (size / 4)] = telling[random() % 5];
}

int main(int argc, char **argv)
{
    long seed = strtol(argv[1], NULL, 10);
    srandom(seed);
    LsHeader *header = find_shared(LS_PAGE_SIZE);
    LsSlot *slot = (LsSlot *)((char *)find_shared(LS_PAGE_SIZE + sizeof *slot) + LS_PAGE_SIZE);
    churn(1000);
    if (is(argv[1], "slots"))
        header->n_slots = LS_MAX_SLOTS;
    else if (is(argv[1], "no-slots"))
        header->n_slots = 0;
    else if (is(argv[1], "request"))
        slot->n_requests = 1;
    else if (is(argv[1], "gate"))
        header->gate = 1;
    else if (is(argv[1], "recording"))
        header->recording = 0;
    else if (seed % 3 == 0)
        scribble(header, sizeof *header, 12);
    else if (seed % 3 == 1)
        scribble(slot, 192, 8);
    else
        scribble(slot->ring, slot->head * 8, 8);
    churn(100000);
    leakscope_check_now();
    say("survived");
}
