#include "pages/compare/diff-tables.h"

#include "analysis/call-path.h"
#include "base/shared.h"
#include "pages/site-list.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

LsComparison *ls_comparison_new(LsAnalysis *old_run, LsAnalysis *new_run, const char *filter, GError **error)
{
    LsDiff *diff = ls_diff_new(old_run->snapshot, new_run->snapshot, error);
    if (!diff)
        return NULL;
    LsComparison *comparison = g_atomic_rc_box_new(LsComparison);
    *comparison =
        (LsComparison){diff, ls_functions_ref(old_run->functions), ls_functions_ref(new_run->functions)};
    comparison->filter = g_strdup(filter);
    if (*filter) {
        comparison->old_matches = ls_functions_match(old_run->functions, filter, LS_FILTER_ANYWHERE);
        comparison->new_matches = ls_functions_match(new_run->functions, filter, LS_FILTER_ANYWHERE);
    }
    return comparison;
}

static void clear_comparison(gpointer data)
{
    LsComparison *comparison = data;
    ls_diff_free(comparison->diff);
    ls_functions_unref(comparison->old_functions);
    ls_functions_unref(comparison->new_functions);
    g_free(comparison->filter);
    g_free(comparison->old_matches);
    g_free(comparison->new_matches);
}

LS_DEFINE_REF_AND_UNREF(LsComparison, ls_comparison, clear_comparison)

static const LsFunctions *functions_of(const LsComparison *comparison, const LsDiffEntry *entry)
{
    return entry->snapshot == comparison->diff->new_run ? comparison->new_functions
                                                        : comparison->old_functions;
}

static GPtrArray *frames_of(const LsDiffEntry *entry)
{
    return ls_stack_frames(entry->snapshot->symbols, entry->process->stacks, entry->stack);
}

static char *name_site(const LsDiffEntry *entry)
{
    return ls_format_function(entry->snapshot->symbols, entry->site);
}

static char *leak_detail(gpointer comparison, gpointer item)
{
    const LsDiffEntry *entry = item;
    return ls_format_place_and_caller(functions_of(comparison, entry), entry->process, entry->stack);
}

static gboolean entry_matches(gpointer data, gpointer item)
{
    const LsComparison *comparison = data;
    const LsFunctions *functions = functions_of(comparison, item);
    const guint8 *matches =
        functions == comparison->new_functions ? comparison->new_matches : comparison->old_matches;
    if (!matches)
        return TRUE;
    g_autoptr(GPtrArray) frames = frames_of(item);
    return ls_functions_match_any(functions, matches, frames);
}

enum { CHANGE, DIFFERENCE, BEFORE, AFTER, LEAK_SITE };

static const LsColumn leak_columns[] = {
    [CHANGE] = {N_("Change"), LS_COLUMN_WORD, 9},   [DIFFERENCE] = {N_("Difference"), LS_COLUMN_COST, 10},
    [BEFORE] = {N_("Before"), LS_COLUMN_FIGURE, 9}, [AFTER] = {N_("After"), LS_COLUMN_FIGURE, 9},
    [LEAK_SITE] = {N_("Site"), LS_COLUMN_NAME, 16},
};

static GPtrArray *list_leaks(gpointer comparison, gpointer parent)
{
    const LsDiff *diff = ((LsComparison *)comparison)->diff;
    GPtrArray *items = ls_items_of_array(diff->leaks);
    g_ptr_array_extend_and_steal(items, ls_items_of_array(diff->growth));
    g_ptr_array_extend_and_steal(items, ls_items_of_array(diff->possible));
    return items;
}

/* The key is what the comparison matches leaks by: the site, and the user's own functions that led to it. */
static guint64 leak_key(gpointer comparison, gpointer item)
{
    const LsFunctions *functions = functions_of(comparison, item);
    g_autoptr(GPtrArray) frames = frames_of(item);
    const LsDiffEntry *entry = item;
    guint64 key = ls_key_add_text(entry->finding ? LS_VERDICT_REACHABLE : entry->verdict, entry->function);
    for (guint i = 0; i < frames->len; i++) {
        const LsFunction *function =
            ls_functions_get(functions, ls_functions_of(functions, frames->pdata[i]));
        if (function->role == LS_FRAME_OWN)
            key = ls_key_add_text(key, function->name);
    }
    return key;
}

static double leak_value(gpointer comparison, gpointer item, guint column)
{
    const LsDiffEntry *entry = item;
    double before = (double)entry->before.lost.bytes, after = (double)entry->after.lost.bytes;
    const double values[] = {entry->change, after - before, before, after};
    return values[column];
}

static char *leak_text(gpointer comparison, gpointer item, guint column)
{
    const LsDiffEntry *entry = item;
    if (column == LEAK_SITE)
        return name_site(entry);
    if (column == CHANGE && (entry->finding || entry->verdict == LS_VERDICT_POSSIBLE))
        return g_strdup(entry->finding ? _("Growing") : _("Possible"));
    if (column == CHANGE)
        return g_strdup(ls_change_name(entry->change));
    double value = leak_value(comparison, item, column);
    if (column == DIFFERENCE)
        return ls_format_change(ls_format_size, value);
    return value > 0 ? ls_format_size((guint64)value) : g_strdup("");
}

