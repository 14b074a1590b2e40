#include "pages/leaks/leak-rows.h"

#include "snapshot/wording.h"

#include <glib/gi18n.h>

static const LsVerdict listed_verdicts[] = {LS_VERDICT_LOST, LS_VERDICT_POSSIBLE, LS_VERDICT_SUPPRESSED};

typedef struct {
    LsAnalysis *analysis;
    char *search;
    GPtrArray *groups; /* LsLeakItem, one for each of listed_verdicts */
} Rows;

gpointer ls_leak_rows_new(LsAnalysis *analysis, const char *search)
{
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){ls_analysis_ref(analysis), g_strstrip(g_strdup(search))};
    return rows;
}

static void free_rows(gpointer data)
{
    Rows *rows = data;
    g_clear_pointer(&rows->groups, g_ptr_array_unref);
    ls_analysis_unref(rows->analysis);
    g_free(rows->search);
    g_free(rows);
}

static LsLeakItem *new_item(const Rows *rows, LsVerdict verdict, LsCallRow *row, guint depth)
{
    const LsCheck *check = ls_process_last_check(rows->analysis->process);
    LsLeakItem *item = g_new(LsLeakItem, 1);
    *item = (LsLeakItem){rows->analysis,
                         check,
                         verdict,
                         row,
                         depth,
                         ls_leak_row_leaks(row, check),
                         ls_leak_row_sum(row, check)};
    return item;
}

static void free_item(gpointer data)
{
    LsLeakItem *item = data;
    g_clear_pointer(&item->children, g_ptr_array_unref);
    g_ptr_array_unref(item->leaks);
    if (ls_leak_item_is_group(item))
        ls_call_row_free(item->row);
    g_free(item);
}

static GPtrArray *list_children(const Rows *rows, LsLeakItem *parent)
{
    if (!parent->children) {
        const GPtrArray *children = ls_call_row_children(parent->row);
        guint depth = ls_leak_item_is_group(parent) ? 0 : parent->depth + 1;
        parent->children = g_ptr_array_new_full(children->len, free_item);
        for (guint i = 0; i < children->len; i++)
            g_ptr_array_add(parent->children, new_item(rows, parent->verdict, children->pdata[i], depth));
    }
    GPtrArray *items = g_ptr_array_new();
    g_ptr_array_extend(items, parent->children, NULL, NULL);
    return items;
}

static void make_groups(Rows *rows)
{
    const LsAnalysis *analysis = rows->analysis;
    rows->groups = g_ptr_array_new_with_free_func(free_item);
    for (gsize i = 0; i < G_N_ELEMENTS(listed_verdicts); i++) {
        LsCallRow *root =
            ls_leak_tree_new(analysis->functions, analysis->process, ls_process_last_check(analysis->process),
                             listed_verdicts[i], *rows->search ? rows->search : NULL);
        g_ptr_array_add(rows->groups, new_item(rows, listed_verdicts[i], root, 0));
    }
}

static GPtrArray *list(gpointer data, gpointer parent)
{
    Rows *rows = data;
    if (parent)
        return list_children(rows, parent);
    if (!rows->groups)
        make_groups(rows);
    GPtrArray *items = list_children(rows, rows->groups->pdata[0]);
    for (guint i = 1; i < rows->groups->len; i++) {
        LsLeakItem *group = rows->groups->pdata[i];
        if (group->leaks->len > 0)
            g_ptr_array_add(items, group);
    }
    return items;
}

static guint64 key(gpointer data, gpointer pointer)
{
    const LsLeakItem *item = pointer;
    if (ls_leak_item_is_group(item))
        return item->verdict;
    const LsFunction *function = ls_functions_get(item->analysis->functions, item->row->function);
    guint64 place = g_str_hash(function->file ? function->file : "") ^
                    g_str_hash(function->module ? function->module->path : "");
    return place << 32 | g_str_hash(function->name);
}

static char *describe_fresh(const LsLeakItem *item)
{
    if (item->sum.fresh.blocks == 0)
        return g_strdup("");
    if (item->sum.fresh.blocks >= item->sum.amount.blocks + item->sum.indirect.blocks)
        return g_strdup(C_("leak", "new"));
    g_autofree char *count = ls_format_count(item->sum.fresh.blocks);
    return g_strconcat("+", count, NULL);
}

/* The type that all the leaks of a site have, or NULL. A caller's row is about the caller. */
static const char *find_type(const LsLeakItem *item)
{
    const char *type = NULL;
    for (guint i = 0; item->depth == 0 && i < item->leaks->len; i++) {
        const char *name = ((const LsLeak *)item->leaks->pdata[i])->type.name;
        if (!ls_type_is_worth_a_title(name) || (type && !g_str_equal(type, name)))
            return NULL;
        type = name;
    }
    return type;
}

static char *text(gpointer data, gpointer pointer, guint column)
{
    const LsLeakItem *item = pointer;
    if (column == LS_LEAK_COLUMN_NEW)
        return describe_fresh(item);
    if (column == LS_LEAK_COLUMN_BLOCKS)
        return ls_format_count(item->sum.amount.blocks + item->sum.indirect.blocks);
    if (column == LS_LEAK_COLUMN_BYTES)
        return ls_format_size(item->row->total);
    if (ls_leak_item_is_group(item))
        return g_strdup(ls_verdict_name(item->verdict));
    if (find_type(item))
        return ls_format_objects(item->sum.amount.blocks, find_type(item));
    return ls_format_function(item->analysis->snapshot->symbols, item->row->frame);
}

static char *detail(gpointer data, gpointer pointer)
{
    const LsLeakItem *item = pointer;
    if (ls_leak_item_is_group(item))
        return g_strdup_printf(ngettext("%u stack", "%u stacks", item->leaks->len), item->leaks->len);
    if (find_type(item))
        return ls_format_frame(item->analysis->snapshot->symbols, item->row->frame);
    /* A frame without a name already has its module in its label. */
    const LsFrame *frame = item->row->frame;
    return frame->function || frame->file ? ls_format_place(item->analysis->snapshot->symbols, frame, FALSE)
                                          : g_strdup("");
}

static double value(gpointer data, gpointer pointer, guint column)
{
    const LsLeakItem *item = pointer;
    /* A bar would make what is suppressed look like a leak. */
    return item->verdict == LS_VERDICT_SUPPRESSED ? 0 : (double)item->row->total;
}

static gboolean has_children(gpointer data, gpointer pointer)
{
    const LsLeakItem *item = pointer;
    /* What calls main() is the same for every leak. */
    return item->row->has_children &&
           (ls_leak_item_is_group(item) || g_strcmp0(item->row->frame->function, "main") != 0);
}

static const LsColumn columns[LS_N_LEAK_COLUMNS] = {
    {N_("Leak"), LS_COLUMN_NAME, 8, N_("Its type, and where it was allocated. A row opens into its callers")},
    {N_("Size"), LS_COLUMN_COST, 10, N_("Lost blocks, and those that only they hold")},
    {N_("Blocks"), LS_COLUMN_FIGURE, 7, N_("Lost blocks, and those that only they hold")},
    {N_("New"), LS_COLUMN_FIGURE, 6, N_("Blocks lost since the check before")},
};

const LsTableKind ls_leak_table_kind = {
    .columns = columns,
    .n_columns = LS_N_LEAK_COLUMNS,
    .sort_column = LS_UNSORTED,
    .list = list,
    .key = key,
    .text = text,
    .value = value,
    .free_data = free_rows,
    .detail = detail,
    .has_children = has_children,
};
