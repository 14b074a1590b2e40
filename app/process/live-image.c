#include "process/live-image.h"

#include "base/error.h"
#include "process/kernel-pointers.h"
#include "process/proc-files.h"
#include "process/shared-memory.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* The bits of an entry in pagemap. */
enum { EXCLUSIVE_BIT = 56, GUARD_BIT = 58, FILE_BIT = 61, SWAPPED_BIT = 62, PRESENT_BIT = 63 };

typedef struct {
    LsImage image;
    int tid; /* of any live thread: once the main thread has ended, the process's own id has no memory */
    int contents, page_map;
    LsReadFunc fallback;
    gpointer fallback_data;
    GArray *mappings; /* once they are listed, unless the process is running */
} LiveImage;

static gsize read_memory(const LsImage *image, guint64 address, gpointer buffer, gsize size)
{
    const LiveImage *live = (const LiveImage *)image;
    gssize got = process_vm_readv(live->tid, &(struct iovec){buffer, size}, 1,
                                  &(struct iovec){GSIZE_TO_POINTER(address), size}, 1, 0);
    gsize done = MAX(got, 0), unreadable = 0;
    /* That is the faster way, but it stops at a protected page. */
    while (done < size) {
        char *rest = (char *)buffer + done;
        got = pread(live->contents, rest, size - done, (off_t)(address + done));
        if (got <= 0 && live->fallback)
            got = (gssize)live->fallback(address + done, rest, size - done, live->fallback_data);
        if (got <= 0) {
            got = (gssize)MIN(size - done, LS_PAGE_SIZE - (address + done) % LS_PAGE_SIZE);
            memset(rest, 0, got);
            unreadable += got;
        }
        done += got;
    }
    return unreadable;
}

static gboolean describe_pages(const LsImage *image, guint64 first, gsize count, guint8 *flags)
{
    guint64 entries[LS_PAGES_AT_ONCE];
    gsize size = count * sizeof *entries;
    if (pread(((const LiveImage *)image)->page_map, entries, size, (off_t)(first * sizeof *entries)) !=
        (gssize)size)
        return FALSE;
    for (gsize i = 0; i < count; i++) {
        guint64 entry = entries[i];
        flags[i] = (entry >> PRESENT_BIT & 1) * LS_PAGE_RESIDENT |
                   (entry >> SWAPPED_BIT & 1) * LS_PAGE_SWAPPED | (entry >> FILE_BIT & 1) * LS_PAGE_OF_FILE |
                   (entry >> EXCLUSIVE_BIT & 1) * LS_PAGE_EXCLUSIVE |
                   (entry >> GUARD_BIT & 1) * LS_PAGE_GUARD;
    }
    return TRUE;
}

/* "start-end rwxp offset major:minor inode name" */
static LsMapping parse_heading(char *line)
{
    LsMapping mapping = {0};
    mapping.range.start = g_ascii_strtoull(line, &line, 16);
    mapping.range.end = g_ascii_strtoull(line + 1, &line, 16);
    mapping.readable = line[1] == 'r';
    mapping.writable = line[2] == 'w';
    mapping.executable = line[3] == 'x';
    mapping.shared = line[4] == 's';
    mapping.file_offset = g_ascii_strtoull(line + 5, &line, 16);
    mapping.inode = g_ascii_strtoull(strchr(line + 1, ' '), &line, 10);
    mapping.has_file = mapping.inode != 0;
    mapping.name = g_strdup(line + strspn(line, " "));
    return mapping;
}

static inline guint64 bytes_after(const char *line, const char *label)
{
    return line[0] == label[0] && line[1] == label[1] && strncmp(line, label, strlen(label)) == 0
               ? 1024 * strtoull(line + strlen(label), NULL, 10)
               : 0;
}

static void parse_detail(const char *line, LsMapping *mapping)
{
    guint64 swapped = bytes_after(line, "Swap:");
    mapping->resident_bytes += bytes_after(line, "Rss:");
    mapping->written_bytes +=
        bytes_after(line, "Anonymous:") + swapped + bytes_after(line, "Private_Hugetlb:");
    mapping->swapped_bytes += swapped;
    if (line[0] != 'V')
        return;
    mapping->is_device |= strstr(line, " io") || strstr(line, " pf");
    mapping->is_not_inherited = strstr(line, " dc") || strstr(line, " wf") || strstr(line, " dp");
    mapping->minds_forks = strstr(line, " u") || (strstr(line, " ht") && !mapping->shared);
}

