/* The lists of a call tree: functions, callers, callees and lines. Each sorts the steps under keys of its
 * own, and counts a stack once for a key, however often the stack passes through it. */
#include "analysis/call-tree-private.h"

#define NO_KEY G_MAXUINT32

typedef struct {
    guint64 self;
    guint64 total;
    guint32 costliest; /* a step, or LS_ROOT_STEP if none has this key */
    guint32 open;      /* how many steps with this key the walk is under */
} Sum;

typedef guint32 (*KeyFunc)(const LsCallTree *tree, guint32 step, gconstpointer data);

static void enter(const LsCallTree *tree, Sum *sum, guint32 step)
{
    if (sum->open++ == 0)
        sum->total += tree->steps[step].total;
    if (sum->costliest == LS_ROOT_STEP || tree->steps[step].total > tree->steps[sum->costliest].total)
        sum->costliest = step;
}

static Sum *sum_by_key(const LsCallTree *tree, guint32 n_keys, KeyFunc key_of, gconstpointer data)
{
    const LsCallStep *steps = tree->steps;
    Sum *sums = g_new0(Sum, (gsize)n_keys + 1);
    for (guint32 step = steps[LS_ROOT_STEP].first_child; step != LS_ROOT_STEP;) {
        guint32 key = key_of(tree, step, data);
        if (key != NO_KEY)
            enter(tree, &sums[key], step);
        guint32 next = steps[step].first_child;
        for (; next == LS_ROOT_STEP && step != LS_ROOT_STEP; step = steps[step].parent) {
            key = key_of(tree, step, data);
            if (key != NO_KEY)
                sums[key].open--;
            next = steps[step].next_sibling;
        }
        step = next;
    }
    for (guint i = 0; i < tree->ends->len; i++) {
        const LsCallEnd *end = &g_array_index(tree->ends, LsCallEnd, i);
        guint32 key = end->step == LS_ROOT_STEP ? NO_KEY : key_of(tree, end->step, data);
        if (key != NO_KEY)
            sums[key].self += end->cost;
    }
    return sums;
}

static int compare_functions(gconstpointer one, gconstpointer other, gpointer functions)
{
    const LsFunctionCost *a = one, *b = other;
    if (a->total != b->total)
        return a->total > b->total ? -1 : 1;
    if (a->self != b->self)
        return a->self > b->self ? -1 : 1;
    return strcmp(ls_functions_get(functions, a->function)->name,
                  ls_functions_get(functions, b->function)->name);
}

/* With `of_callers`, a key names the function of a step's parent. */
static GArray *list_by_function(const LsCallTree *tree, KeyFunc key_of, guint32 function, gboolean of_callers)
{
    guint n_functions = tree->functions->list->len;
    g_autofree Sum *sums = sum_by_key(tree, n_functions, key_of, &function);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(LsFunctionCost));
    for (guint32 i = 0; i < n_functions; i++) {
        if (sums[i].costliest == LS_ROOT_STEP)
            continue;
        guint32 step = of_callers ? tree->steps[sums[i].costliest].parent : sums[i].costliest;
        LsFunctionCost cost = {i, ls_symbols_frame(tree->functions->symbols, tree->steps[step].frame),
                               sums[i].self, sums[i].total};
        g_array_append_val(list, cost);
    }
    g_array_sort_with_data(list, compare_functions, tree->functions);
    return list;
}

static guint32 own_function(const LsCallTree *tree, guint32 step, gconstpointer unused)
{
    return ls_call_step_function(tree, step);
}

static guint32 caller_of(const LsCallTree *tree, guint32 step, gconstpointer function)
{
    G_STATIC_ASSERT(NO_KEY == LS_NO_FUNCTION);
    if (ls_call_step_function(tree, step) != *(const guint32 *)function)
        return NO_KEY;
    return ls_call_step_function(tree, tree->steps[step].parent);
}

static guint32 callee_of(const LsCallTree *tree, guint32 step, gconstpointer function)
{
    if (ls_call_step_function(tree, tree->steps[step].parent) != *(const guint32 *)function)
        return NO_KEY;
    return ls_call_step_function(tree, step);
}

GArray *ls_call_tree_list_functions(const LsCallTree *tree)
{
    return list_by_function(tree, own_function, LS_NO_FUNCTION, FALSE);
}

GArray *ls_call_tree_list_callers(const LsCallTree *tree, guint32 function)
{
    return list_by_function(tree, caller_of, function, TRUE);
}

GArray *ls_call_tree_list_callees(const LsCallTree *tree, guint32 function)
{
    return list_by_function(tree, callee_of, function, FALSE);
}

static guint32 line_key(const LsCallTree *tree, guint32 step, gconstpointer keys_by_frame)
{
    return ((const guint32 *)keys_by_frame)[tree->steps[step].frame];
}

/* Gives each line of the file a key, and returns the key of each frame. */
static guint32 *number_lines(const LsSymbols *symbols, const char *file, guint32 *n_keys)
{
    g_autoptr(GHashTable) first_frames = g_hash_table_new(g_int_hash, g_int_equal);
    guint32 *keys = g_new0(guint32, symbols->frames->len + 1);
    for (guint i = 0; i < symbols->frames->len; i++) {
        const LsFrame *frame = ls_symbols_frame(symbols, i);
        keys[i] = NO_KEY;
        if (!frame->line || g_strcmp0(frame->file, file) != 0)
            continue;
        const guint32 *known = g_hash_table_lookup(first_frames, &frame->line);
        keys[i] = known ? *known : (*n_keys)++;
        if (!known)
            g_hash_table_insert(first_frames, (gpointer)&frame->line, &keys[i]);
    }
    return keys;
}

static int compare_lines(gconstpointer one, gconstpointer other)
{
    const LsLineCost *a = one, *b = other;
    return (a->line > b->line) - (a->line < b->line);
}

GArray *ls_call_tree_list_lines(const LsCallTree *tree, const char *file)
{
    const LsSymbols *symbols = tree->functions->symbols;
    guint32 n_keys = 0;
    g_autofree guint32 *keys = number_lines(symbols, file, &n_keys);
    g_autofree Sum *sums = sum_by_key(tree, n_keys, line_key, keys);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(LsLineCost));
    for (guint32 i = 0; i < n_keys; i++) {
        if (sums[i].costliest == LS_ROOT_STEP)
            continue;
        const LsFrame *frame = ls_symbols_frame(symbols, tree->steps[sums[i].costliest].frame);
        LsLineCost cost = {frame->line, sums[i].self, sums[i].total};
        g_array_append_val(list, cost);
    }
    g_array_sort(list, compare_lines);
    return list;
}
