#include "analysis/functions.h"

#include "base/shared.h"
#include "base/text-safe.h"

static guint hash_function(gconstpointer key)
{
    return g_str_hash(((const LsFunction *)key)->name);
}

static gboolean same_function(gconstpointer one, gconstpointer other)
{
    const LsFunction *a = one, *b = other;
    return a->module == b->module && a->rank == b->rank && g_str_equal(a->name, b->name) &&
           g_strcmp0(a->file, b->file) == 0;
}

static LsFunction describe(LsFunctions *functions, const LsFrame *frame)
{
    LsFunction function = {frame->function, frame->file, ls_frame_module(functions->symbols, frame),
                           ls_blame_role(functions->blame, frame), ls_blame_rank(functions->blame, frame)};
    if (!function.name) {
        g_autofree char *label = ls_frame_label(functions->symbols, frame);
        function.name = g_string_chunk_insert(functions->labels, label);
    }
    return function;
}

LsFunctions *ls_functions_new(LsSymbols *symbols, const char *const *skip)
{
    guint n_frames = symbols->frames->len;
    LsFunctions *functions = g_atomic_rc_box_new0(LsFunctions);
    functions->symbols = ls_symbols_ref(symbols);
    functions->blame = ls_blame_new(symbols, skip);
    functions->best_rank = LS_RANK_GLIB;
    functions->of_frame = g_new(guint32, n_frames);
    functions->labels = g_string_chunk_new(4096);
    /* Sized so that it never moves: the table's keys point into it. */
    functions->list = g_array_sized_new(FALSE, FALSE, sizeof(LsFunction), n_frames);

    g_autoptr(GHashTable) known = g_hash_table_new(hash_function, same_function);
    for (guint i = 0; i < n_frames; i++) {
        LsFunction function = describe(functions, ls_symbols_frame(symbols, i));
        const LsFunction *found = g_hash_table_lookup(known, &function);
        if (!found) {
            g_array_append_val(functions->list, function);
            functions->has_own |= function.role == LS_FRAME_OWN;
            functions->best_rank = MAX(functions->best_rank, function.rank);
            found = ls_functions_get(functions, functions->list->len - 1);
            g_hash_table_add(known, (gpointer)found);
        }
        functions->of_frame[i] = (guint32)(found - ls_functions_get(functions, 0));
    }
    return functions;
}

static void clear_functions(gpointer data)
{
    LsFunctions *functions = data;
    g_array_unref(functions->list);
    g_free(functions->of_frame);
    g_string_chunk_free(functions->labels);
    ls_blame_free(functions->blame);
    ls_symbols_unref(functions->symbols);
}

LS_DEFINE_REF_AND_UNREF(LsFunctions, ls_functions, clear_functions)

/* A place in a stack. */
typedef struct {
    LsStackId node;
    guint32 frame;
} Cursor;

static Cursor enter_node(const LsFunctions *functions, const GArray *stacks, LsStackId node)
{
    guint32 location = g_array_index(stacks, LsStackNode, node).location;
    return (Cursor){node, ls_symbols_location(functions->symbols, location)->first_frame};
}

/* FALSE at the outermost frame, where the cursor stays. */
static gboolean step_out(const LsFunctions *functions, const GArray *stacks, Cursor *cursor)
{
    const LsStackNode *node = &g_array_index(stacks, LsStackNode, cursor->node);
    const LsLocation *location = ls_symbols_location(functions->symbols, node->location);
    if (cursor->frame + 1 < location->first_frame + location->n_frames)
        cursor->frame++;
    else if (node->parent >= LS_FIRST_STACK)
        *cursor = enter_node(functions, stacks, node->parent);
    else
        return FALSE;
    return TRUE;
}

static LsFrameRank rank_at(const LsFunctions *functions, Cursor cursor)
{
    return ls_functions_get(functions, functions->of_frame[cursor.frame])->rank;
}

/* Stacks are deep and many, so the walk ends as soon as the rest cannot matter. */
static Cursor find_trimmed(const LsFunctions *functions, const GArray *stacks, LsTrim trim, Cursor innermost)
{
    LsSiteSearch search = {trim == LS_TRIM_TO_SITE ? functions->best_rank : LS_RANK_GLIB};
    Cursor cursor = innermost;
    while (ls_site_search_add(&search, rank_at(functions, cursor)) && step_out(functions, stacks, &cursor))
        continue;
    guint site = ls_site_search_result(&search);
    if (site == search.n_frames - 1)
        return cursor;
    for (; site > 0; site--)
        step_out(functions, stacks, &innermost);
    return innermost;
}

const LsFrame *ls_functions_trim(const LsFunctions *functions, const GArray *stacks, LsTrim trim,
                                 LsStackId *stack)
{
    Cursor cursor = enter_node(functions, stacks, *stack);
    if (trim != LS_TRIM_NOTHING)
        cursor = find_trimmed(functions, stacks, trim, cursor);
    *stack = cursor.node;
    return ls_symbols_frame(functions->symbols, cursor.frame);
}

const LsFrame *ls_functions_site(const LsFunctions *functions, const GArray *stacks, LsStackId stack)
{
    return ls_functions_trim(functions, stacks, LS_TRIM_TO_SITE, &stack);
}

static gboolean function_matches(const LsFunction *function, LsFilterField field, const char *needle)
{
    gboolean anywhere = field == LS_FILTER_ANYWHERE;
    return ((anywhere || field == LS_FILTER_FUNCTION) && ls_text_contains(function->name, needle)) ||
           ((anywhere || field == LS_FILTER_FILE) && ls_text_contains(function->file, needle)) ||
           ((anywhere || field == LS_FILTER_MODULE) && function->module &&
            ls_text_contains(function->module->path, needle));
}

guint8 *ls_functions_match(const LsFunctions *functions, const char *filter, LsFilterField field)
{
    guint8 *matches = g_new0(guint8, functions->list->len + 1);
    for (guint i = 0; i < functions->list->len; i++)
        matches[i] = function_matches(ls_functions_get(functions, i), field, filter);
    return matches;
}

gboolean ls_functions_match_any(const LsFunctions *functions, const guint8 *matches, const GPtrArray *frames)
{
    for (guint i = 0; i < frames->len; i++)
        if (matches[ls_functions_of(functions, frames->pdata[i])])
            return TRUE;
    return FALSE;
}
