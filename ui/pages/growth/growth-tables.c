#include "pages/growth/growth-tables.h"

#include "pages/site-list.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { GAIN, BLOCKS, RATE, HISTORY, SITE };

static const LsColumn growth_columns[] = {
    [GAIN] = {N_("Gain"), LS_COLUMN_COST, 10},
    [BLOCKS] = {N_("Blocks"), LS_COLUMN_FIGURE, 8},
    [RATE] = {N_("Rate"), LS_COLUMN_FIGURE, 11},
    [HISTORY] = {N_("Trend"), LS_COLUMN_HISTORY, 6, N_("Its live bytes at each check")},
    [SITE] = {N_("Site"), LS_COLUMN_NAME, 16},
};

static GArray *get_growth(const LsFunctions *functions, const LsProcess *process)
{
    return g_array_ref(process->growth);
}

static GPtrArray *list_growth(gpointer list, gpointer parent)
{
    return ls_site_list_items(list, get_growth);
}

static double growth_value(gpointer list, gpointer item, guint column)
{
    const LsGrowth *growth = item;
    if (column == GAIN || column == BLOCKS)
        return (double)(column == GAIN ? growth->gain.bytes : growth->gain.blocks);
    return growth->bytes_per_second;
}

/* A slow leak in a server is a few bytes a second, and a lot in an hour. */
static char *format_rate(double bytes_per_second)
{
    gboolean slow = bytes_per_second < 100;
    g_autofree char *size = ls_format_size((guint64)(MAX(bytes_per_second, 0) * (slow ? 3600 : 1)));
    return g_strdup_printf(slow ? _("%s/h") : _("%s/s"), size);
}

static char *growth_text(gpointer list, gpointer item, guint column)
{
    const LsGrowth *growth = item;
    switch (column) {
    case GAIN:
        return ls_format_change(ls_format_size, (double)growth->gain.bytes);
    case BLOCKS:
        return ls_format_change(ls_format_count, (double)growth->gain.blocks);
    case RATE:
        return format_rate(growth->bytes_per_second);
    case SITE:
        return ls_site_list_name(list, item);
    default:
        return g_strdup("");
    }
}

static char *growth_detail(gpointer list, gpointer item)
{
    const GArray *held_by = ((LsGrowth *)item)->held_by;
    const LsHolder *root = held_by->len ? &g_array_index(held_by, LsHolder, 0) : NULL;
    if (!root || !root->name)
        return ls_site_list_detail(list, item);
    g_autofree char *name = ls_text_safe(root->name);
    const LsAnalysis *analysis = ((LsSiteList *)list)->analysis;
    g_autofree char *place = ls_format_place(analysis->snapshot->symbols,
                                             ls_analysis_site(analysis, ((LsGrowth *)item)->stack), FALSE);
    return g_strdup_printf(_("%s, held by %s"), place, name);
}

static const GArray *growth_history(gpointer list, gpointer item)
{
    return ((LsGrowth *)item)->history;
}

const LsTableKind ls_growth_table = {
    .columns = growth_columns,
    .n_columns = G_N_ELEMENTS(growth_columns),
    .sort_column = GAIN,
    .list = list_growth,
    .key = ls_site_list_key,
    .text = growth_text,
    .value = growth_value,
    .free_data = ls_site_list_free,
    .detail = growth_detail,
    .matches = ls_site_list_matches,
    .history = growth_history,
};

enum { RETAINED, OWN, HOLDER };

static const LsColumn retained_columns[] = {
    [RETAINED] = {N_("Retained"), LS_COLUMN_COST, 10, N_("What would be freed if this let go")},
    [OWN] = {N_("Own"), LS_COLUMN_FIGURE, 9, N_("The size of these blocks themselves")},
    [HOLDER] = {N_("Holder"), LS_COLUMN_NAME, 20},
};

typedef struct {
    LsAnalysis *analysis;
    const GArray *nodes;  /* LsRetained */
    guint32 *first_child; /* of each node, or 0 */
} Tree;

gpointer ls_retained_table_data(LsAnalysis *analysis, const LsCheck *check)
{
    Tree *tree = g_new(Tree, 1);
    *tree = (Tree){ls_analysis_ref(analysis), check->retained, g_new0(guint32, check->retained->len)};
    for (guint i = tree->nodes->len; i-- > 0;) {
        guint32 parent = g_array_index(tree->nodes, LsRetained, i).parent;
        if (parent != LS_NO_PARENT)
            tree->first_child[parent] = i;
    }
    return tree;
}

static void free_tree(gpointer data)
{
    Tree *tree = data;
    ls_analysis_unref(tree->analysis);
    g_free(tree->first_child);
    g_free(tree);
}

static guint32 index_of(const Tree *tree, const LsRetained *node)
{
    return node ? (guint32)(node - &g_array_index(tree->nodes, LsRetained, 0)) : LS_NO_PARENT;
}

static GPtrArray *list_retained(gpointer data, gpointer parent)
{
    const Tree *tree = data;
    GPtrArray *items = g_ptr_array_new();
    for (guint i = 0; i < tree->nodes->len; i++)
        if (g_array_index(tree->nodes, LsRetained, i).parent == index_of(tree, parent))
            g_ptr_array_add(items, &g_array_index(tree->nodes, LsRetained, i));
    return items;
}

static guint64 retained_key(gpointer tree, gpointer item)
{
    const LsHolder *holder = &((LsRetained *)item)->holder;
    return ls_key_add_text(holder->kind, holder->name) + holder->stack;
}

static double retained_value(gpointer tree, gpointer item, guint column)
{
    const LsRetained *node = item;
    return (double)(column == OWN ? node->own.bytes : node->retained.bytes);
}

static char *retained_text(gpointer tree, gpointer item, guint column)
{
    const LsAnalysis *analysis = ((Tree *)tree)->analysis;
    const LsRetained *node = item;
    gboolean block = node->holder.kind == LS_HOLDER_BLOCK;
    if (column == HOLDER)
        return ls_format_holder(analysis->snapshot->symbols, &node->holder,
                                block ? ls_analysis_site(analysis, node->holder.stack) : NULL);
    if (column == OWN && !block)
        return g_strdup("");
    return ls_format_size(column == OWN ? node->own.bytes : node->retained.bytes);
}

static gboolean retained_has_children(gpointer tree, gpointer item)
{
    return ((Tree *)tree)->first_child[index_of(tree, item)] != 0;
}

const LsTableKind ls_retained_table = {
    .columns = retained_columns,
    .n_columns = G_N_ELEMENTS(retained_columns),
    .sort_column = RETAINED,
    .list = list_retained,
    .key = retained_key,
    .text = retained_text,
    .value = retained_value,
    .free_data = free_tree,
    .has_children = retained_has_children,
};

void ls_retained_table_fill_details(const LsRow *row, LsDetails *details)
{
    const Tree *tree = row ? row->listing->source->data : NULL;
    const LsRetained *node = row ? row->item : NULL;
    if (node && node->holder.kind != LS_HOLDER_BLOCK && tree->first_child[index_of(tree, node)])
        node = &g_array_index(tree->nodes, LsRetained, tree->first_child[index_of(tree, node)]);
    if (node && node->holder.kind == LS_HOLDER_BLOCK)
        ls_details_show_stack(details, tree->analysis, node->holder.stack, 0);
    else
        ls_details_clear(details);
}
