#include "analysis/call-rows.h"

#include "analysis/call-tree-private.h"

/* A top-down row stands for steps. A bottom-up row stands for ends, each followed outwards as far as `step`.
 */
typedef struct {
    guint32 step;
    guint32 end;
} Member;

/* The children of one row while they are gathered. */
typedef struct {
    LsCallRow *parent;
    GHashTable *by_function;
    GArray *costliest; /* guint64 for each child: the cost of the member that its frame came from */
} Children;

static guint64 member_cost(const LsCallRow *row, Member member)
{
    if (row->bottom_up)
        return g_array_index(row->tree->ends, LsCallEnd, member.end).cost;
    return row->tree->steps[member.step].total;
}

static void add_member(LsCallRow *row, Member member)
{
    const LsCallStep *steps = row->tree->steps;
    guint64 cost = member_cost(row, member);
    g_array_append_val(row->members, member);
    row->total += cost;
    if (row->bottom_up) {
        guint32 next = row->parent ? steps[member.step].parent : member.step;
        row->has_children |= next != LS_ROOT_STEP;
        row->self += next == LS_ROOT_STEP ? cost : 0;
        return;
    }
    row->self += cost;
    for (guint32 child = steps[member.step].first_child; child; child = steps[child].next_sibling) {
        row->has_children = TRUE;
        row->self -= steps[child].total;
    }
}

static LsCallRow *new_row(LsCallTree *tree, gboolean bottom_up, guint32 function)
{
    LsCallRow *row = g_new0(LsCallRow, 1);
    row->tree = tree;
    row->bottom_up = bottom_up;
    row->function = function;
    row->members = g_array_new(FALSE, FALSE, sizeof(Member));
    return row;
}

LsCallRow *ls_call_rows_top_down(LsCallTree *tree)
{
    LsCallRow *root = new_row(ls_call_tree_ref(tree), FALSE, LS_NO_FUNCTION);
    add_member(root, (Member){.step = LS_ROOT_STEP});
    return root;
}

LsCallRow *ls_call_rows_bottom_up(LsCallTree *tree)
{
    LsCallRow *root = new_row(ls_call_tree_ref(tree), TRUE, LS_NO_FUNCTION);
    for (guint i = 0; i < tree->ends->len; i++)
        add_member(root, (Member){g_array_index(tree->ends, LsCallEnd, i).step, i});
    return root;
}

/* Without recursion, since rows can be many thousands deep. */
void ls_call_row_free(LsCallRow *root)
{
    ls_call_tree_unref(root->tree);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, root);
    while (pending->len) {
        LsCallRow *row = g_ptr_array_steal_index_fast(pending, pending->len - 1);
        if (row->children)
            g_ptr_array_extend_and_steal(pending, row->children);
        g_array_unref(row->members);
        g_free(row);
    }
}

static void add_to_child(Children *children, Member member)
{
    LsCallRow *parent = children->parent;
    const LsCallTree *tree = parent->tree;
    guint32 function = ls_call_step_function(tree, member.step);
    LsCallRow *child = g_hash_table_lookup(children->by_function, &function);
    if (!child) {
        child = new_row(parent->tree, parent->bottom_up, function);
        child->parent = parent;
        child->index = parent->children->len;
        g_ptr_array_add(parent->children, child);
        g_array_set_size(children->costliest, parent->children->len);
        g_hash_table_insert(children->by_function, &child->function, child);
    }
    add_member(child, member);

    guint64 *costliest = &g_array_index(children->costliest, guint64, child->index);
    if (!child->frame || member_cost(child, member) > *costliest) {
        *costliest = member_cost(child, member);
        child->frame = ls_symbols_frame(tree->functions->symbols, tree->steps[member.step].frame);
    }
}

static void add_member_to_children(Children *children, Member member)
{
    const LsCallRow *row = children->parent;
    const LsCallStep *steps = row->tree->steps;
    if (!row->bottom_up) {
        for (guint32 child = steps[member.step].first_child; child; child = steps[child].next_sibling)
            add_to_child(children, (Member){.step = child});
        return;
    }
    if (row->parent)
        member.step = steps[member.step].parent;
    if (member.step != LS_ROOT_STEP)
        add_to_child(children, member);
}

static int compare_rows(gconstpointer one, gconstpointer other)
{
    const LsCallRow *a = *(LsCallRow *const *)one, *b = *(LsCallRow *const *)other;
    if (a->total != b->total)
        return a->total > b->total ? -1 : 1;
    const LsFunctions *functions = a->tree->functions;
    return strcmp(ls_functions_get(functions, a->function)->name,
                  ls_functions_get(functions, b->function)->name);
}

const GPtrArray *ls_call_row_children(LsCallRow *row)
{
    if (row->children)
        return row->children;
    g_autoptr(GHashTable) by_function = g_hash_table_new(g_int_hash, g_int_equal);
    g_autoptr(GArray) costliest = g_array_new(FALSE, TRUE, sizeof(guint64));
    Children children = {row, by_function, costliest};
    row->children = g_ptr_array_new();
    for (guint i = 0; i < row->members->len; i++)
        add_member_to_children(&children, g_array_index(row->members, Member, i));

    g_ptr_array_sort(row->children, compare_rows);
    for (guint i = 0; i < row->children->len; i++)
        ((LsCallRow *)g_ptr_array_index(row->children, i))->index = i;
    return row->children;
}

GArray *ls_call_row_tags(const LsCallRow *row)
{
    g_assert(row->bottom_up);
    GArray *tags = g_array_sized_new(FALSE, FALSE, sizeof(guint32), row->members->len);
    for (guint i = 0; i < row->members->len; i++) {
        guint32 end = g_array_index(row->members, Member, i).end;
        g_array_append_val(tags, g_array_index(row->tree->ends, LsCallEnd, end).tag);
    }
    return tags;
}