static GArray *read_mappings(const LsImage *image, const char *file)
{
    g_autofree char *text = ls_read_proc_file(image->pid, ((const LiveImage *)image)->tid, file);
    if (!text || !*text)
        return NULL;
    GArray *mappings = ls_mapping_array_new();
    for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (!g_ascii_isupper(line[0])) {
            LsMapping mapping = parse_heading(line);
            /* [vsyscall] is the kernel's, and has no entry in pagemap. */
            mapping.is_device = mapping.range.start > G_MAXINT64 || g_str_has_prefix(mapping.name, "[vvar");
            g_array_append_val(mappings, mapping);
        } else if (mappings->len) {
            parse_detail(line, &g_array_index(mappings, LsMapping, mappings->len - 1));
        }
    }
    return mappings;
}

GArray *ls_live_image_outline_mappings(const LsImage *image)
{
    return read_mappings(image, "maps");
}

/* The kernel goes through all pages for the details, so a process that stands still is asked only once. */
static GArray *list_mappings(const LsImage *image)
{
    LiveImage *live = (LiveImage *)image;
    if (!image->threads)
        return read_mappings(image, "smaps");
    live->mappings = live->mappings ?: read_mappings(image, "smaps");
    return live->mappings ? g_array_ref(live->mappings) : NULL;
}

static GArray *list_kernel_pointers(const LsImage *image, const GArray *mappings, guint *n_unseen)
{
    return ls_list_kernel_pointers(image->pid, ((const LiveImage *)image)->tid, mappings, n_unseen);
}

static void read_paged_out(const LsImage *image, const LsMapping *mapping, guint64 *budget,
                           LsVisitBytes visit, gpointer data)
{
    const LiveImage *live = (const LiveImage *)image;
    ls_shared_memory_read(live->tid, live->contents, mapping, budget, visit, data);
}

static gboolean may_have_children(const LsImage *image)
{
    gboolean found = !image->threads;
    for (guint i = 0; !found && i < image->threads->len; i++) {
        g_autofree char *children =
            ls_read_proc_file(image->pid, g_array_index(image->threads, LsStoppedThread, i).tid, "children");
        found = !children || children[0];
    }
    return found;
}

static gboolean is_gone(const LsImage *image)
{
    /* Only a thread that still has its memory gets as far as the address. */
    char byte;
    gssize got = process_vm_readv(((const LiveImage *)image)->tid, &(struct iovec){&byte, 1}, 1,
                                  &(struct iovec){NULL, 1}, 1, 0);
    return got < 0 && errno != EFAULT && !ls_find_live_thread(image->pid);
}

static void free_image(LsImage *image)
{
    LiveImage *live = (LiveImage *)image;
    if (live->contents >= 0)
        close(live->contents);
    if (live->page_map >= 0)
        close(live->page_map);
    g_clear_pointer(&image->threads, g_array_unref);
    g_clear_pointer(&live->mappings, g_array_unref);
    g_free(live);
}

LsImage *ls_live_image_open(int pid, GArray *threads, GError **error)
{
    static const LsImageClass class = {read_memory,    describe_pages,    list_mappings, list_kernel_pointers,
                                       read_paged_out, may_have_children, is_gone,       free_image};
    int tid = threads ? g_array_index(threads, LsStoppedThread, 0).tid : ls_find_live_thread(pid);
    g_autofree char *contents = ls_proc_path(pid, tid, "mem"), *page_map = ls_proc_path(pid, tid, "pagemap");
    LiveImage *live = g_new(LiveImage, 1);
    *live = (LiveImage){
        {&class, pid, threads ? g_array_ref(threads) : NULL}, tid, open(contents, O_RDONLY | O_CLOEXEC), -1};
    if (live->contents >= 0 && (live->page_map = open(page_map, O_RDONLY | O_CLOEXEC)) >= 0)
        return &live->image;
    g_set_error(error, LS_ERROR, LS_ERROR_FAILED,
                _("The program’s memory could not be read (%s). Run it as the same user as Leakscope, with "
                  "/proc mounted."),
                g_strerror(errno));
    free_image(&live->image);
    return NULL;
}

void ls_live_image_set_fallback(LsImage *image, LsReadFunc read, gpointer data)
{
    LiveImage *live = (LiveImage *)image;
    live->fallback = read;
    live->fallback_data = data;
}
