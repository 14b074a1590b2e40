#include "process/frozen-image.h"

#include "process/headroom.h"
#include "process/live-image.h"
#include "process/proc-files.h"
#include "process/tracer.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LEAST_BYTES_TO_COPY = 16 << 20, /* less is read in about the time that it takes to make a copy */
    MOST_PAGED_OUT = 64 << 20,      /* bytes; as the scan allows itself */
};

/* Bytes that were read while the process stood still. */
typedef struct {
    LsRange range;
    guint8 *bytes; /* NULL if they could not be read */
} Saved;

typedef struct {
    LsImage image;
    const LsImage *live;
    LsImage *copy;
    int copy_descriptor; /* a pidfd */
    GArray *mappings;
    GArray *pages;     /* Saved, by address: the touched pages of the mappings that the copy lacks */
    GArray *paged_out; /* Saved */
    GArray *kernel_pointers;
    guint n_unseen;
} FrozenImage;

/* Some kernels show protected pages to a tracer alone, and the copy has none. */
static gboolean is_in_copy(const LsMapping *mapping)
{
    return !mapping->shared && !mapping->is_not_inherited && !mapping->is_device &&
           (mapping->readable || !mapping->written_bytes);
}

/* The program cannot change the rest, or no scan looks at it, so it is read from the live process. */
static gboolean is_saved(const LsMapping *mapping)
{
    return !is_in_copy(mapping) && !mapping->is_device &&
           (!mapping->shared || (mapping->writable && !strstr(mapping->name, LS_MEMORY_FILE_NAME)));
}

/* Cuts `part` to one mapping, and returns the image that has it; or NULL if it is saved. */
static const LsImage *find_source(const FrozenImage *frozen, LsRange *part)
{
    const LsMapping *mapping = ls_ranges_find(frozen->mappings, part->start);
    part->end = MIN(part->end, mapping ? mapping->range.end : (part->start | (LS_PAGE_SIZE - 1)) + 1);
    return !mapping || is_in_copy(mapping) ? frozen->copy : is_saved(mapping) ? NULL : frozen->live;
}

static gsize read_saved(const FrozenImage *frozen, LsRange range, guint8 *buffer)
{
    gsize unreadable = 0;
    for (guint64 at = range.start, size; at < range.end; at += size, buffer += size) {
        const Saved *page = ls_ranges_find(frozen->pages, at);
        size = MIN(range.end - at, LS_PAGE_SIZE - at % LS_PAGE_SIZE);
        if (page && page->bytes)
            memcpy(buffer, page->bytes + at % LS_PAGE_SIZE, size);
        else if (page)
            unreadable += size, memset(buffer, 0, size);
        else
            unreadable += ls_image_read(frozen->live, at, buffer, size);
    }
    return unreadable;
}

static gsize read_memory(const LsImage *image, guint64 address, gpointer buffer, gsize size)
{
    const FrozenImage *frozen = (const FrozenImage *)image;
    gsize unreadable = 0;
    for (gsize done = 0; done < size;) {
        LsRange part = {address + done, address + size};
        if (part.start >> LS_ADDRESS_BITS)
            return unreadable + ls_image_read(frozen->copy, part.start, (guint8 *)buffer + done, size - done);
        const LsImage *source = find_source(frozen, &part);
        unreadable += source
                          ? ls_image_read(source, part.start, (guint8 *)buffer + done, part.end - part.start)
                          : read_saved(frozen, part, (guint8 *)buffer + done);
        done += part.end - part.start;
    }
    return unreadable;
}

static gboolean describe_pages(const LsImage *image, guint64 first, gsize count, guint8 *flags)
{
    const FrozenImage *frozen = (const FrozenImage *)image;
    for (gsize done = 0; done < count;) {
        LsRange part = {(first + done) * LS_PAGE_SIZE, (first + count) * LS_PAGE_SIZE};
        const LsImage *source = find_source(frozen, &part);
        gsize n_pages = (part.end - part.start) / LS_PAGE_SIZE;
        if (source && !source->class->describe_pages(source, first + done, n_pages, flags + done))
            return FALSE;
        for (gsize i = 0; !source && i < n_pages; i++)
            flags[done + i] =
                ls_ranges_find(frozen->pages, part.start + i * LS_PAGE_SIZE) ? LS_PAGE_RESIDENT : 0;
        done += n_pages;
    }
    return TRUE;
}

