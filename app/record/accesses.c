#include "record/accesses.h"

#include "process/live-image.h"

#include <string.h>

enum { WINDOW_COUNTERS = 2048 };

typedef struct {
    LsImage *memory;
    guint64 base;
    guint64 window_start; /* the address of what `window` holds, or 0 */
    guint64 window[WINDOW_COUNTERS];
} Counters;

static guint64 add_up(Counters *counters, LsRange range)
{
    guint64 sum = 0;
    for (guint64 at = range.start; at < range.end; at += sizeof(guint64)) {
        if (at - counters->window_start >= sizeof counters->window) {
            counters->window_start = at & -(guint64)LS_SMALLEST_PAGE;
            ls_image_read(counters->memory, counters->window_start, counters->window,
                          sizeof counters->window);
        }
        sum += counters->window[(at - counters->window_start) / sizeof(guint64)];
    }
    return sum;
}

static guint64 count_accesses(Counters *counters, const LsBlockLife *life)
{
    guint64 size = life->size + life->spare;
    guint64 first = counters->base + life->address / LS_COUNTED_BYTES * sizeof(guint64);
    LsRange range = {first, first + ls_counters_of_block(size) * sizeof(guint64)};
    if (size < LS_LARGE_BLOCK)
        return add_up(counters, range);
    guint64 sum = 0;
    for (LsPageWalk pages = {counters->memory, range, LS_PAGES_TOUCHED}; ls_page_walk_next(&pages);)
        sum += add_up(counters, pages.run);
    return sum;
}

static gboolean differs_from(const LsImage *memory, LsRange range, guint8 byte)
{
    guint8 bytes[4 * LS_SMALLEST_PAGE];
    for (guint64 at = range.start; at < range.end; at += sizeof bytes) {
        gsize size = MIN(sizeof bytes, range.end - at);
        ls_image_read(memory, at, bytes, size);
        if (bytes[0] != byte || memcmp(bytes, bytes + 1, size - 1) != 0)
            return TRUE;
    }
    return FALSE;
}

/* A new block is filled with one byte, so any other shows a write. */
static gboolean is_written(const LsImage *memory, LsRange block)
{
    guint8 first_byte;
    ls_image_read(memory, block.start, &first_byte, 1);
    if (block.end - block.start < LS_LARGE_BLOCK)
        return differs_from(memory, block, first_byte);
    for (LsPageWalk pages = {memory, block, LS_PAGES_TOUCHED}; ls_page_walk_next(&pages);) {
        if (differs_from(memory, pages.run, first_byte))
            return TRUE;
    }
    return FALSE;
}

/* Without `memory` if they cannot be read. */
static void open_counters(const LsRecording *recording, Counters *counters)
{
    counters->base = ls_stream_get_counters(recording->stream);
    counters->memory = counters->base ? ls_live_image_open(recording->facts->target.pid, NULL, NULL) : NULL;
}

typedef struct {
    Counters counters;
    GArray *by_bucket;
    GArray *lives; /* LsBlockLife: a slice of the live blocks */
    guint64 next;  /* the address at which the next slice starts */
    gboolean is_instrumented;
} Listing;

static void copy_dead(LsRecording *recording, gpointer data)
{
    Listing *listing = data;
    if (!recording->facts->accesses)
        return;
    listing->by_bucket = ls_access_table_list_dead(recording->facts->accesses);
    listing->is_instrumented = ls_stream_get_header(recording->stream)->is_instrumented != 0;
    open_counters(recording, &listing->counters);
}

static void copy_slice(LsRecording *recording, gpointer data)
{
    Listing *listing = data;
    listing->next = ls_access_table_list_live(recording->facts->accesses, listing->next, listing->lives);
}

/* An LsAccess for each bucket, or NULL if no block has been counted. */
static GArray *list_accesses(LsReader *reader, gboolean with_live_blocks)
{
    g_autoptr(GArray) lives = g_array_new(FALSE, FALSE, sizeof(LsBlockLife));
    Listing listing = {.lives = lives};
    ls_reader_call(reader, copy_dead, &listing);
    g_autoptr(LsImage) memory = listing.counters.memory;
    guint64 now = g_get_monotonic_time() * 1000;
    while (memory && with_live_blocks && listing.next != LS_NO_MORE_BLOCKS) {
        ls_reader_call(reader, copy_slice, &listing);
        for (guint i = 0; i < lives->len; i++) {
            LsBlockLife *life = &g_array_index(lives, LsBlockLife, i);
            life->end = now;
            life->accesses = count_accesses(&listing.counters, life);
            life->is_written = listing.is_instrumented && !life->accesses &&
                               is_written(memory, (LsRange){life->address, life->address + life->size});
            ls_block_life_add_to(life, listing.by_bucket);
        }
        g_array_set_size(lives, 0);
    }
    return listing.by_bucket;
}

static void copy_kept(LsRecording *recording, gpointer accesses)
{
    if (recording->exit_accesses && recording->facts->exit_request.kind != LS_REQUEST_CHECK)
        *(GArray **)accesses = g_array_copy(recording->exit_accesses);
}

void ls_accesses_export(LsReader *reader, gboolean with_live_blocks, LsProcess *process)
{
    GArray *accesses = NULL;
    ls_reader_call(reader, copy_kept, (gpointer)&accesses);
    if (!accesses && !(accesses = list_accesses(reader, with_live_blocks)))
        return;
    g_array_unref(process->accesses);
    process->accesses = g_array_set_size(accesses, process->buckets->len);
}

static void keep(LsRecording *recording, gpointer accesses)
{
    g_clear_pointer(&recording->exit_accesses, g_array_unref);
    recording->exit_accesses = accesses;
}

void ls_accesses_keep(LsReader *reader)
{
    ls_reader_call(reader, keep, list_accesses(reader, TRUE));
}

void ls_accesses_reset(LsRecording *recording)
{
    LsAccessTable *table = recording->facts->accesses;
    if (!table)
        return;
    ls_access_table_forget_dead(table);
    Counters counters = {0};
    open_counters(recording, &counters);
    g_autoptr(LsImage) memory = counters.memory;
    g_autoptr(GArray) lives = g_array_new(FALSE, FALSE, sizeof(LsBlockLife));
    for (guint64 next = 0; memory && next != LS_NO_MORE_BLOCKS;) {
        next = ls_access_table_list_live(table, next, g_array_set_size(lives, 0));
        for (guint i = 0; i < lives->len; i++) {
            LsBlockLife *life = &g_array_index(lives, LsBlockLife, i);
            life->accesses_before_reset = count_accesses(&counters, life);
            ls_access_table_put_back(table, life);
        }
    }
}
