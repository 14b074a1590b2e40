/* An image is a process as something to read: its memory, mappings, pages and stopped threads, and the
 * pointers that only the kernel holds. Any of these can fail. Threads may share an image. */
#pragma once

#include "arch/stopped-thread.h"
#include "preload/protocol.h"

#include <glib.h>

typedef struct {
    LsRange range;
    guint64 file_offset, inode;
    char *name; /* a path, a word in brackets, or empty */
    gboolean has_file, readable, writable, executable, shared;
    gboolean is_device;        /* reading it may have effects */
    gboolean is_not_inherited; /* a child of fork lacks it, or its contents */
    gboolean
        minds_forks; /* it has huge pages from a limited pool, or userfaultfd, which would tell of a fork */
    guint64 resident_bytes;
    guint64 written_bytes; /* private to it, resident or swapped out */
    guint64 swapped_bytes;
} LsMapping;

/* An empty array of LsMapping that owns their names. */
GArray *ls_mapping_array_new(void);

/* For any array by address whose elements begin with an LsRange: the one that covers `address`, or NULL. */
gconstpointer ls_ranges_find(const GArray *array, guint64 address);

typedef enum {
    LS_PAGE_RESIDENT = 1 << 0,
    LS_PAGE_SWAPPED = 1 << 1,
    LS_PAGE_OF_FILE = 1 << 2,   /* or of shared memory */
    LS_PAGE_EXCLUSIVE = 1 << 3, /* no other process maps it */
    LS_PAGE_GUARD = 1 << 4,     /* it has no contents, and any access faults */
} LsPageFlags;

typedef struct LsImage LsImage;

typedef void (*LsVisitBytes)(guint64 address, gconstpointer bytes, gsize size, gpointer data);

/* What each kind of image implements. The functions of the same names below describe them. */
typedef struct {
    gsize (*read)(const LsImage *image, guint64 address, gpointer buffer, gsize size);
    /* Stores the LsPageFlags of up to LS_PAGES_AT_ONCE pages, from the page number `first` on. */
    gboolean (*describe_pages)(const LsImage *image, guint64 first, gsize count, guint8 *flags);
    GArray *(*list_mappings)(const LsImage *image);
    GArray *(*list_kernel_pointers)(const LsImage *image, const GArray *mappings, guint *n_unseen);
    void (*read_paged_out)(const LsImage *image, const LsMapping *mapping, guint64 *budget,
                           LsVisitBytes visit, gpointer data);
    gboolean (*may_have_children)(const LsImage *image);
    gboolean (*is_gone)(const LsImage *image);
    void (*free)(LsImage *image);
} LsImageClass;

enum { LS_PAGES_AT_ONCE = 2048 };

struct LsImage {
    const LsImageClass *class;
    int pid;
    GArray *threads; /* LsStoppedThread; NULL if the process is running */
};

static inline void ls_image_free(LsImage *image)
{
    image->class->free(image);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsImage, ls_image_free)

/* Reads through protected pages. Returns how many bytes it could not read; those are zeroed. */
static inline gsize ls_image_read(const LsImage *image, guint64 address, gpointer buffer, gsize size)
{
    return image->class->read(image, address, buffer, size);
}

/* An array of LsMapping, by address; or NULL. */
static inline GArray *ls_image_list_mappings(const LsImage *image)
{
    return image->class->list_mappings(image);
}

/* An array of guint64, or NULL: what the kernel keeps for the program and hands back with an event. Adds to
 * `n_unseen` the requests in progress whose pointers are neither in the array nor in the image's `mappings`.
 */
static inline GArray *ls_image_list_kernel_pointers(const LsImage *image, const GArray *mappings,
                                                    guint *n_unseen)
{
    return image->class->list_kernel_pointers(image, mappings, n_unseen);
}

/* Visits a shared mapping's contents, if it may have some in pages that look untouched, and reading them
 * costs no more than `budget`, in bytes, from which the cost is taken. */
static inline void ls_image_read_paged_out(const LsImage *image, const LsMapping *mapping, guint64 *budget,
                                           LsVisitBytes visit, gpointer data)
{
    image->class->read_paged_out(image, mapping, budget, visit, data);
}

/* Whether a child may share its pages. TRUE when in doubt. */
static inline gboolean ls_image_may_have_children(const LsImage *image)
{
    return image->class->may_have_children(image);
}

/* Whether the process has ended, which spoils what was being read. */
static inline gboolean ls_image_is_gone(const LsImage *image)
{
    return image->class->is_gone(image);
}

/* Like ls_image_read(), but guard pages do not count as unreadable, since they hold nothing. `mappings` are
 * the image's. */
gsize ls_image_read_contents(const LsImage *image, const GArray *mappings, guint64 address, gpointer buffer,
                             gsize size);

typedef enum {
    LS_PAGES_RESIDENT,
    LS_PAGES_TOUCHED,          /* resident or swapped out */
    LS_PAGES_WRITTEN,          /* touched, and no longer the same as their file */
    LS_PAGES_WRITTEN_UNSHARED, /* written since the fork */
} LsPageChoice;

/* Goes through the parts of `rest` that lie in such pages. The caller sets the first three fields. */
typedef struct {
    const LsImage *image;
    LsRange rest;
    LsPageChoice choice;
    LsRange run;
    gboolean has_failed;          /* it could not tell for all pages */
    guint64 first_page, end_page; /* the numbers of those that `flags` describes */
    guint8 flags[LS_PAGES_AT_ONCE];
} LsPageWalk;

gboolean ls_page_walk_next(LsPageWalk *walk);
