/* Holding every block back would scatter the heap, and make each allocation a cache miss. So there are two
 * ways:
 *
 *   queue   for a long time: all blocks at the start of a process, and later those from places that rarely
 *           free one
 *   sample  for a short time: a random few from the busy places, which is enough to show a leak that repeats
 *
 * Any thread can empty both when memory runs out. There is no lock: whoever swaps a block out of its entry
 * frees it. */
#include "hooks/quarantine.h"

#include "hooks/clearing.h"

#include <errno.h>
#include <malloc.h>
#include <sys/resource.h>

enum {
    OPENING_BYTES = 1 << 20,
    MOST_HELD_BYTES = 16 << 20,
    LARGEST_HELD_BLOCK = (1 << 20) - 1,
    QUEUE_ENTRIES = 1 << 16,
    SHARE_OF_LIMIT = 256, /* a memory limit allows one byte in this many to be held */
    BUSY_TALLY = 1024,
    BYTES_PER_TALLY = 16 << 10,
    AGE_BYTES =
        64 << 20, /* of other frees: a block that was held for ever could keep the heap from shrinking */
    AGES_PER_TALLY = 16,
    LARGEST_AGELESS_BLOCK = 1024,

    SAMPLE_INTERVAL = 32, /* on average */
    SAMPLE_ENTRIES = 16,
    N_SAMPLES = 64, /* further threads share them */
    ALL_ENTRIES = N_SAMPLES * SAMPLE_ENTRIES + QUEUE_ENTRIES,
};

/* The samples, and then the queue. */
static alignas(64) _Atomic uint64_t entries[ALL_ENTRIES];

static struct {
    alignas(64) _Atomic uint64_t n_added, n_removed;
    _Atomic long bytes;
    _Atomic uint64_t passed_bytes; /* an estimate of all that was freed without joining it */
    _Atomic uint64_t n_added_before_age;
} queue;

static _Atomic uint16_t tallies[1 << LS_PLACE_BITS]; /* of what each place has freed */
static _Atomic long opening_bytes_left = OPENING_BYTES;
static _Atomic uint64_t limits[RLIM_NLIMITS]; /* inverted, so that 0 is no limit */
static uintptr_t first_break;
static _Atomic long allowed_bytes = MOST_HELD_BYTES;

void ls_quarantine_set_limit(int resource, uint64_t bytes)
{
    limits[resource] = ~bytes;
    uint64_t allowed = MOST_HELD_BYTES;
    for (int i = 0; i < RLIM_NLIMITS; i++) {
        if (~limits[i] / SHARE_OF_LIMIT < allowed)
            allowed = ~limits[i] / SHARE_OF_LIMIT;
    }
    allowed_bytes = (long)allowed;
}

void ls_quarantine_prepare(void)
{
    static const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
    first_break = ls_syscall(SYS_brk, 0);
    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++) {
        struct rlimit limit = {RLIM_INFINITY};
        ls_syscall(SYS_prlimit64, 0, resources[i], NULL, &limit);
        ls_quarantine_set_limit(resources[i], limit.rlim_cur);
    }
}

LsRange ls_quarantine_list(void)
{
    return (LsRange){(uintptr_t)entries, (uintptr_t)(entries + ALL_ENTRIES)};
}

static size_t size_of(uint64_t entry)
{
    LsRange range = ls_held_block_range(entry);
    return range.end - range.start;
}

/* Marks the block as held, and returns its entry. */
static uint64_t make_entry(void *block, size_t size)
{
    if (ls_perturb_byte)
        memset(block, ls_perturb_byte, size);
    if (ls_real.is_glibc)
        ((uintptr_t *)block)[1] = ~(uintptr_t)block;
    return ls_held_block_entry((uintptr_t)block, size);
}

/* Takes an entry that was swapped out, which may be empty. Returns its size. */
static size_t release(uint64_t entry)
{
    uintptr_t *block = (uintptr_t *)ls_held_block_range(entry).start;
    if (block) {
        if (ls_quarantine_holds(block))
            block[1] = 0;
        ls_real.free(block);
    }
    return size_of(entry);
}

/* Returns the bytes that it freed. */
static size_t release_entries(_Atomic uint64_t *first, size_t count)
{
    size_t bytes = 0;
    ls_connection.n_releasing++;
    for (size_t i = 0; i < count; i++) {
        if (first[i])
            bytes += release(atomic_exchange(&first[i], 0));
    }
    ls_connection.n_releasing--;
    return bytes;
}

