/* A toolkit's object often listens to one that lives for ever: its constructor connects a handler with the
 * new object as data, and its destructor disconnects that. Every GTK 3 widget's style does so. The handler
 * only borrows the object. The data of any other handler may be owned by it, even without a function to
 * release it. */
#include "scan/glib-bookkeeping.h"

typedef struct {
    const LsSymbols *symbols;
    const GArray *stacks;
} Stacks;

static LsStackId caller_of(Stacks stacks, LsStackId stack)
{
    return g_array_index(stacks.stacks, LsStackNode, stack).parent;
}

static const LsModule *module_of(Stacks stacks, LsStackId stack)
{
    guint32 module =
        ls_symbols_location(stacks.symbols, g_array_index(stacks.stacks, LsStackNode, stack).location)
            ->module;
    return module == LS_NO_MODULE ? NULL : &g_array_index(stacks.symbols->modules, LsModule, module);
}

/* The outermost of GLib's frames around the allocation, if one of those makes instances; or a root. */
static LsStackId find_construction(Stacks stacks, LsStackId stack)
{
    LsStackId outermost = LS_STACK_ROOT;
    gboolean is_instance = FALSE;
    for (; stack >= LS_FIRST_STACK && ls_module_is_glib(module_of(stacks, stack));
         stack = caller_of(stacks, stack)) {
        const LsLocation *location =
            ls_symbols_location(stacks.symbols, g_array_index(stacks.stacks, LsStackNode, stack).location);
        const char *function =
            ls_symbols_frame(stacks.symbols, location->first_frame + location->n_frames - 1)->function;
        is_instance |= g_strcmp0(function, "g_type_create_instance") == 0;
        outermost = stack;
    }
    return is_instance ? outermost : LS_STACK_ROOT;
}

/* Whether a system library connected the handler within that call, with none of the user's code in between.
 */
static gboolean is_connected_in(Stacks stacks, LsStackId handler, LsStackId construction)
{
    gboolean has_library = FALSE;
    for (; handler > construction; handler = caller_of(stacks, handler)) {
        const LsModule *module = module_of(stacks, handler);
        if (!module || !module->system)
            return FALSE;
        has_library |= !ls_module_is_glib(module);
    }
    return has_library && handler == construction;
}

void ls_glib_drop_listeners(const LsKeptWords *words, const LsSymbols *symbols, const GArray *nodes)
{
    const LsGraph *graph = words->scan->graph;
    Stacks stacks = {symbols, nodes};
    for (guint i = 0; i < words->scan->handlers->len; i++) {
        const LsSignalHandler *handler = &g_array_index(words->scan->handlers, LsSignalHandler, i);
        LsKeptWord *data = ls_glib_closure_word(words, handler, LS_CLOSURE_DATA);
        guint32 object = data ? ls_graph_find_block(graph, data->address) : LS_NO_BLOCK;
        if (object == LS_NO_BLOCK || ls_glib_closure_word(words, handler, LS_CLOSURE_NOTIFIERS))
            continue;
        LsStackId construction = find_construction(stacks, graph->stacks[object]);
        if (construction >= LS_FIRST_STACK &&
            is_connected_in(stacks, graph->stacks[handler->block], construction))
            ls_kept_words_weaken(words, data, handler->closure, LS_WEAK_REFERENCE);
    }
}
