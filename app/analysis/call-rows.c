#include "analysis/call-rows.h"

#include "analysis/call-tree-private.h"

enum { RECENT_CHILDREN = 8, PREFETCH_DISTANCE = 32 };

/* A top-down row stands for steps. A bottom-up row stands for ends, each with the `step` that comes next on
 * its way outwards. */
typedef struct {
    guint32 step;
    guint32 end;
} Member;

/* The children of one row while they are gathered. */
typedef struct LsCallChildren {
    LsCallRow *parent;
    GHashTable *by_function;
    LsCallRow *recent[RECENT_CHILDREN]; /* by function */
    GArray *costliest; /* guint64 for each child: the cost of the member that its frame came from */
} Children;

static guint64 member_cost(const LsCallRow *row, Member member)
{
    if (row->bottom_up)
        return g_array_index(row->tree->ends, LsCallEnd, member.end).cost;
    return row->tree->steps[member.step].total;
}

/* Returns the member as the row would keep it. */
static Member count_member(LsCallRow *row, Member member)
{
    const LsCallStep *steps = row->tree->steps;
    guint64 cost = member_cost(row, member);
    row->total += cost;
    if (row->bottom_up) {
        member.step = row->parent ? steps[member.step].parent : member.step;
        row->has_children |= member.step != LS_ROOT_STEP;
        row->self += member.step == LS_ROOT_STEP ? cost : 0;
        return member;
    }
    row->self += cost;
    for (guint32 child = steps[member.step].first_child; child; child = steps[child].next_sibling) {
        row->has_children = TRUE;
        row->self -= steps[child].total;
    }
    return member;
}

static void add_member(LsCallRow *row, Member member)
{
    member = count_member(row, member);
    g_array_append_val(row->members, member);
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

/* The child that the member belongs to. */
static LsCallRow *find_child(Children *children, Member member)
{
    LsCallRow *parent = children->parent;
    const LsCallTree *tree = parent->tree;
    guint32 function = ls_call_step_function(tree, member.step);
    LsCallRow **recent = &children->recent[function % RECENT_CHILDREN];
    LsCallRow *child = *recent && (*recent)->function == function
                           ? *recent
                           : g_hash_table_lookup(children->by_function, &function);
    if (!child) {
        child = new_row(parent->tree, parent->bottom_up, function);
        child->parent = parent;
        child->index = parent->children->len;
        g_ptr_array_add(parent->children, child);
        g_array_set_size(children->costliest, parent->children->len);
        g_hash_table_insert(children->by_function, &child->function, child);
    }
    *recent = child;

    guint64 *costliest = &g_array_index(children->costliest, guint64, child->index);
    if (!child->frame || member_cost(child, member) > *costliest) {
        *costliest = member_cost(child, member);
        child->frame = ls_symbols_frame(tree->functions->symbols, tree->steps[member.step].frame);
    }
    return child;
}

static void add_member_to_children(Children *children, Member member)
{
    const LsCallRow *row = children->parent;
    const LsCallStep *steps = row->tree->steps;
    if (!row->bottom_up) {
        for (guint32 child = steps[member.step].first_child; child; child = steps[child].next_sibling)
            add_member(find_child(children, (Member){.step = child}), (Member){.step = child});
        return;
    }
    if (member.step != LS_ROOT_STEP)
        add_member(find_child(children, member), member);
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

static void begin_children(LsCallRow *row)
{
    row->children = g_ptr_array_new();
    row->gathering = g_new(Children, 1);
    *row->gathering = (Children){row, g_hash_table_new(g_int_hash, g_int_equal),
                                 .costliest = g_array_new(FALSE, TRUE, sizeof(guint64))};
}

static void end_children(LsCallRow *row)
{
    g_hash_table_unref(row->gathering->by_function);
    g_array_unref(row->gathering->costliest);
    g_clear_pointer(&row->gathering, g_free);
    g_ptr_array_sort(row->children, compare_rows);
    for (guint i = 0; i < row->children->len; i++)
        ((LsCallRow *)g_ptr_array_index(row->children, i))->index = i;
}

const GPtrArray *ls_call_row_children(LsCallRow *row)
{
    if (row->children)
        return row->children;
    begin_children(row);
    for (guint i = 0; i < row->members->len; i++)
        add_member_to_children(row->gathering, g_array_index(row->members, Member, i));
    end_children(row);
    return row->children;
}

typedef struct {
    LsCallRow *row;
    Member member;
} Climber;

/* Moves each to a child of its row, and drops those whose row is not being opened. Returns how many are left.
 */
static guint climb(const LsCallTree *tree, Climber *climbers, guint count)
{
    guint n_left = 0;
    for (guint i = 0; i < count; i++) {
        __builtin_prefetch(&tree->steps[climbers[MIN(i + PREFETCH_DISTANCE, count - 1)].member.step]);
        Climber climber = climbers[i];
        if (!climber.row->gathering || climber.member.step == LS_ROOT_STEP)
            continue;
        LsCallRow *child = find_child(climber.row->gathering, climber.member);
        climbers[n_left++] = (Climber){child, count_member(child, climber.member)};
    }
    return n_left;
}

/* Takes the rows of one level, and returns the large ones of the next, ready to gather their children. */
static GPtrArray *begin_next_level(GPtrArray *level, guint64 least)
{
    GPtrArray *next = g_ptr_array_new();
    for (guint i = 0; i < level->len; i++) {
        LsCallRow *row = level->pdata[i];
        end_children(row);
        for (guint j = 0; j < row->children->len; j++) {
            LsCallRow *child = row->children->pdata[j];
            if (child->total >= least) {
                begin_children(child);
                g_ptr_array_add(next, child);
            }
        }
    }
    g_ptr_array_unref(level);
    return next;
}

/* The members of one deep row lie far apart in the tree, but a whole level reads it in order. */
LsCallRow *ls_call_rows_large_bottom_up(LsCallTree *tree, guint64 least, guint most_depth)
{
    LsCallRow *root = new_row(ls_call_tree_ref(tree), TRUE, LS_NO_FUNCTION);
    guint count = tree->ends->len;
    g_autofree Climber *climbers = g_new(Climber, count);
    for (guint i = 0; i < count; i++)
        climbers[i] =
            (Climber){root, count_member(root, (Member){g_array_index(tree->ends, LsCallEnd, i).step, i})};
    begin_children(root);
    GPtrArray *level = g_ptr_array_new();
    g_ptr_array_add(level, root);
    for (guint depth = 0; level->len; depth++) {
        count = depth <= most_depth ? climb(tree, climbers, count) : 0;
        level = begin_next_level(level, least);
    }
    g_ptr_array_unref(level);
    return root;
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