static _Atomic uint64_t *queue_entry(uint64_t number)
{
    return &entries[ALL_ENTRIES - QUEUE_ENTRIES + number % QUEUE_ENTRIES];
}

static void count_queued(size_t added, size_t removed)
{
    long change = (long)added - (long)removed;
    long bytes = atomic_fetch_add(&queue.bytes, change) + change;
    if (ls_connection.header)
        atomic_store_explicit(&ls_connection.header->held_bytes, bytes, memory_order_relaxed);
}

/* Returns false if the first `n_added` blocks have all left the queue. */
static bool release_oldest(uint64_t n_added)
{
    uint64_t oldest = queue.n_removed;
    if (oldest >= n_added)
        return false;
    /* A held block has long left the cache, and the allocator looks at both its ends. */
    LsRange soon = ls_held_block_range(atomic_load_explicit(queue_entry(oldest + 4), memory_order_relaxed));
    __builtin_prefetch((const char *)soon.start - sizeof(size_t));
    __builtin_prefetch((const char *)soon.end);
    if (atomic_compare_exchange_strong(&queue.n_removed, &oldest, oldest + 1))
        count_queued(0, release_entries(queue_entry(oldest), 1));
    return true;
}

static void release_first(uint64_t n_added)
{
    while (release_oldest(n_added))
        continue;
}

/* Returns whether any block was held. */
static bool release_all(void)
{
    bool held_any = queue.bytes > 0 || ls_connection.n_releasing > 0;
    held_any |= release_entries(entries, ALL_ENTRIES - QUEUE_ENTRIES) > 0;
    release_first(queue.n_added);
    /* A slow thread may have filled its entry after the others had passed it. */
    if (queue.bytes > 0)
        count_queued(0, release_entries(queue_entry(0), QUEUE_ENTRIES));
    /* Another thread may be about to free one. The wait is bounded, as that thread may never go on. */
    _Atomic uint32_t never_woken = 0;
    for (int milliseconds = 0; ls_connection.n_releasing > 0 && milliseconds < 1000; milliseconds++)
        ls_futex_wait(&never_woken, 0, 1);
    return held_any;
}

void ls_quarantine_enter_and_release_all(LsCaller caller)
{
    LsThread *thread = ls_thread_enter(caller, LS_ENTER_TO_ALLOCATE);
    if (thread) {
        release_all();
        ls_thread_leave(thread);
    }
}

bool ls_quarantine_make_room(void)
{
    int saved_errno = errno;
    bool has_released = release_all();
    /* glibc keeps small free blocks apart, and cannot unmap the memory around them until it merges them. */
    if (has_released && ls_real.is_glibc)
        LS_NEXT(malloc_trim)(0);
    errno = saved_errno;
    return has_released;
}

bool ls_quarantine_enter_and_make_room(LsCaller caller)
{
    /* The allocator's locks may be held if it is the caller, or if this is a signal handler within a hook. */
    if (ls_real_is_other_allocator(caller.pc))
        return false;
    LsThread *thread = ls_thread_enter(caller, LS_ENTER_TO_REPORT);
    if (!thread)
        return false;
    bool has_released = thread == ls_current_thread && ls_quarantine_make_room();
    ls_thread_leave(thread);
    return has_released;
}

static void add_to_queue(uint64_t entry)
{
    uint64_t number = queue.n_added++;
    if (number >= QUEUE_ENTRIES)
        release_first(number - QUEUE_ENTRIES + 1);
    count_queued(size_of(entry), release(atomic_exchange(queue_entry(number), entry)));
    while (queue.bytes > allowed_bytes && release_oldest(number))
        continue;
}

/* Freed late, a small block would leave a hole among the blocks that came meanwhile, and the holes would
 * scatter all later ones. At the bottom of the heap it keeps little from shrinking, so it goes round again.
 */
static void age_first(uint64_t n_added)
{
    for (uint64_t oldest; (oldest = queue.n_removed) < n_added;) {
        LsRange block = ls_held_block_range(*queue_entry(oldest));
        if (!block.start || block.start > first_break + MOST_HELD_BYTES ||
            block.end - block.start > LARGEST_AGELESS_BLOCK) {
            release_oldest(n_added);
        } else if (atomic_compare_exchange_strong(&queue.n_removed, &oldest, oldest + 1)) {
            uint64_t entry = atomic_exchange(queue_entry(oldest), 0);
            count_queued(0, size_of(entry));
            add_to_queue(entry);
        }
    }
}

