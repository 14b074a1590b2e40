#include "pages/heap/type-table.h"

#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { BYTES, BLOCKS, BLOCKS_CHANGE, BYTES_CHANGE, NAME };

static const LsColumn columns[] = {
    [BYTES] = {N_("Size"), LS_COLUMN_COST, 10, N_("The blocks themselves, without what they hold")},
    [BLOCKS] = {N_("Count"), LS_COLUMN_FIGURE, 8},
    [BLOCKS_CHANGE] =
        {N_("Change"), LS_COLUMN_FIGURE, 8,
         N_("How the count has changed since the mark, or since the first check if there is no mark")},
    [BYTES_CHANGE] = {N_("Size Change"), LS_COLUMN_FIGURE, 10, N_("Since the mark, or else the first check")},
    [NAME] = {N_("Type"), LS_COLUMN_NAME, 20},
};

static const LsCheck *check_of(gpointer list)
{
    return ls_process_last_check(((LsSiteList *)list)->analysis->process);
}

static GPtrArray *list_types(gpointer list, gpointer parent)
{
    return check_of(list) ? ls_items_of_array(check_of(list)->types) : g_ptr_array_new();
}

static guint64 key(gpointer list, gpointer item)
{
    return g_str_hash(((LsTypeTotal *)item)->name ?: "");
}

static double value(gpointer list, gpointer item, guint column)
{
    const LsTypeTotal *type = item;
    gboolean is_bytes = column == BYTES || column == BYTES_CHANGE;
    double now = (double)(is_bytes ? type->amount.bytes : type->amount.blocks);
    if (column == BYTES || column == BLOCKS)
        return now;
    return check_of(list)->types_base ? now - (double)(is_bytes ? type->before.bytes : type->before.blocks)
                                      : 0;
}

static char *text(gpointer list, gpointer item, guint column)
{
    const LsTypeTotal *type = item;
    if (column == NAME)
        return ls_format_type(type->name);
    if (column == BYTES || column == BLOCKS)
        return column == BYTES ? ls_format_size(type->amount.bytes) : ls_format_count(type->amount.blocks);
    return ls_format_change(column == BYTES_CHANGE ? ls_format_size : ls_format_count,
                            value(list, item, column));
}

static gboolean matches(gpointer list, gpointer item)
{
    return ls_text_contains(((LsTypeTotal *)item)->name, ((LsSiteList *)list)->filter);
}

const LsTableKind ls_type_table = {
    .columns = columns,
    .n_columns = G_N_ELEMENTS(columns),
    .sort_column = BYTES,
    .list = list_types,
    .key = key,
    .text = text,
    .value = value,
    .free_data = ls_site_list_free,
    .matches = matches,
};

void ls_type_table_fit_columns(LsRowTable *table, const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    for (int column = BLOCKS_CHANGE; column <= BYTES_CHANGE; column++)
        gtk_tree_view_column_set_visible(gtk_tree_view_get_column(ls_row_table_get_view(table), column),
                                         check && check->types_base);
}

char *ls_describe_types(const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    if (!check || !check->types->len)
        return g_strdup("");
    if (!check->types_base)
        return g_strdup_printf(_("At check %u"), check->number);
    return check->types_base == process->status.mark
               ? g_strdup_printf(_("At check %u, against the mark"), check->number)
               : g_strdup_printf(_("At check %u, against check %u"), check->number, check->types_base);
}

void ls_explain_no_types(LsEmptyState *empty, LsState *state, const char *action)
{
    const LsAnalysis *analysis = ls_state_get_analysis(state);
    const LsCheck *check = ls_process_last_check(analysis->process);
    gboolean has_types = check && check->types->len;
    gboolean can_check = ls_state_is_live(state) && analysis->snapshot->leak_check;
    if (has_types)
        ls_empty_state_set(empty, "edit-find-symbolic", _("No type matches"), _("Change the search text."));
    else
        ls_empty_state_set(empty, "view-list-symbolic", can_check ? _("No types yet") : _("No types"),
                           can_check ? _("A check finds the type of each block.")
                                     : _("Types come from a check, and this run has none that found any."));
    ls_empty_state_set_action(empty, _("Find the Types"), can_check && !has_types ? action : NULL);
}
