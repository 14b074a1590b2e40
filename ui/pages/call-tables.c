#include "pages/call-tables.h"

#include "snapshot/wording.h"

#include <glib/gi18n.h>

typedef struct {
    LsCostTree *costs;
    guint32 function;
    GArray *list;    /* made when it is first needed, */
    LsCallRow *root; /* as is this */
} Data;

enum { TOTAL, SHARE, SELF, NAME };

gpointer ls_call_table_data(LsCostTree *costs, guint32 function)
{
    Data *data = g_new(Data, 1);
    *data = (Data){ls_cost_tree_ref(costs), function};
    return data;
}

static void free_data(gpointer pointer)
{
    Data *data = pointer;
    g_clear_pointer(&data->list, g_array_unref);
    g_clear_pointer(&data->root, ls_call_row_free);
    ls_cost_tree_unref(data->costs);
    g_free(data);
}

static const LsAnalysis *analysis_of(const Data *data)
{
    return data->costs->analysis;
}

static double whole(gpointer data)
{
    return (double)((Data *)data)->costs->whole;
}

/* An item is an LsCallRow in a tree, and an LsFunctionCost in a list. */
static LsFunctionCost cost_of(const Data *data, gpointer item)
{
    const LsCallRow *row = item;
    return data->root ? (LsFunctionCost){row->function, row->frame, row->self, row->total}
                      : *(LsFunctionCost *)item;
}

static guint64 function_key(gpointer data, gpointer item)
{
    return ls_function_key(analysis_of(data)->functions, cost_of(data, item).function);
}

static double function_value(gpointer data, gpointer item, guint column)
{
    LsFunctionCost cost = cost_of(data, item);
    return (double)(column == SELF ? cost.self : cost.total);
}

static char *function_text(gpointer data, gpointer item, guint column)
{
    const LsCostTree *costs = ((Data *)data)->costs;
    LsFunctionCost cost = cost_of(data, item);
    switch (column) {
    case TOTAL:
        return ls_cost_tree_format(costs, cost.total);
    case SHARE:
        return ls_format_share(cost.total, costs->whole);
    case SELF:
        return cost.self ? ls_cost_tree_format(costs, cost.self) : g_strdup("");
    default:
        return ls_format_function(costs->analysis->snapshot->symbols, cost.frame);
    }
}

static char *function_detail(gpointer data, gpointer item)
{
    return ls_format_place(analysis_of(data)->snapshot->symbols, cost_of(data, item).frame, FALSE);
}

static gboolean function_matches(gpointer data, gpointer item)
{
    const guint8 *matches = ((Data *)data)->costs->matches;
    return !matches || matches[((LsFunctionCost *)item)->function];
}

static GPtrArray *list_functions(gpointer pointer, gpointer parent)
{
    Data *data = pointer;
    if (!data->list)
        data->list = ls_call_tree_list_functions(data->costs->tree);
    return ls_items_of_array(data->list);
}

static const LsColumn cost_columns[] = {
    {N_("Total"), LS_COLUMN_COST, 10, N_("In this function and in all that it calls")},
    {N_("Share"), LS_COLUMN_FIGURE, 6, N_("The total, as a part of the whole")},
    {N_("Self"), LS_COLUMN_COST, 10, N_("In this function itself")},
    {N_("Function"), LS_COLUMN_NAME, 30},
};

const LsTableKind ls_functions_table = {
    .columns = cost_columns,
    .n_columns = G_N_ELEMENTS(cost_columns),
    .sort_column = SELF,
    .list = list_functions,
    .key = function_key,
    .text = function_text,
    .value = function_value,
    .free_data = free_data,
    .detail = function_detail,
    .matches = function_matches,
    .whole = whole,
};

/* Callers and callees */

static GPtrArray *list_callers(gpointer pointer, gpointer parent)
{
    Data *data = pointer;
    if (!data->list)
        data->list = ls_call_tree_list_callers(data->costs->tree, data->function);
    return ls_items_of_array(data->list);
}

static GPtrArray *list_callees(gpointer pointer, gpointer parent)
{
    Data *data = pointer;
    if (!data->list)
        data->list = ls_call_tree_list_callees(data->costs->tree, data->function);
    return ls_items_of_array(data->list);
}

static char *call_text(gpointer data, gpointer item, guint column)
{
    return function_text(data, item, column == TOTAL ? TOTAL : NAME);
}

// clang-format off
#define CALLS_TABLE(title, list_func)                                                                        \
    {                                                                                                        \
        .columns =                                                                                           \
            (const LsColumn[]){{N_("Total"), LS_COLUMN_COST, 10, N_("What passes through this call")},       \
                               {title, LS_COLUMN_NAME, 10}},                                                 \
        .n_columns = 2, .waits_for_choice = TRUE, .sort_column = TOTAL, .list = (list_func),                 \
        .key = function_key, .text = call_text, .value = function_value, .free_data = free_data,             \
        .detail = function_detail,                                                                           \
    }
// clang-format on

const LsTableKind ls_callers_table = CALLS_TABLE(N_("Called By"), list_callers);
const LsTableKind ls_callees_table = CALLS_TABLE(N_("Calls"), list_callees);

/* Trees */

static GPtrArray *list_rows(Data *data, LsCallRow *parent, LsCallRow *(*make_root)(LsCallTree *tree))
{
    if (!data->root)
        data->root = make_root(data->costs->tree);
    return g_ptr_array_copy((GPtrArray *)ls_call_row_children(parent ? parent : data->root), NULL, NULL);
}

static GPtrArray *list_top_down(gpointer data, gpointer parent)
{
    return list_rows(data, parent, ls_call_rows_top_down);
}

static GPtrArray *list_bottom_up(gpointer data, gpointer parent)
{
    return list_rows(data, parent, ls_call_rows_bottom_up);
}

static char *row_text(gpointer data, gpointer item, guint column)
{
    /* A bottom-up tree has no column for the cost of a function itself. */
    return function_text(data, item, ((LsCallRow *)item)->bottom_up && column == SELF ? NAME : column);
}

static gboolean row_has_children(gpointer data, gpointer item)
{
    return ((LsCallRow *)item)->has_children;
}

static const LsColumn bottom_up_columns[] = {
    {N_("Total"), LS_COLUMN_COST, 10, N_("In the function at the top, when it is called in this way")},
    {N_("Share"), LS_COLUMN_FIGURE, 6, N_("The total, as a part of the whole")},
    {N_("Function"), LS_COLUMN_NAME, 14, N_("A row opens into its callers")},
};

// clang-format off
#define TREE_TABLE(column_array, list_func, opens)                                                           \
    {                                                                                                        \
        .columns = (column_array), .n_columns = G_N_ELEMENTS(column_array), .sort_column = TOTAL,            \
        .list = (list_func), .key = function_key, .text = row_text, .value = function_value,                 \
        .detail = function_detail, .has_children = row_has_children, .whole = whole,                         \
        .opens_costliest = (opens), .free_data = free_data,                                                  \
    }
// clang-format on

const LsTableKind ls_top_down_table = TREE_TABLE(cost_columns, list_top_down, TRUE);
const LsTableKind ls_bottom_up_table = TREE_TABLE(bottom_up_columns, list_bottom_up, FALSE);

LsCostTree *ls_call_table_costs(const LsRow *row)
{
    return ((Data *)row->listing->source->data)->costs;
}

LsCallPath *ls_call_table_path(const LsRow *row)
{
    if (row->listing->source->kind->has_children)
        return ls_call_path_for_row(row->item);
    return ls_call_path_for_frame(((LsFunctionCost *)row->item)->frame);
}
