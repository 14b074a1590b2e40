#include "model/functions.h"

static guint hash_function(gconstpointer key)
{
    return g_str_hash(((const LsFunction *)key)->name);
}

static gboolean same_function(gconstpointer one, gconstpointer other)
{
    const LsFunction *a = one, *b = other;
    return a->module == b->module && a->role == b->role && g_str_equal(a->name, b->name) &&
           g_strcmp0(a->file, b->file) == 0;
}

static LsFunction describe(LsFunctions *functions, const LsFrame *frame)
{
    LsFunction function = {frame->function, frame->file, ls_frame_module(functions->symbols, frame),
                           ls_blame_role(functions->blame, frame)};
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
            found = ls_functions_get(functions, functions->list->len - 1);
            g_hash_table_add(known, (gpointer)found);
        }
        functions->of_frame[i] = (guint32)(found - ls_functions_get(functions, 0));
    }
    return functions;
}

LsFunctions *ls_functions_ref(LsFunctions *functions)
{
    return g_atomic_rc_box_acquire(functions);
}

static void clear_functions(gpointer data)
{
    LsFunctions *functions = data;
    g_array_unref(functions->list);
    g_free(functions->of_frame);
    g_string_chunk_free(functions->labels);
    ls_blame_unref(functions->blame);
    ls_symbols_unref(functions->symbols);
}

void ls_functions_unref(LsFunctions *functions)
{
    g_atomic_rc_box_release_full(functions, clear_functions);
}

/* The innermost frame that has at least that role, or NULL. */
static const LsFrame *find_role(const LsFunctions *functions, const GArray *stacks, LsFrameRole least,
                                LsStackId *stack)
{
    for (LsStackId id = *stack; id >= LS_FIRST_STACK; id = g_array_index(stacks, LsStackNode, id).parent) {
        const LsLocation *location =
            ls_symbols_location(functions->symbols, g_array_index(stacks, LsStackNode, id).location);
        for (guint32 i = location->first_frame; i < location->first_frame + location->n_frames; i++) {
            if (ls_functions_get(functions, functions->of_frame[i])->role >= least) {
                *stack = id;
                return ls_symbols_frame(functions->symbols, i);
            }
        }
    }
    return NULL;
}

const LsFrame *ls_functions_trim(const LsFunctions *functions, const GArray *stacks, LsTrim trim,
                                 LsStackId *stack)
{
    const LsFrame *frame = NULL;
    if (trim == LS_TRIM_TO_SITE)
        frame = find_role(functions, stacks, LS_FRAME_OWN, stack);
    if (!frame && trim != LS_TRIM_NOTHING)
        frame = find_role(functions, stacks, LS_FRAME_LIBRARY, stack);
    return frame ? frame : find_role(functions, stacks, LS_FRAME_WRAPPER, stack);
}

const LsFrame *ls_functions_site(const LsFunctions *functions, const GArray *stacks, LsStackId stack)
{
    return ls_functions_trim(functions, stacks, LS_TRIM_TO_SITE, &stack);
}
