#include "pages/heap/block-tables.h"

#include "analysis/access.h"
#include "base/text-safe.h"
#include "pages/site-list.h"

#include <glib/gi18n.h>

enum { SIZE_RANGE, SIZE_ALLOCATIONS, SIZE_ALLOCATED, SIZE_LIVE_BLOCKS, SIZE_LIVE_BYTES };

static const LsColumn size_columns[] = {
    [SIZE_RANGE] = {N_("Size in Bytes"), LS_COLUMN_FIGURE, 24},
    [SIZE_ALLOCATIONS] = {N_("Allocations"), LS_COLUMN_COST, 12},
    [SIZE_ALLOCATED] = {N_("Bytes Allocated"), LS_COLUMN_COST, 12},
    [SIZE_LIVE_BLOCKS] = {N_("Live Blocks"), LS_COLUMN_COST, 12},
    [SIZE_LIVE_BYTES] = {N_("Live Bytes"), LS_COLUMN_COST, 12},
};

/* From the smallest class that was used to the largest, with the empty ones in between. */
static GPtrArray *list_sizes(gpointer analysis, gpointer parent)
{
    const LsSizeClass *classes = ((LsAnalysis *)analysis)->process->size_classes;
    GPtrArray *items = g_ptr_array_new();
    guint used = 0;
    for (guint i = 0; i < LS_N_SIZE_CLASSES; i++) {
        gboolean any = classes[i].allocated.blocks || classes[i].live.blocks;
        if (any || used)
            g_ptr_array_add(items, (gpointer)&classes[i]);
        used = any ? items->len : used;
    }
    g_ptr_array_set_size(items, (int)used);
    return items;
}

static guint64 size_key(gpointer analysis, gpointer item)
{
    return (const LsSizeClass *)item - ((LsAnalysis *)analysis)->process->size_classes;
}

static guint64 size_figure(gpointer analysis, gpointer item, guint column)
{
    const LsSizeClass *class = item;
    const guint64 figures[] = {size_key(analysis, item), class->allocated.blocks, class->allocated.bytes,
                               class->live.blocks, class->live.bytes};
    return figures[column];
}

static double size_value(gpointer analysis, gpointer item, guint column)
{
    return (double)size_figure(analysis, item, column);
}

static char *format_size_class(guint64 class)
{
    if (class <= 1)
        return ls_format_count(class);
    guint64 least = (guint64)1 << (class - 1);
    g_autofree char *from = ls_format_count(least);
    g_autofree char *to = ls_format_count(2 * least - 1);
    /* Translators: a range of sizes. */
    return g_strdup_printf(_("%s to %s"), from, to);
}

static char *size_text(gpointer analysis, gpointer item, guint column)
{
    guint64 figure = size_figure(analysis, item, column);
    if (column == SIZE_RANGE)
        return format_size_class(figure);
    if (!figure)
        return g_strdup("");
    return column == SIZE_ALLOCATED || column == SIZE_LIVE_BYTES ? ls_format_size(figure)
                                                                 : ls_format_count(figure);
}

const LsTableKind ls_sizes_table = {
    .columns = size_columns,
    .n_columns = G_N_ELEMENTS(size_columns),
    .sort_column = LS_UNSORTED,
    .list = list_sizes,
    .key = size_key,
    .text = size_text,
    .value = size_value,
    .free_data = (GDestroyNotify)ls_analysis_unref,
};

enum { USE_VERDICT, USE_BYTES, USE_ACCESSES, USE_PER_BYTE, USE_LEAST, USE_MEAN, USE_MOST, USE_SITE };

static const LsColumn use_columns[] = {
    [USE_VERDICT] = {N_("Verdict"), LS_COLUMN_WORD, 13},
    [USE_BYTES] = {N_("Allocated"), LS_COLUMN_COST, 10},
    [USE_ACCESSES] = {N_("Accesses"), LS_COLUMN_COST, 12},
    [USE_PER_BYTE] = {N_("Per Byte"), LS_COLUMN_FIGURE, 8, N_("Accesses for each byte allocated")},
    [USE_LEAST] = {N_("Shortest"), LS_COLUMN_FIGURE, 8, N_("The shortest lifetime of a block")},
    [USE_MEAN] = {N_("Mean Life"), LS_COLUMN_FIGURE, 8, N_("The mean lifetime of a block")},
    [USE_MOST] = {N_("Longest"), LS_COLUMN_FIGURE, 8, N_("The longest lifetime of a block")},
    [USE_SITE] = {N_("Site"), LS_COLUMN_NAME, 20},
};

static GPtrArray *list_uses(gpointer list, gpointer parent)
{
    return ls_site_list_items(list, ls_access_list);
}

static double use_value(gpointer list, gpointer item, guint column)
{
    const LsStackUse *use = item;
    const double values[] = {use->use,
                             (double)use->access.bytes,
                             (double)use->access.accesses,
                             use->per_byte,
                             use->access.least_lifetime,
                             use->mean_lifetime,
                             use->access.most_lifetime};
    return values[column];
}

static char *use_text(gpointer list, gpointer item, guint column)
{
    const LsStackUse *use = item;
    switch (column) {
    case USE_VERDICT:
        return g_strdup(ls_use_name(use->use));
    case USE_BYTES:
        return ls_format_size(use->access.bytes);
    case USE_ACCESSES:
        return ls_format_count(use->access.accesses);
    case USE_PER_BYTE:
        return g_strdup_printf("%.*f", use->per_byte < 100 ? 3 : 0, use->per_byte);
    case USE_SITE:
        return ls_site_list_name(list, item);
    default:
        return ls_format_duration(use_value(list, item, column));
    }
}

const LsTableKind ls_use_table = {
    .columns = use_columns,
    .n_columns = G_N_ELEMENTS(use_columns),
    .sort_column = USE_BYTES,
    .list = list_uses,
    .key = ls_site_list_key,
    .text = use_text,
    .value = use_value,
    .free_data = ls_site_list_free,
    .detail = ls_site_list_detail,
    .matches = ls_site_list_matches,
};