/* A block leaves the queue once it has been there for a whole age. */
static void count_passed(LsQuarantine *own, size_t bytes)
{
    if ((own->passed_bytes += bytes) < AGE_BYTES / 64)
        return;
    uint64_t before = atomic_fetch_add(&queue.passed_bytes, own->passed_bytes);
    uint64_t age = (before + own->passed_bytes) / AGE_BYTES;
    own->passed_bytes = 0;
    if (age == before / AGE_BYTES)
        return;
    age_first(atomic_exchange(&queue.n_added_before_age, queue.n_added));
    for (size_t place = 0; age % AGES_PER_TALLY == 0 && place < 1 << LS_PLACE_BITS; place++)
        atomic_store_explicit(&tallies[place], 0, memory_order_relaxed);
}

static void add_to_sample(LsQuarantine *own, uint64_t entry)
{
    static _Atomic size_t n_started;
    if (!own->sample)
        own->sample = entries + n_started++ % N_SAMPLES * SAMPLE_ENTRIES;
    own->sampled_bytes += size_of(entry);
    release(atomic_exchange(&own->sample[own->n_sampled++], entry));
}

/* A full sample is emptied in a turn of its own. If one block left as another came, the next allocation would
 * get an address that may have a dangling pointer too. */
static bool empty_sample_if_full(LsQuarantine *own)
{
    if (own->n_sampled < SAMPLE_ENTRIES && (long)own->sampled_bytes <= allowed_bytes / N_SAMPLES)
        return false;
    release_entries(own->sample, own->n_sampled);
    own->n_sampled = own->sampled_bytes = 0;
    return true;
}

/* At random, as a fixed interval could keep step with a loop of the program's. */
static unsigned choose_skips(LsQuarantine *own)
{
    own->random = own->random * 6364136223846793005 + 1442695040888963407;
    return (own->random >> 32) * (2 * SAMPLE_INTERVAL - 1) >> 32;
}

typedef enum { HOLD_NOT, HOLD_IN_QUEUE, HOLD_IN_SAMPLE } Hold;

static Hold choose_hold(LsQuarantine *own, uint32_t place, const void *block, size_t size)
{
    /* The allocator must have the block back to see that it is given up twice. */
    if (ls_quarantine_holds(block)) {
        release_all();
        return HOLD_NOT;
    }
    /* An entry has no room for a tag. */
    if (size > LARGEST_HELD_BLOCK || (long)size > allowed_bytes || ls_is_tagged(block)) {
        count_passed(own, size);
        return HOLD_NOT;
    }
    unsigned tally = atomic_load_explicit(&tallies[place], memory_order_relaxed);
    if (tally < BUSY_TALLY)
        atomic_store_explicit(&tallies[place], tally + 1 + size / BYTES_PER_TALLY, memory_order_relaxed);
    bool is_opening = opening_bytes_left > 0;
    if (is_opening)
        opening_bytes_left -= (long)size;
    if (is_opening || tally < BUSY_TALLY)
        return HOLD_IN_QUEUE;
    own->skips[place] = choose_skips(own);
    count_passed(own, size * SAMPLE_INTERVAL);
    return empty_sample_if_full(own) ? HOLD_NOT : HOLD_IN_SAMPLE;
}

static void give_up(LsQuarantine *own, Hold hold, void *block, size_t size)
{
    if (hold == HOLD_IN_QUEUE)
        add_to_queue(make_entry(block, size));
    else if (hold == HOLD_IN_SAMPLE)
        add_to_sample(own, make_entry(block, size));
    else
        ls_real.free(block);
}

void ls_quarantine_free(LsThread *thread, uint32_t place, void *block)
{
    LsQuarantine *own = &thread->quarantine;
    size_t size = ls_real_seems_a_block(block) ? ls_real.usable_size(block) : 0;
    give_up(own, size ? choose_hold(own, place, block, size) : HOLD_NOT, block, size);
}

void *ls_quarantine_grow(LsThread *thread, uint32_t place, void *block, size_t usable, size_t size)
{
    Hold hold = choose_hold(&thread->quarantine, place, block, usable);
    void *moved = hold == HOLD_NOT ? NULL : ls_real.malloc(size);
    if (!moved)
        return ls_real.realloc(block, size);
    memcpy(moved, block, usable);
    ls_wipe_in_child(block);
    give_up(&thread->quarantine, hold, block, usable);
    return moved;
}
