#include "process/image.h"

static void clear_mapping(gpointer data)
{
    g_free(((LsMapping *)data)->name);
}

GArray *ls_mapping_array_new(void)
{
    GArray *mappings = g_array_new(FALSE, TRUE, sizeof(LsMapping));
    g_array_set_clear_func(mappings, clear_mapping);
    return mappings;
}

gconstpointer ls_ranges_find(const GArray *array, guint64 address)
{
    gsize element_size = g_array_get_element_size((GArray *)array);
    for (guint low = 0, high = array->len; low < high;) {
        guint middle = (low + high) / 2;
        const LsRange *range = (const LsRange *)(array->data + middle * element_size);
        if (address < range->start)
            high = middle;
        else if (address >= range->end)
            low = middle + 1;
        else
            return range;
    }
    return NULL;
}

/* For a page that cannot be read. Linux 6.13 shows a guard page as swapped out, and as nothing more. A page
 * that really is swapped out can be read unless it is protected, and counts in its mapping's swapped bytes.
 */
static gboolean is_guard(const LsImage *image, const GArray *mappings, guint64 address)
{
    const LsMapping *mapping = ls_ranges_find(mappings, address);
    guint8 page;
    return mapping && image->class->describe_pages(image, address / LS_PAGE_SIZE, 1, &page) &&
           (page & LS_PAGE_GUARD ||
            (page & LS_PAGE_SWAPPED && (mapping->readable || !mapping->swapped_bytes)));
}

gsize ls_image_read_contents(const LsImage *image, const GArray *mappings, guint64 address, gpointer buffer,
                             gsize size)
{
    if (G_LIKELY(!ls_image_read(image, address, buffer, size)))
        return 0;
    gsize unreadable = 0;
    for (gsize done = 0, part; done < size; done += part) {
        part = MIN(size - done, LS_PAGE_SIZE - (address + done) % LS_PAGE_SIZE);
        gsize missing = ls_image_read(image, address + done, (char *)buffer + done, part);
        if (missing && !is_guard(image, mappings, address + done))
            unreadable += missing;
    }
    return unreadable;
}

static gboolean is_chosen(LsPageFlags page, LsPageChoice choice)
{
    if (choice == LS_PAGES_RESIDENT)
        return (page & LS_PAGE_RESIDENT) != 0;
    if (!(page & (LS_PAGE_RESIDENT | LS_PAGE_SWAPPED)) || page & LS_PAGE_GUARD)
        return FALSE;
    if (choice == LS_PAGES_TOUCHED)
        return TRUE;
    return !(page & LS_PAGE_OF_FILE) &&
           (choice == LS_PAGES_WRITTEN || page & (LS_PAGE_EXCLUSIVE | LS_PAGE_SWAPPED));
}

gboolean ls_page_walk_next(LsPageWalk *walk)
{
    LsRange *rest = &walk->rest;
    walk->run = (LsRange){0};
    for (guint64 end; rest->start < rest->end; rest->start = end) {
        guint64 page = rest->start / LS_PAGE_SIZE;
        if (page >= walk->end_page) {
            walk->first_page = page;
            walk->end_page = MIN(page + LS_PAGES_AT_ONCE, (rest->end - 1) / LS_PAGE_SIZE + 1);
            if (!walk->image->class->describe_pages(walk->image, page, walk->end_page - page, walk->flags)) {
                walk->has_failed = TRUE;
                return FALSE;
            }
        }
        end = MIN((page + 1) * LS_PAGE_SIZE, rest->end);
        if (is_chosen(walk->flags[page - walk->first_page], walk->choice))
            walk->run = (LsRange){walk->run.end ? walk->run.start : rest->start, end};
        else if (walk->run.end)
            break;
    }
    return walk->run.end != 0;
}
