#include "pages/timeline/resident-table.h"

#include "analysis/timeline-bands.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { SIZE, CHANGE, MOST, NAME };

typedef struct {
    LsResidentPart part;
    double figures[NAME];
} Part;

static const LsColumn columns[] = {
    [SIZE] = {N_("Resident"), LS_COLUMN_COST, 14, N_("At the end of the span, or of the timeline")},
    [CHANGE] = {N_("Change"), LS_COLUMN_FIGURE, 11, N_("Over the span, or the whole timeline")},
    [MOST] = {N_("Most"), LS_COLUMN_FIGURE, 10, N_("Over the span, or the whole timeline")},
    [NAME] = {N_("Part"), LS_COLUMN_NAME, 20},
};

gpointer ls_resident_table_data(const LsAnalysis *analysis, double since, double time)
{
    g_autoptr(GArray) bands = ls_bands_by_resident_part(analysis->process);
    guint first = ls_timeline_nearest(analysis->process->timeline, since);
    guint last = ls_timeline_nearest(analysis->process->timeline, time);
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Part));
    for (guint i = 0; i < bands->len; i++) {
        const guint64 *bytes = g_array_index(bands, LsBand, i).bytes;
        Part part = {i, {(double)bytes[last], (double)bytes[last] - (double)bytes[first]}};
        for (guint point = first; point <= last; point++)
            part.figures[MOST] = MAX(part.figures[MOST], (double)bytes[point]);
        g_array_append_val(parts, part);
    }
    return parts;
}

static GPtrArray *list(gpointer parts, gpointer parent)
{
    return ls_items_of_array(parts);
}

static guint64 key(gpointer parts, gpointer item)
{
    return ((Part *)item)->part;
}

static double value(gpointer parts, gpointer item, guint column)
{
    return ((Part *)item)->figures[column];
}

static char *text(gpointer parts, gpointer item, guint column)
{
    const Part *part = item;
    if (column == NAME)
        return g_strdup(ls_resident_part_name(part->part));
    if (column == CHANGE)
        return ls_format_change(ls_format_size, part->figures[CHANGE]);
    return ls_format_size((guint64)part->figures[column]);
}

static char *detail(gpointer parts, gpointer item)
{
    static const char *const meanings[LS_N_RESIDENT_PARTS] = {
        [LS_RESIDENT_LIVE_HEAP] = N_("blocks that are allocated and not yet freed"),
        [LS_RESIDENT_ALLOCATOR] = N_("freed memory and overhead; the Map page shows the gaps"),
        [LS_RESIDENT_MAPPINGS] = N_("from mmap; the Heap page has a measure for its sites"),
        [LS_RESIDENT_FILES] = N_("code and data of the program and its libraries, and mapped files"),
        [LS_RESIDENT_STACKS] = N_("the touched pages of each thread’s stack"),
        [LS_RESIDENT_HELPER] = N_("not there when the program runs alone"),
    };
    return g_strdup(_(meanings[((Part *)item)->part]));
}

const LsTableKind ls_resident_table = {
    .columns = columns,
    .n_columns = G_N_ELEMENTS(columns),
    .sort_column = SIZE,
    .list = list,
    .key = key,
    .text = text,
    .value = value,
    .free_data = (GDestroyNotify)g_array_unref,
    .detail = detail,
};