static GArray *list_mappings(const LsImage *image)
{
    return g_array_ref(((const FrozenImage *)image)->mappings);
}

static GArray *list_kernel_pointers(const LsImage *image, const GArray *mappings, guint *n_unseen)
{
    const FrozenImage *frozen = (const FrozenImage *)image;
    *n_unseen += frozen->n_unseen;
    return g_array_ref(frozen->kernel_pointers);
}

static void read_paged_out(const LsImage *image, const LsMapping *mapping, guint64 *budget,
                           LsVisitBytes visit, gpointer data)
{
    const GArray *parts = ((const FrozenImage *)image)->paged_out;
    for (guint i = 0; i < parts->len; i++) {
        const Saved *part = &g_array_index(parts, Saved, i);
        if (ls_range_contains(mapping->range, part->range.start))
            visit(part->range.start, part->bytes, part->range.end - part->range.start, data);
    }
}

static gboolean may_have_children(const LsImage *image)
{
    return TRUE;
}

static gboolean is_gone(const LsImage *image)
{
    return ls_image_is_gone(((const FrozenImage *)image)->copy);
}

static void free_image(LsImage *image)
{
    FrozenImage *frozen = (FrozenImage *)image;
    if (frozen->copy_descriptor >= 0) {
        syscall(SYS_pidfd_send_signal, frozen->copy_descriptor, SIGKILL, NULL, 0);
        close(frozen->copy_descriptor);
    }
    g_clear_pointer(&frozen->copy, ls_image_free);
    g_array_unref(image->threads);
    g_array_unref(frozen->mappings);
    g_array_unref(frozen->pages);
    g_array_unref(frozen->paged_out);
    g_clear_pointer(&frozen->kernel_pointers, g_array_unref);
    g_free(frozen);
}

static void clear_saved(gpointer saved)
{
    g_free(((Saved *)saved)->bytes);
}

static GArray *new_saved_array(void)
{
    GArray *array = g_array_new(FALSE, FALSE, sizeof(Saved));
    g_array_set_clear_func(array, clear_saved);
    return array;
}

static void save_paged_out(guint64 address, gconstpointer bytes, gsize size, gpointer parts)
{
    g_array_append_vals(parts, &(Saved){{address, address + size}, g_memdup2(bytes, size)}, 1);
}

static gboolean save_mapping(FrozenImage *frozen, const LsMapping *mapping, guint64 *paged_out_budget)
{
    LsPageWalk walk = {frozen->live, mapping->range, LS_PAGES_TOUCHED};
    while (ls_page_walk_next(&walk)) {
        for (guint64 at = walk.run.start; at < walk.run.end; at += LS_PAGE_SIZE) {
            Saved page = {{at, at + LS_PAGE_SIZE}, g_malloc(LS_PAGE_SIZE)};
            if (ls_image_read_contents(frozen->live, frozen->mappings, at, page.bytes, LS_PAGE_SIZE))
                g_clear_pointer(&page.bytes, g_free);
            g_array_append_val(frozen->pages, page);
        }
    }
    if (mapping->shared)
        ls_image_read_paged_out(frozen->live, mapping, paged_out_budget, save_paged_out, frozen->paged_out);
    return !walk.has_failed;
}

static gboolean save_what_copy_lacks(FrozenImage *frozen)
{
    guint64 paged_out_budget = MOST_PAGED_OUT;
    for (guint i = 0; i < frozen->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(frozen->mappings, LsMapping, i);
        if (is_saved(mapping) && !save_mapping(frozen, mapping, &paged_out_budget))
            return FALSE;
    }
    frozen->kernel_pointers =
        ls_image_list_kernel_pointers(frozen->live, frozen->mappings, &frozen->n_unseen);
    /* A process that is being killed seems to have no descriptors. */
    return frozen->kernel_pointers && !ls_image_is_gone(frozen->live);
}

/* Before Linux 6.5, a fork can divert a direct read that is under way into the child's page. */
static gboolean may_read_asynchronously(const LsMapping *mapping)
{
    return g_str_has_prefix(mapping->name, "/[aio]") || g_str_equal(mapping->name, "anon_inode:[io_uring]");
}

