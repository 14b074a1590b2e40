/* Builds the image of a process by hand. */
#pragma once

#include "process/image.h"

enum { MADE_UP_PID = 100 };

typedef struct {
    LsImage image;
    GArray *mappings;        /* LsMapping */
    GHashTable *pages;       /* by number; those that are left out are untouched */
    GArray *kernel_pointers; /* guint64 */
    guint n_unseen_requests;
    gboolean lacks_mappings, lacks_pages, lacks_kernel_pointers, has_children, is_gone;
} MadeUpImage;

/* It has one thread, with the process's id, whose registers are all 0. Free it with ls_image_free(). */
MadeUpImage *made_up_image(void);

/* In the order of their addresses. `mode` is as in /proc, such as "rw-p". Valid until the next call. */
LsMapping *made_up_mapping(MadeUpImage *image, guint64 start, guint64 size, const char *mode,
                           const char *name);

/* Makes the page resident and written. The address need not be aligned. */
void made_up_store(MadeUpImage *image, guint64 address, guint64 word);

/* Replaces the state of the page at that address. */
void made_up_page(MadeUpImage *image, guint64 address, LsPageFlags flags, gboolean is_readable);
