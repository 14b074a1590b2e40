#include "process/small-image.h"

#include "process/live-image.h"

#include <string.h>

enum {
    MOST_MAPPED_BYTES = 64 << 20,
    /* A page that is shared with a parent looks like the kernel's page of zeroes, which is not resident. */
    MOST_DOUBTFUL_BYTES = 1 << 20,
    WIDEST_GAP = 256 << 10, /* in bytes, that costs less than another question */
};

/* Neighbouring mappings. */
typedef struct {
    LsRange range;
    guint8 *flags; /* LsPageFlags */
} Cluster;

typedef struct {
    LsImage image;
    LsImage *live;
    GArray *mappings, *clusters;
} SmallImage;

static const LsImage *live_of(const LsImage *image)
{
    return ((const SmallImage *)image)->live;
}

static gsize read_memory(const LsImage *image, guint64 address, gpointer buffer, gsize size)
{
    return ls_image_read(live_of(image), address, buffer, size);
}

/* NULL unless they lie in one cluster. */
static const guint8 *find_flags(const GArray *clusters, guint64 first, gsize count)
{
    const Cluster *cluster = ls_ranges_find(clusters, first * LS_PAGE_SIZE);
    return cluster && count <= cluster->range.end / LS_PAGE_SIZE - first
               ? cluster->flags + (first - cluster->range.start / LS_PAGE_SIZE)
               : NULL;
}

static gboolean describe_pages(const LsImage *image, guint64 first, gsize count, guint8 *flags)
{
    const guint8 *known = find_flags(((const SmallImage *)image)->clusters, first, count);
    if (known)
        memcpy(flags, known, count);
    return known || live_of(image)->class->describe_pages(live_of(image), first, count, flags);
}

static GArray *list_mappings(const LsImage *image)
{
    return g_array_ref(((const SmallImage *)image)->mappings);
}

static GArray *list_kernel_pointers(const LsImage *image, const GArray *mappings, guint *n_unseen)
{
    return ls_image_list_kernel_pointers(live_of(image), mappings, n_unseen);
}

static void read_paged_out(const LsImage *image, const LsMapping *mapping, guint64 *budget,
                           LsVisitBytes visit, gpointer data)
{
    ls_image_read_paged_out(live_of(image), mapping, budget, visit, data);
}

static gboolean may_have_children(const LsImage *image)
{
    return ls_image_may_have_children(live_of(image));
}

static gboolean is_gone(const LsImage *image)
{
    return ls_image_is_gone(live_of(image));
}

static void free_image(LsImage *image)
{
    SmallImage *small = (SmallImage *)image;
    ls_image_free(small->live);
    g_array_unref(small->mappings);
    g_array_unref(small->clusters);
    g_free(small);
}

/* Only the details tell whether a mapping is a device's, and how much of a shared one is swapped out. */
static gboolean is_ordinary(const LsMapping *mapping)
{
    static const char *const unusual_folders[] = {"/dev/", "/proc/", "/sys/"};
    for (gsize i = 0; i < G_N_ELEMENTS(unusual_folders); i++) {
        if (g_str_has_prefix(mapping->name, unusual_folders[i]))
            return FALSE;
    }
    if (mapping->shared && mapping->writable)
        return strstr(mapping->name, LS_MEMORY_FILE_NAME) != NULL;
    return !mapping->has_file || mapping->name[0] == '/';
}

static gboolean gather_clusters(const GArray *mappings, GArray *clusters)
{
    guint64 bytes = 0;
    for (guint i = 0; i < mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(mappings, LsMapping, i);
        Cluster *last = clusters->len ? &g_array_index(clusters, Cluster, clusters->len - 1) : NULL;
        if (mapping->is_device)
            continue;
        if (!is_ordinary(mapping) || (bytes += mapping->range.end - mapping->range.start) > MOST_MAPPED_BYTES)
            return FALSE;
        if (last && mapping->range.start - last->range.end <= WIDEST_GAP)
            last->range.end = mapping->range.end;
        else
            g_array_append_vals(clusters, &(Cluster){mapping->range}, 1);
    }
    return TRUE;
}

static gboolean describe_cluster(const LsImage *live, Cluster *cluster)
{
    guint64 first = cluster->range.start / LS_PAGE_SIZE, count = cluster->range.end / LS_PAGE_SIZE - first;
    cluster->flags = g_malloc(count);
    for (guint64 done = 0; done < count; done += LS_PAGES_AT_ONCE) {
        if (!live->class->describe_pages(live, first + done, MIN(count - done, LS_PAGES_AT_ONCE),
                                         cluster->flags + done))
            return FALSE;
    }
    return TRUE;
}

/* Returns the bytes that may not be resident after all. */
static guint64 count_pages(const GArray *clusters, LsMapping *mapping)
{
    guint64 count = (mapping->range.end - mapping->range.start) / LS_PAGE_SIZE, doubtful = 0;
    const guint8 *flags = find_flags(clusters, mapping->range.start / LS_PAGE_SIZE, count);
    for (const guint8 *page = flags; flags && page < flags + count; page++) {
        if (!(*page & (LS_PAGE_RESIDENT | LS_PAGE_SWAPPED)) || *page & LS_PAGE_GUARD)
            continue;
        *(*page & LS_PAGE_RESIDENT ? &mapping->resident_bytes : &mapping->swapped_bytes) += LS_PAGE_SIZE;
        mapping->written_bytes += *page & LS_PAGE_OF_FILE ? 0 : LS_PAGE_SIZE;
        doubtful += *page & (LS_PAGE_OF_FILE | LS_PAGE_EXCLUSIVE) ? 0 : LS_PAGE_SIZE;
    }
    return doubtful;
}

static void clear_cluster(gpointer cluster)
{
    g_free(((Cluster *)cluster)->flags);
}

LsImage *ls_small_image_try(LsImage *live)
{
    static const LsImageClass class = {read_memory,    describe_pages,    list_mappings, list_kernel_pointers,
                                       read_paged_out, may_have_children, is_gone,       free_image};
    g_autoptr(GArray) mappings = ls_live_image_outline_mappings(live);
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    g_array_set_clear_func(clusters, clear_cluster);
    if (!mappings || !gather_clusters(mappings, clusters))
        return live;
    for (guint i = 0; i < clusters->len; i++) {
        if (!describe_cluster(live, &g_array_index(clusters, Cluster, i)))
            return live;
    }
    guint64 doubtful = 0, swapped = 0;
    for (guint i = 0; i < mappings->len; i++) {
        doubtful += count_pages(clusters, &g_array_index(mappings, LsMapping, i));
        swapped += g_array_index(mappings, LsMapping, i).swapped_bytes;
    }
    /* Some kernels show a guard page as swapped out, and only the details tell the two apart. */
    if (doubtful > MOST_DOUBTFUL_BYTES || swapped)
        return live;
    SmallImage small = {
        {&class, live->pid, live->threads}, live, g_steal_pointer(&mappings), g_steal_pointer(&clusters)};
    return g_memdup2(&small, sizeof small);
}