const LsTableKind ls_leak_changes_table = {
    .columns = leak_columns,
    .n_columns = G_N_ELEMENTS(leak_columns),
    .sort_column = LS_UNSORTED,
    .list = list_leaks,
    .key = leak_key,
    .text = leak_text,
    .value = leak_value,
    .free_data = (GDestroyNotify)ls_comparison_unref,
    .detail = leak_detail,
    .matches = entry_matches,
};

enum { PEAK, ALLOCATIONS, ALLOCATED, SITE };

static const LsColumn site_columns[] = {
    [PEAK] = {N_("At the Peak"), LS_COLUMN_COST, 10, N_("The change in bytes that were live at the peak")},
    [ALLOCATIONS] = {N_("Allocations"), LS_COLUMN_COST, 11, N_("The change in the number of allocations")},
    [ALLOCATED] = {N_("Allocated"), LS_COLUMN_COST, 10, N_("The change in bytes ever allocated")},
    [SITE] = {N_("Site"), LS_COLUMN_NAME, 16},
};

static GPtrArray *list_sites(gpointer comparison, gpointer parent)
{
    return ls_items_of_array(((LsComparison *)comparison)->diff->sites);
}

static guint64 site_key(gpointer comparison, gpointer item)
{
    return ls_key_add_text(0, ((LsDiffEntry *)item)->function);
}

static double site_value(gpointer comparison, gpointer item, guint column)
{
    const LsDiffSide *before = &((LsDiffEntry *)item)->before, *after = &((LsDiffEntry *)item)->after;
    const double values[] = {(double)after->peak_bytes - (double)before->peak_bytes,
                             (double)after->allocations - (double)before->allocations,
                             (double)after->allocated_bytes - (double)before->allocated_bytes};
    return values[column];
}

static char *site_text(gpointer comparison, gpointer item, guint column)
{
    if (column == SITE)
        return name_site(item);
    return ls_format_change(column == ALLOCATIONS ? ls_format_count : ls_format_size,
                            site_value(comparison, item, column));
}

static char *site_detail(gpointer comparison, gpointer item)
{
    const LsDiffEntry *entry = item;
    return ls_format_place(entry->snapshot->symbols, entry->site, FALSE);
}

const LsTableKind ls_site_changes_table = {
    .columns = site_columns,
    .n_columns = G_N_ELEMENTS(site_columns),
    .sort_column = LS_UNSORTED,
    .list = list_sites,
    .key = site_key,
    .text = site_text,
    .value = site_value,
    .free_data = (GDestroyNotify)ls_comparison_unref,
    .detail = site_detail,
    .matches = entry_matches,
};

enum { TYPE_SIZE, TYPE_CHANGE, TYPE_BEFORE, TYPE_AFTER, TYPE_NAME };

static const LsColumn type_columns[] = {
    [TYPE_SIZE] = {N_("Size"), LS_COLUMN_COST, 10,
                   N_("The change in bytes that were live at the last check")},
    [TYPE_CHANGE] = {N_("Change"), LS_COLUMN_FIGURE, 9},
    [TYPE_BEFORE] = {N_("Before"), LS_COLUMN_FIGURE, 9},
    [TYPE_AFTER] = {N_("After"), LS_COLUMN_FIGURE, 9},
    [TYPE_NAME] = {N_("Type"), LS_COLUMN_NAME, 16},
};

static GPtrArray *list_types(gpointer comparison, gpointer parent)
{
    return ls_items_of_array(((LsComparison *)comparison)->diff->types);
}

static guint64 type_key(gpointer comparison, gpointer item)
{
    return ls_key_add_text(0, ((LsDiffType *)item)->name);
}

static double type_value(gpointer comparison, gpointer item, guint column)
{
    const LsDiffType *type = item;
    double before = (double)type->before.blocks, after = (double)type->after.blocks;
    const double values[] = {(double)type->after.bytes - (double)type->before.bytes, after - before, before,
                             after};
    return values[column];
}

static char *type_text(gpointer comparison, gpointer item, guint column)
{
    const LsDiffType *type = item;
    if (column == TYPE_NAME)
        return ls_format_type(type->name);
    if (column >= TYPE_BEFORE)
        return ls_format_count((column == TYPE_BEFORE ? type->before : type->after).blocks);
    return ls_format_change(column == TYPE_SIZE ? ls_format_size : ls_format_count,
                            type_value(comparison, item, column));
}

static gboolean type_matches(gpointer comparison, gpointer item)
{
    return ls_text_contains(((LsDiffType *)item)->name, ((LsComparison *)comparison)->filter);
}

const LsTableKind ls_type_changes_table = {
    .columns = type_columns,
    .n_columns = G_N_ELEMENTS(type_columns),
    .sort_column = LS_UNSORTED,
    .list = list_types,
    .key = type_key,
    .text = type_text,
    .value = type_value,
    .free_data = (GDestroyNotify)ls_comparison_unref,
    .matches = type_matches,
};
