#include "process/shared-memory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WINDOW_BYTES = 256 * 1024,
    BLIND_COST = 16, /* of a byte that may be in a hole, since reading a hole through the mapping fills it */
};

static int open_if_same(const char *path, const LsMapping *mapping)
{
    struct stat status;
    /* Merely opening a device has effects. */
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == mapping->inode
               ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
               : -1;
}

/* Only root may go by way of map_files, which also has anonymous memory and deleted files. */
static int open_file(int tid, const LsMapping *mapping)
{
    g_autofree char *by_range =
        g_strdup_printf("/proc/%d/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", tid,
                        mapping->range.start, mapping->range.end);
    g_autofree char *by_name = g_strdup_printf("/proc/%d/root%s", tid, mapping->name);
    int file = open_if_same(by_range, mapping);
    return file >= 0 ? file : open_if_same(by_name, mapping);
}

/* `part` is of the file, and `shift` leads from there to the process's addresses. */
static void read_part(int file, LsRange part, guint64 shift, LsVisitBytes visit, gpointer data)
{
    g_autofree guint8 *window = g_malloc(WINDOW_BYTES);
    for (guint64 at = part.start; at < part.end; at += WINDOW_BYTES) {
        gssize got = pread(file, window, MIN(WINDOW_BYTES, part.end - at), (off_t)at);
        if (got > 0)
            visit(at + shift, window, got, data);
    }
}

static void read_file(int file, const LsMapping *mapping, guint64 *budget, LsVisitBytes visit, gpointer data)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(LsRange));
    guint64 shift = mapping->range.start - mapping->file_offset, end = mapping->range.end - shift, total = 0;
    for (LsRange part = {.end = mapping->file_offset}; total <= *budget;) {
        part.start = lseek(file, (off_t)part.end, SEEK_DATA);
        if (part.start >= end)
            break;
        guint64 hole = lseek(file, (off_t)part.start, SEEK_HOLE);
        part.end = CLAMP(hole, part.start + 1, end);
        total += part.end - part.start;
        g_array_append_val(parts, part);
    }
    if (total > *budget)
        return;
    *budget -= total;
    for (guint i = 0; i < parts->len; i++)
        read_part(file, g_array_index(parts, LsRange, i), shift, visit, data);
}

void ls_shared_memory_read(int tid, int memory, const LsMapping *mapping, guint64 *budget, LsVisitBytes visit,
                           gpointer data)
{
    guint64 size = mapping->range.end - mapping->range.start;
    if (mapping->resident_bytes == size)
        return;
    int file = open_file(tid, mapping);
    if (file >= 0) {
        read_file(file, mapping, budget, visit, data);
        close(file);
        return;
    }
    gboolean is_memory =
        g_str_has_suffix(mapping->name, " (deleted)") || g_str_has_prefix(mapping->name, "[anon_shmem:");
    guint64 known = MIN(mapping->resident_bytes + mapping->swapped_bytes, size),
            cost = known + (size - known) * BLIND_COST;
    if (is_memory && cost <= *budget) {
        *budget -= cost;
        read_part(memory, mapping->range, 0, visit, data);
    }
}
