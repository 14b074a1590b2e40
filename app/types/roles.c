#include "types/roles.h"

#include "types/hidden-windows.h"

#include <glib/gi18n.h>

static LsRole *add_role(const LsGraph *graph, guint32 block, LsRoleKind kind, guint32 instance,
                        const char *words)
{
    LsRole *role = g_new(LsRole, 1);
    *role = (LsRole){kind, instance, g_string_chunk_insert_const(graph->types->names, words)};
    g_hash_table_insert(graph->types->roles, GUINT_TO_POINTER(block), role);
    return role;
}

static void add_handlers(const LsGraph *graph, const GArray *handlers)
{
    for (guint i = 0; i < handlers->len; i++) {
        const LsGlibHandler *handler = &g_array_index(handlers, LsGlibHandler, i);
        g_autofree char *words =
            /* Translators: a signal, such as "notify::label", and a class. */
            g_strdup_printf(_("a handler of %s on %s"), handler->signal, handler->instance->class->name);
        add_role(graph, handler->block, LS_ROLE_HANDLER, handler->instance->block, words);
    }
}

/* GLib exports the functions of each kind of source. */
static const char *name_source(const char *functions)
{
    static const char *const kinds[][2] = {
        {"g_timeout_funcs", N_("a timeout that was never removed")},
        {"g_idle_funcs", N_("an idle source that was never removed")},
        {"g_child_watch_funcs", N_("a child watch that was never removed")},
        {"g_io_watch_funcs", N_("a watch on a channel that was never removed")},
        {"g_unix_fd_source_funcs", N_("a watch on a descriptor that was never removed")},
        {"g_unix_signal_funcs", N_("a watch on a signal that was never removed")},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_strcmp0(functions, kinds[i][0]) == 0)
            return _(kinds[i][1]);
    }
    return NULL;
}

static void add_sources(const LsGraph *graph, const GArray *sources, LsRootNamer *namer)
{
    for (guint i = 0; i < sources->len; i++) {
        const LsGlibSource *source = &g_array_index(sources, LsGlibSource, i);
        g_autofree char *functions = ls_root_namer_name_data(namer, source->functions);
        const char *kind = name_source(functions);
        if (!kind)
            continue;
        g_autofree char *callback = ls_root_namer_name_code(namer, source->callback);
        /* Translators: "a timeout that was never removed" or the like, and a function. */
        g_autofree char *words =
            callback ? g_strdup_printf(_("%s, with the callback %s"), kind, callback) : NULL;
        add_role(graph, source->block, LS_ROLE_SOURCE, LS_NO_BLOCK, words ?: kind);
    }
}

typedef struct {
    const LsGraph *graph;
    GHashTable *seen;
    GArray *queue; /* guint32: the parts of lists */
    GArray *windows;
} WindowSearch;

/* GTK 3 keeps its toplevels in a GSList. GTK 4 has a GListStore, with a GSequence and its nodes. */
static gboolean may_be_part_of_list(const LsGraph *graph, guint32 block, gboolean is_first)
{
    enum { LARGEST_NODE = 48 };
    const char *name = ls_graph_type(graph, block)->name;
    return name ? is_first && g_str_equal(name, "GListStore") : graph->blocks[block].size <= LARGEST_NODE;
}

static void visit(WindowSearch *search, LsEdge edge, gboolean is_first)
{
    guint32 block = ls_edge_target(edge);
    if (edge & LS_EDGE_INTERIOR || g_hash_table_contains(search->seen, GUINT_TO_POINTER(block)))
        return;
    if (ls_graph_type(search->graph, block)->is_window && !is_first)
        g_array_append_val(search->windows, block);
    else if (may_be_part_of_list(search->graph, block, is_first))
        g_array_append_val(search->queue, block);
    else
        return;
    g_hash_table_add(search->seen, GUINT_TO_POINTER(block));
}

static gboolean is_in_gtk(const LsScan *scan, const LsRootEdge *edge)
{
    const LsMappedModule *module =
        g_array_index(scan->graph->roots, LsRoot, edge->root).kind == LS_HOLDER_GLOBAL
            ? ls_ranges_find(scan->areas->modules, edge->source)
            : NULL;
    return module && strstr(module->path, "/libgtk-");
}

/* A window that is destroyed leaves all of GTK's own lists. */
static void add_toplevels(const LsScan *scan)
{
    const LsGraph *graph = scan->graph;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GArray) windows = g_array_new(FALSE, FALSE, sizeof(guint32));
    WindowSearch search = {graph, seen, queue, windows};
    for (guint i = 0; i < graph->root_edges->len; i++) {
        const LsRootEdge *edge = &g_array_index(graph->root_edges, LsRootEdge, i);
        if (is_in_gtk(scan, edge))
            visit(&search, edge->edge, TRUE);
    }
    for (guint i = 0; i < queue->len; i++) {
        guint32 block = g_array_index(queue, guint32, i);
        for (guint32 edge = graph->first_edge[block]; edge < graph->first_edge[block + 1]; edge++)
            visit(&search, graph->edges[edge], FALSE);
    }

    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) repeated = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < windows->len; i++) {
        gpointer stack = GUINT_TO_POINTER(graph->stacks[g_array_index(windows, guint32, i)]);
        if (!g_hash_table_add(stacks, stack))
            g_hash_table_add(repeated, stack);
    }
    g_autoptr(GHashTable) hidden = windows->len ? ls_find_hidden_windows(scan) : NULL;
    /* A program's one main window is not meant to be destroyed. */
    for (guint i = 0; i < windows->len; i++) {
        guint32 block = g_array_index(windows, guint32, i);
        add_role(graph, block, LS_ROLE_TOPLEVEL, LS_NO_BLOCK,
                 g_hash_table_contains(repeated, GUINT_TO_POINTER(graph->stacks[block]))
                     ? _("a toplevel window that was never destroyed")
                     : _("a toplevel window, which GTK holds until it is destroyed"))
            ->is_hidden = g_hash_table_contains(hidden, GUINT_TO_POINTER(block));
    }
}

void ls_find_roles(const LsScan *scan, const LsGlibObjects *objects, LsRootNamer *namer)
{
    add_handlers(scan->graph, objects->handlers);
    add_sources(scan->graph, objects->sources, namer);
    if (objects->instances->len)
        add_toplevels(scan);
}