/* Returns what a copy may come to take, in bytes, or 0 if none is to be made. */
static guint64 weigh_copy(const GArray *mappings)
{
    guint64 copied = 0, saved = 0;
    for (guint i = 0; i < mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(mappings, LsMapping, i);
        if (mapping->minds_forks || may_read_asynchronously(mapping))
            return 0;
        copied += is_in_copy(mapping) ? mapping->written_bytes : 0;
        saved += is_saved(mapping) ? mapping->resident_bytes + mapping->swapped_bytes : 0;
    }
    return copied >= MAX(LEAST_BYTES_TO_COPY, saved) ? copied + saved : 0;
}

/* In another namespace, the copy could become the first process, whose end spoils it for all others. */
static gboolean has_our_pid_namespace(const LsImage *live)
{
    g_autofree char *ours = g_file_read_link("/proc/self/ns/pid", NULL);
    for (guint i = 0; i < live->threads->len; i++) {
        g_autofree char *path = ls_proc_path(live->pid, g_array_index(live->threads, LsStoppedThread, i).tid,
                                             "ns/pid_for_children");
        g_autofree char *theirs = g_file_read_link(path, NULL);
        if (g_strcmp0(ours, theirs) != 0)
            return FALSE;
    }
    return TRUE;
}

/* The file system is not asked, as the process may be its server. `mounts` is a newline and "mountinfo". */
static gboolean may_be_on_fuse(const char *descriptor, const char *mounts)
{
    struct statx file;
    if (statx(AT_FDCWD, descriptor, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_MNT_ID, &file) != 0)
        return TRUE;
    if (!S_ISREG(file.stx_mode))
        return FALSE;
    g_autofree char *label = g_strdup_printf("\n%llu ", file.stx_mnt_id);
    const char *mount = strstr(mounts, label), *type = mount ? strstr(mount, " - ") : NULL;
    if (type)
        return g_str_has_prefix(type, " - fuse") || g_str_has_prefix(type, " - virtiofs");
    g_autofree char *name = g_file_read_link(descriptor, NULL);
    return file.stx_dev_major == 0 && name && name[0] == '/' && !g_str_has_prefix(name, "/memfd:");
}

/* A copy closes its descriptors while the process stands still, and would wait for such a file's server to
 * flush it. And a direct read of one may be under way in a thread that was left asleep. */
static gboolean may_have_fuse_file(const LsImage *live)
{
    int tid = g_array_index(live->threads, LsStoppedThread, 0).tid;
    g_autofree char *folder = ls_proc_path(live->pid, tid, "fd");
    g_autofree char *table = ls_read_proc_file(live->pid, tid, "mountinfo");
    g_autofree char *mounts = g_strconcat("\n", table, NULL);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    for (const char *number; descriptors && (number = g_dir_read_name(descriptors));) {
        g_autofree char *path = g_build_filename(folder, number, NULL);
        if (may_be_on_fuse(path, mounts))
            return TRUE;
    }
    return !descriptors;
}

LsImage *ls_frozen_image_new(const LsImage *live, const LsFreezing *freezing)
{
    static const LsImageClass class = {read_memory,    describe_pages,    list_mappings, list_kernel_pointers,
                                       read_paged_out, may_have_children, is_gone,       free_image};
    g_autoptr(GArray) mappings = ls_image_list_mappings(live);
    guint64 bytes = mappings ? weigh_copy(mappings) : 0;
    /* The program may change every page meanwhile, and grow as well. */
    if (!bytes || !has_our_pid_namespace(live) || may_have_fuse_file(live) ||
        !ls_has_room_for_process("/", live->pid, 2 * bytes + freezing->working_bytes))
        return NULL;
    FrozenImage *frozen = g_new(FrozenImage, 1);
    *frozen = (FrozenImage){{&class, live->pid, g_array_ref(live->threads)},
                            live,
                            .copy_descriptor = -1,
                            g_steal_pointer(&mappings),
                            new_saved_array(),
                            new_saved_array()};
    g_autoptr(LsImage) image = &frozen->image;
    int copy = ls_tracer_copy(freezing->supervisor, live->pid, freezing->layout, freezing->adopts_orphans);
    if (!copy)
        return NULL;
    frozen->copy_descriptor = (int)syscall(SYS_pidfd_open, copy, 0);
    if (frozen->copy_descriptor < 0) {
        kill(copy, SIGKILL);
        return NULL;
    }
    frozen->copy = ls_live_image_open(copy, NULL, NULL);
    return frozen->copy && save_what_copy_lacks(frozen) ? g_steal_pointer(&image) : NULL;
}
