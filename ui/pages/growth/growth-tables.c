#include "pages/growth/growth-tables.h"

#include "pages/site-list.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { GAIN, COUNT, RATE, HISTORY, OWNER };

static const LsColumn growth_columns[] = {
    [GAIN] = {N_("Gain"), LS_COLUMN_COST, 10, N_("With all that stays behind with it")},
    [COUNT] = {N_("Count"), LS_COLUMN_FIGURE, 6},
    [RATE] = {N_("Rate"), LS_COLUMN_FIGURE, 11},
    [HISTORY] = {N_("Trend"), LS_COLUMN_HISTORY, 6, N_("Its live bytes at each check")},
    [OWNER] = {N_("What Stays"), LS_COLUMN_NAME, 16},
};

/* An item is a finding or, below one, an LsGrowthPart. Returns NULL for a part. */
static const LsGrowth *as_finding(gpointer list, gpointer item)
{
    const GArray *findings = ((LsSiteList *)list)->analysis->process->growth;
    return (guintptr)item - (guintptr)findings->data < findings->len * sizeof(LsGrowth) ? item : NULL;
}

static const char *type_of(gpointer list, gpointer item)
{
    return as_finding(list, item) ? ((LsGrowth *)item)->type.name : ((LsGrowthPart *)item)->type;
}

static GArray *get_growth(const LsFunctions *functions, const LsProcess *process)
{
    return g_array_ref(process->growth);
}

static GPtrArray *list_growth(gpointer list, gpointer parent)
{
    return parent ? ls_items_of_array(((LsGrowth *)parent)->parts) : ls_site_list_items(list, get_growth);
}

static gboolean has_parts(gpointer list, gpointer item)
{
    return as_finding(list, item) && ((LsGrowth *)item)->parts->len;
}

static double growth_value(gpointer list, gpointer item, guint column)
{
    const LsGrowth *growth = as_finding(list, item);
    LsAmount gain = growth ? growth->gain : ((LsGrowthPart *)item)->gain;
    if (column == COUNT)
        return (double)(growth && growth->owners ? growth->owners : gain.blocks);
    if (column == GAIN)
        return (double)gain.bytes;
    return growth && growth->pace != LS_PACE_ONCE ? growth->bytes_per_second : 0;
}

/* A slow leak in a server is a few bytes a second, and a lot in an hour. */
static char *format_rate(const LsGrowth *growth)
{
    if (growth->pace == LS_PACE_ONCE)
        /* Translators: in place of a rate such as "3 kB/s", for memory that grew one time. */
        return g_strdup(_("once"));
    gboolean slow = growth->bytes_per_second < 100;
    g_autofree char *size = ls_format_size((guint64)(MAX(growth->bytes_per_second, 0) * (slow ? 3600 : 1)));
    return g_strdup_printf(slow ? _("%s/h") : _("%s/s"), size);
}

static char *growth_text(gpointer list, gpointer item, guint column)
{
    if (column == GAIN || column == COUNT)
        return ls_format_change(column == GAIN ? ls_format_size : ls_format_count,
                                growth_value(list, item, column));
    if (column == OWNER)
        return type_of(list, item) ? ls_format_type(type_of(list, item)) : ls_site_list_name(list, item);
    return column == RATE && as_finding(list, item) ? format_rate(item) : g_strdup("");
}

static char *growth_detail(gpointer list, gpointer item)
{
    const LsAnalysis *analysis = ((LsSiteList *)list)->analysis;
    const LsGrowth *growth = as_finding(list, item);
    g_autofree char *root = growth ? ls_format_growth_holder(growth) : NULL;
    if (!root && !type_of(list, item))
        return ls_site_list_detail(list, item);
    const LsFrame *site = ls_analysis_site(analysis, *(LsStackId *)item);
    g_autofree char *place = type_of(list, item) ? ls_format_frame(analysis->snapshot->symbols, site)
                                                 : ls_format_place(analysis->snapshot->symbols, site, FALSE);
    if (growth && growth->is_hidden_window)
        return g_strdup_printf(_("hidden but never destroyed, from %s"), place);
    return root ? g_strdup_printf(_("%s, held by %s"), place, root) : g_steal_pointer(&place);
}

static gboolean growth_matches(gpointer list, gpointer item)
{
    return ls_text_contains(type_of(list, item), ((LsSiteList *)list)->filter) ||
           ls_site_list_matches(list, item);
}

static const GArray *growth_history(gpointer list, gpointer item)
{
    return as_finding(list, item) ? ((LsGrowth *)item)->history : NULL;
}

/* The findings come in their rank. */
const LsTableKind ls_growth_table = {
    .columns = growth_columns,
    .n_columns = G_N_ELEMENTS(growth_columns),
    .sort_column = LS_UNSORTED,
    .list = list_growth,
    .key = ls_site_list_key,
    .text = growth_text,
    .value = growth_value,
    .free_data = ls_site_list_free,
    .detail = growth_detail,
    .has_children = has_parts,
    .matches = growth_matches,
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
