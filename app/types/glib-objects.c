#include "types/glib-objects.h"

#include <glib-object.h>

enum { WORD = sizeof(guint64), INSTANCE_ALIGNMENT = 2 * WORD, MOST_REFERENCES = 1 << 26 };

/* Private, but each is tested against what it points to. */
typedef struct {
    guint64 id; /* 0 once it is disconnected */
    guint64 next, previous;
    guint32 detail, signal, references, flags;
    guint64 closure, instance;
} Handler;

typedef struct {
    guint32 references;
    guint64 function, data, notify;
} SourceCallback;

typedef struct {
    const LsGraph *graph;
    const LsGlibTables *tables;
    LsGlibObjects *objects;
} Search;

static const LsGlibClass *get_class(const Search *search, guint64 address, gboolean may_read)
{
    gpointer class = NULL;
    if (g_hash_table_lookup_extended(search->objects->classes, GSIZE_TO_POINTER(address), NULL, &class) ||
        !may_read)
        return class;
    /* GObject allocated the class, if it is one. */
    guint32 block = ls_graph_find_block(search->graph, address);
    if (block == LS_NO_BLOCK || search->graph->blocks[block].address != address ||
        !(search->graph->blocks[block].flags & LS_BLOCK_HAS_HEADER))
        return NULL;
    class = ls_glib_tables_read_class(search->tables, address);
    g_hash_table_insert(search->objects->classes, GSIZE_TO_POINTER(address), class);
    return class;
}

/* A class knows where in a block of what size its instances begin, which tells them from other holders of it.
 */
static gboolean add_instance(const Search *search, const LsBlockCopy *copy, gboolean may_read)
{
    const LsGraphBlock *block = &search->graph->blocks[copy->block];
    for (guint32 offset = 0; offset + 2 * WORD <= copy->n_words * WORD; offset += INSTANCE_ALIGNMENT) {
        const guint64 *words = &copy->words[offset / WORD];
        const LsGlibClass *class = ls_block_list_may_cover(search->graph->list, words[0])
                                       ? get_class(search, words[0], may_read)
                                       : NULL;
        if (class && class->private_size == offset && ls_block_may_have_size(block, class->block_size) &&
            (!class->is_object || (guint32)words[1] - 1 < MOST_REFERENCES)) {
            LsGlibInstance instance = {copy->block, class->is_object ? (guint32)words[1] : 0, class};
            g_array_append_val(search->objects->instances, instance);
            return TRUE;
        }
    }
    return FALSE;
}

/* For arrays whose elements begin with a block. */
static int compare_blocks(gconstpointer a, gconstpointer b)
{
    return (*(const guint32 *)a > *(const guint32 *)b) - (*(const guint32 *)a < *(const guint32 *)b);
}

static const LsGlibInstance *find_instance(const Search *search, guint64 address)
{
    guint32 block = ls_graph_find_block(search->graph, address);
    guint place = 0;
    if (!g_array_binary_search(search->objects->instances, &block, compare_blocks, &place))
        return NULL;
    const LsGlibInstance *instance = &g_array_index(search->objects->instances, LsGlibInstance, place);
    return search->graph->blocks[block].address + instance->class->private_size == address ? instance : NULL;
}

static void add_handler(const Search *search, const LsBlockCopy *copy)
{
    Handler handler;
    memcpy(&handler, copy->words, sizeof handler);
    const LsGlibInstance *instance =
        handler.id && handler.id <= G_MAXUINT32 && handler.references &&
                ls_graph_find_block(search->graph, handler.closure) != LS_NO_BLOCK
            ? find_instance(search, handler.instance)
            : NULL;
    if (!instance)
        return;
    gpointer key = GSIZE_TO_POINTER((gsize)handler.detail << 32 | handler.signal), name = NULL;
    if (!g_hash_table_lookup_extended(search->objects->signals, key, NULL, &name)) {
        name = ls_glib_tables_name_signal(search->tables, handler.signal, handler.detail);
        g_hash_table_insert(search->objects->signals, key, name);
    }
    if (name)
        g_array_append_vals(search->objects->handlers, &(LsGlibHandler){copy->block, instance, name}, 1);
}

static void find_instances_and_handlers(const Search *search, const LsClues *clues)
{
    const LsBlockCopy *copy;
    /* Most instances are of a class that is known by then, and need no read. */
    for (LsCopyWalk walk = {clues}; (copy = ls_copy_walk_next(&walk));) {
        if (!add_instance(search, copy, FALSE))
            add_instance(search, copy, TRUE);
    }
    for (LsCopyWalk walk = {clues}; (copy = ls_copy_walk_next(&walk));) {
        if (ls_block_may_have_size(&search->graph->blocks[copy->block], sizeof(Handler)))
            add_handler(search, copy);
    }
}

/* GSource is public. It is known by its `functions` in the end, once there are symbols. */
static void find_sources(const Search *search, const LsClues *clues)
{
    const LsBlockCopy *copy;
    g_autoptr(GHashTable) callbacks = g_hash_table_new(NULL, NULL);
    for (LsCopyWalk walk = {clues}; (copy = ls_copy_walk_next(&walk));) {
        const LsGraphBlock *block = &search->graph->blocks[copy->block];
        if (ls_block_may_have_size(block, sizeof(SourceCallback)))
            g_hash_table_insert(callbacks, GSIZE_TO_POINTER(block->address),
                                GSIZE_TO_POINTER(copy->words[offsetof(SourceCallback, function) / WORD]));
    }
    for (LsCopyWalk walk = {clues}; (copy = ls_copy_walk_next(&walk));) {
        GSource source;
        if ((gsize)copy->n_words * WORD < sizeof source)
            continue;
        memcpy(&source, copy->words, sizeof source);
        if (source.context && source.source_id && source.flags & G_HOOK_FLAG_ACTIVE &&
            ls_range_contains(clues->glib, GPOINTER_TO_SIZE(source.source_funcs))) {
            LsGlibSource found = {copy->block, GPOINTER_TO_SIZE(source.source_funcs),
                                  GPOINTER_TO_SIZE(g_hash_table_lookup(callbacks, source.callback_data))};
            g_array_append_val(search->objects->sources, found);
        }
    }
}

static guint hash_signal(gconstpointer key)
{
    return GPOINTER_TO_SIZE(key) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32;
}

LsGlibObjects *ls_glib_objects_read(const LsScan *scan, const LsMemory *memory)
{
    LsGlibObjects *objects = g_new(LsGlibObjects, 1);
    *objects = (LsGlibObjects){
        g_array_new(FALSE, FALSE, sizeof(LsGlibInstance)),
        g_array_new(FALSE, FALSE, sizeof(LsGlibHandler)),
        g_array_new(FALSE, FALSE, sizeof(LsGlibSource)),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)ls_glib_class_free),
        g_hash_table_new_full(hash_signal, NULL, NULL, g_free),
    };
    g_autoptr(LsGlibTables) tables = ls_glib_tables_find(scan, memory);
    const Search search = {scan->graph, tables, objects};
    if (tables)
        find_instances_and_handlers(&search, scan->clues);
    find_sources(&search, scan->clues);
    return objects;
}

void ls_glib_objects_free(LsGlibObjects *objects)
{
    g_array_unref(objects->instances);
    g_array_unref(objects->handlers);
    g_array_unref(objects->sources);
    g_hash_table_unref(objects->classes);
    g_hash_table_unref(objects->signals);
    g_free(objects);
}
