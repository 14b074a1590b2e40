#include "profiles/profile.h"

#include "hooks/clearing.h"
#include "profiles/counter-space.h"
#include "transport/ring.h"

#include <sys/sysinfo.h>
#include <time.h>

/* From here on, asking the kernel beats touching every page. */
#define MANY_COUNTERS (16UL * LS_PAGE_SIZE / sizeof(uint64_t))

static __typeof__(&clock_gettime) read_clock;
static LsReal unpadded;

/* Other allocators pack blocks of 8 bytes two to a counter. */
static size_t padded(size_t size)
{
    return size < LS_COUNTED_BYTES ? LS_COUNTED_BYTES : size;
}

static void *padded_malloc(size_t size)
{
    return unpadded.malloc(padded(size));
}

static void *padded_calloc(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? unpadded.calloc(count, size)
                                                       : unpadded.calloc(1, padded(total));
}

static void *padded_realloc(void *block, size_t size)
{
    return unpadded.realloc(block, block && !size ? 0 : padded(size));
}

void ls_counters_prepare(void)
{
    if (read_clock)
        return;
    /* libc's own: one that fakes the time may allocate, and would not agree with the app. */
    read_clock = ls_module_export(&ls_real.libc, "clock_gettime");
    if (!ls_counters)
        ls_counters = ls_counter_space_map();
    if (!ls_counters || !ls_real.knows_sizes) {
        ls_connection_give_up(ls_counters ? LS_TROUBLE_NO_BLOCK_SIZES : LS_TROUBLE_NO_MEMORY);
    } else if (!ls_real.is_glibc) {
        unpadded = ls_real;
        ls_real.malloc = padded_malloc;
        ls_real.calloc = padded_calloc;
        ls_real.realloc = padded_realloc;
    }
}

static uint64_t add_up(const uint64_t *counter, const uint64_t *end)
{
    uint64_t sum = 0;
    while (counter < end)
        sum += *counter++;
    return sum;
}

/* A page that is not resident holds zeroes, unless it was swapped out. */
static uint64_t add_up_many(const uint64_t *counter, const uint64_t *end)
{
    struct sysinfo system = {0};
    ls_syscall(SYS_sysinfo, &system);
    if (system.freeswap != system.totalswap)
        return add_up(counter, end);
    uint64_t sum = 0;
    while (counter < end) {
        unsigned char resident[256] = {0};
        uintptr_t page = ls_page_down((uintptr_t)counter), left = (uintptr_t)end - page;
        size_t span = left < sizeof resident * LS_PAGE_SIZE ? left : sizeof resident * LS_PAGE_SIZE;
        if (ls_syscall(SYS_mincore, page, span, resident) != 0)
            return sum + add_up(counter, end);
        for (size_t i = 0; i * LS_PAGE_SIZE < span; i++) {
            const uint64_t *next_page = (const uint64_t *)(page + (i + 1) * LS_PAGE_SIZE);
            if (resident[i] & 1)
                sum += add_up(counter, next_page < end ? next_page : end);
            counter = next_page;
        }
    }
    return sum;
}

/* Reading first leaves the pages of unused memory unallocated. */
static void clear(uint64_t *counter, const uint64_t *end)
{
    for (; counter < end; counter++) {
        if (*counter)
            *counter = 0;
    }
}

static void clear_many(uint64_t *first, const uint64_t *end)
{
    uintptr_t pages_start = ls_page_up((uintptr_t)first), pages_end = ls_page_down((uintptr_t)end);
    clear(first, (uint64_t *)pages_start);
    bool dropped = ls_syscall(SYS_madvise, pages_start, pages_end - pages_start, MADV_DONTNEED) == 0;
    clear((uint64_t *)(dropped ? pages_end : pages_start), end);
}

/* The program may have protected a whole page of the block. */
static bool differs_from(char *part, size_t size, void *first_byte)
{
    return (size < LS_PAGE_SIZE || ls_is_readable((uintptr_t)part)) &&
           (part[0] != *(char *)first_byte || memcmp(part, part + 1, size - 1) != 0);
}

/* A new block is filled with one byte, so any other shows a write by code that counts nothing. */
static bool is_written(char *block, size_t size)
{
    if (size < LS_PAGE_SIZE)
        return size && differs_from(block, size, block);
    return ls_is_readable((uintptr_t)block) && ls_search_resident_pages(block, size, differs_from, block);
}

void ls_counters_send(LsThread *thread, LsProfileEventKind kind, uintptr_t disguised, size_t size)
{
    const size_t n_counters = LS_COUNTER_SPACE_BYTES / sizeof(uint64_t);
    size_t place = UINTPTR_MAX / LS_COUNTED_BYTES - disguised / LS_COUNTED_BYTES;
    size_t count = ls_counters_of_block(size);
    /* The program may pass to free() what is no block. */
    if (place >= n_counters || count > n_counters - place)
        return;
    uint64_t *first = ls_counters + place;
    LsBlockEvent event = {disguised};
    if (kind == LS_PROFILE_BIRTH)
        (count < MANY_COUNTERS ? clear : clear_many)(first, first + count);
    struct timespec now;
    read_clock(CLOCK_MONOTONIC, &now);
    event.nanoseconds = now.tv_sec * 1000000000UL + now.tv_nsec;
    if (kind != LS_PROFILE_BIRTH)
        event.accesses = (count < MANY_COUNTERS ? add_up : add_up_many)(first, first + count);
    if (kind != LS_PROFILE_BIRTH && !event.accesses)
        event.is_written = is_written((char *)~disguised, size);
    ls_ring_send(thread, LS_EVENT_PROFILE, kind, &event, sizeof event);
}
