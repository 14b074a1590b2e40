#include "support/made-up-image.h"

#include <string.h>

typedef struct {
    LsPageFlags flags;
    gboolean is_unreadable;
    guint8 bytes[LS_LARGEST_PAGE];
} Page;

static const Page *find_page(const MadeUpImage *made, guint64 address)
{
    return g_hash_table_lookup(made->pages, GSIZE_TO_POINTER(address / LS_PAGE_SIZE));
}

static gsize read_memory(const LsImage *image, guint64 address, gpointer buffer, gsize size)
{
    const MadeUpImage *made = (const MadeUpImage *)image;
    gsize unreadable = 0;
    for (gsize i = 0; i < size; i++) {
        const Page *page = find_page(made, address + i);
        gboolean fails = !ls_ranges_find(made->mappings, address + i) || (page && page->is_unreadable);
        ((guint8 *)buffer)[i] = page && !fails ? page->bytes[(address + i) % LS_PAGE_SIZE] : 0;
        unreadable += fails;
    }
    return unreadable;
}

static gboolean describe_pages(const LsImage *image, guint64 first, gsize count, guint8 *flags)
{
    const MadeUpImage *made = (const MadeUpImage *)image;
    for (gsize i = 0; i < count; i++) {
        const Page *page = find_page(made, (first + i) * LS_PAGE_SIZE);
        flags[i] = page ? page->flags : 0;
    }
    return !made->lacks_pages;
}

static GArray *list_mappings(const LsImage *image)
{
    const MadeUpImage *made = (const MadeUpImage *)image;
    return made->lacks_mappings ? NULL : g_array_ref(made->mappings);
}

static GArray *list_kernel_pointers(const LsImage *image, const GArray *mappings, guint *n_unseen)
{
    const MadeUpImage *made = (const MadeUpImage *)image;
    *n_unseen += made->n_unseen_requests;
    return made->lacks_kernel_pointers ? NULL : g_array_ref(made->kernel_pointers);
}

static void read_paged_out(const LsImage *image, const LsMapping *mapping, guint64 *budget,
                           LsVisitBytes visit, gpointer data)
{
    for (guint64 at = mapping->range.start; at < mapping->range.end; at += LS_PAGE_SIZE) {
        const Page *page = find_page((const MadeUpImage *)image, at);
        if (page && !page->flags)
            visit(at, page->bytes, sizeof page->bytes, data);
    }
}

static gboolean may_have_children(const LsImage *image)
{
    return ((const MadeUpImage *)image)->has_children;
}

static gboolean is_gone(const LsImage *image)
{
    return ((const MadeUpImage *)image)->is_gone;
}

static void free_image(LsImage *image)
{
    MadeUpImage *made = (MadeUpImage *)image;
    g_array_unref(image->threads);
    g_array_unref(made->mappings);
    g_hash_table_unref(made->pages);
    g_array_unref(made->kernel_pointers);
    g_free(made);
}

MadeUpImage *made_up_image(void)
{
    static const LsImageClass class = {
        .read = read_memory,
        .describe_pages = describe_pages,
        .list_mappings = list_mappings,
        .list_kernel_pointers = list_kernel_pointers,
        .read_paged_out = read_paged_out,
        .may_have_children = may_have_children,
        .is_gone = is_gone,
        .free = free_image,
    };
    MadeUpImage made = {
        .image = {&class, MADE_UP_PID, g_array_new(FALSE, TRUE, sizeof(LsStoppedThread))},
        .mappings = ls_mapping_array_new(),
        .pages = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .kernel_pointers = g_array_new(FALSE, FALSE, sizeof(guint64)),
    };
    g_array_append_vals(made.image.threads, &(LsStoppedThread){.tid = MADE_UP_PID}, 1);
    return g_memdup2(&made, sizeof made);
}

LsMapping *made_up_mapping(MadeUpImage *image, guint64 start, guint64 size, const char *mode,
                           const char *name)
{
    LsMapping mapping = {
        .range = {start, start + size},
        .name = g_strdup(name),
        .has_file = name[0] == '/',
        .readable = mode[0] == 'r',
        .writable = mode[1] == 'w',
        .executable = mode[2] == 'x',
        .shared = mode[3] == 's',
    };
    g_array_append_val(image->mappings, mapping);
    return &g_array_index(image->mappings, LsMapping, image->mappings->len - 1);
}

static Page *touch_page(MadeUpImage *image, guint64 address)
{
    Page *page = (Page *)find_page(image, address);
    if (page)
        return page;
    LsMapping *mapping = (LsMapping *)ls_ranges_find(image->mappings, address);
    mapping->written_bytes += mapping->shared ? 0 : LS_PAGE_SIZE;
    page = g_new0(Page, 1);
    page->flags = LS_PAGE_RESIDENT | LS_PAGE_EXCLUSIVE | (mapping->shared ? LS_PAGE_OF_FILE : 0);
    g_hash_table_insert(image->pages, GSIZE_TO_POINTER(address / LS_PAGE_SIZE), page);
    return page;
}

void made_up_store(MadeUpImage *image, guint64 address, guint64 word)
{
    for (gsize i = 0; i < sizeof word; i++)
        touch_page(image, address + i)->bytes[(address + i) % LS_PAGE_SIZE] = ((const guint8 *)&word)[i];
}

void made_up_page(MadeUpImage *image, guint64 address, LsPageFlags flags, gboolean is_readable)
{
    Page *page = touch_page(image, address);
    page->flags = flags;
    page->is_unreadable = !is_readable;
}
