#include "types/glib-tables.h"

#include <glib-object.h>

enum { WORD = sizeof(guint64), NODE_WORDS = 16, DATA_WORDS = 12, DEEPEST_TYPE = 64 };

/* A type's node ends in a list of itself and its ancestors. Its data and its name lie this far before that.
 */
enum { DATA_BEFORE_SELF = 5, NAME_BEFORE_SELF = 4 };

struct LsGlibTables {
    const LsMemory *memory;
    const LsBlockList *blocks;
    GArray *data;      /* guint64: libgobject's */
    guint object_node; /* where in that the table of fundamental types has GObject's node */
    guint self;        /* where in a node its list of ancestors begins */
    guint64 quarks;
    guint64 signals; /* 0 if that table was not found */
};

static gboolean may_be_in_heap(const LsGlibTables *tables, guint64 word)
{
    return word % WORD == 0 && ls_block_list_may_cover(tables->blocks, word);
}

static guint32 read_name_quark(const LsGlibTables *tables, guint64 node)
{
    return ls_memory_read_word(tables->memory, node + (guint64)(tables->self - NAME_BEFORE_SELF) * WORD);
}

static char *name_quark(const LsGlibTables *tables, guint32 quark)
{
    guint64 text = ls_memory_read_word(tables->memory, tables->quarks + (guint64)quark * WORD);
    return ls_memory_read_name(tables->memory, text, "_-+:");
}

static gboolean is_named(const LsGlibTables *tables, guint64 node, const char *name)
{
    g_autofree char *found = name_quark(tables, read_name_quark(tables, node));
    return g_strcmp0(found, name) == 0;
}

/* GParam and GObject are neighbours in the table, and a fundamental type's node names its type by number. */
static gboolean find_fundamental_types(LsGlibTables *tables)
{
    const guint64 *data = (const guint64 *)tables->data->data;
    for (guint i = 1; i < tables->data->len; i++) {
        guint64 param[NODE_WORDS], object[NODE_WORDS];
        if (!may_be_in_heap(tables, data[i - 1]) || !may_be_in_heap(tables, data[i]) ||
            !ls_memory_read(tables->memory, data[i - 1], param, sizeof param) ||
            !ls_memory_read(tables->memory, data[i], object, sizeof object))
            continue;
        for (tables->self = DATA_BEFORE_SELF; tables->self < NODE_WORDS; tables->self++) {
            if (param[tables->self] == G_TYPE_PARAM && object[tables->self] == G_TYPE_OBJECT) {
                tables->object_node = i;
                return TRUE;
            }
        }
    }
    return FALSE;
}

static gboolean find_quarks(LsGlibTables *tables, LsRange glib)
{
    const guint64 *object = &g_array_index(tables->data, guint64, tables->object_node);
    g_autoptr(GArray) data = ls_memory_read_data(tables->memory, glib);
    for (guint i = 0; i < data->len; i++) {
        tables->quarks = g_array_index(data, guint64, i);
        if (may_be_in_heap(tables, tables->quarks) && is_named(tables, object[0], "GObject") &&
            is_named(tables, object[-1], "GParam"))
            return TRUE;
    }
    return FALSE;
}

typedef struct {
    guint32 id;
    guint64 type, name;
} SignalNode;

static char *name_signal(const LsGlibTables *tables, guint32 id)
{
    SignalNode node;
    guint64 address = ls_memory_read_word(tables->memory, tables->signals + (guint64)id * WORD);
    return ls_memory_read(tables->memory, address, &node, sizeof node) && node.id == id
               ? ls_memory_read_name(tables->memory, node.name, "_-")
               : NULL;
}

/* The first signal of all is GObject's own. */
static void find_signals(LsGlibTables *tables)
{
    for (guint i = 0; i < tables->data->len; i++) {
        tables->signals = g_array_index(tables->data, guint64, i);
        g_autofree char *name = may_be_in_heap(tables, tables->signals) ? name_signal(tables, 1) : NULL;
        if (g_strcmp0(name, "notify") == 0)
            return;
    }
    tables->signals = 0;
}

LsGlibTables *ls_glib_tables_find(const LsScan *scan, const LsMemory *memory)
{
    g_autoptr(LsGlibTables) tables = g_new(LsGlibTables, 1);
    *tables = (LsGlibTables){memory, scan->graph->list, ls_memory_read_data(memory, scan->clues->gobject)};
    if (!find_fundamental_types(tables) || !find_quarks(tables, scan->clues->glib))
        return NULL;
    find_signals(tables);
    return g_steal_pointer(&tables);
}

void ls_glib_tables_free(LsGlibTables *tables)
{
    g_array_unref(tables->data);
    g_free(tables);
}

/* A derived type is the address of its node. 0 if there is no node that names this type. */
static guint64 find_node(const LsGlibTables *tables, guint64 type)
{
    guint64 node = type;
    if (type <= G_TYPE_FUNDAMENTAL_MAX) {
        guint place = tables->object_node + (type >> G_TYPE_FUNDAMENTAL_SHIFT) -
                      (G_TYPE_OBJECT >> G_TYPE_FUNDAMENTAL_SHIFT);
        node = place < tables->data->len ? g_array_index(tables->data, guint64, place) : 0;
    }
    return type && may_be_in_heap(tables, node) &&
                   ls_memory_read_word(tables->memory, node + (guint64)tables->self * WORD) == type
               ? node
               : 0;
}

/* A type's data points back at its class, and the sizes follow that pointer. */
static gboolean read_sizes(const LsGlibTables *tables, guint64 node, guint64 address, LsGlibClass *class)
{
    guint64 data[DATA_WORDS];
    guint64 place = node + (guint64)(tables->self - DATA_BEFORE_SELF) * WORD;
    ls_memory_read(tables->memory, ls_memory_read_word(tables->memory, place), data, sizeof data);
    for (guint i = 0; i + 1 < DATA_WORDS; i++) {
        if (data[i] == address) {
            class->private_size = (guint16)(data[i + 1] >> 16);
            class->block_size = class->private_size + (guint16)data[i + 1];
            return TRUE;
        }
    }
    return FALSE;
}

/* The list runs from the type to its fundamental type. GtkWindow lies five from the end in GTK 3, and three
 * in GTK 4. */
static void read_ancestors(const LsGlibTables *tables, guint64 node, LsGlibClass *class)
{
    guint64 types[DEEPEST_TYPE] = {0};
    guint64 list = node + (guint64)tables->self * WORD;
    guint last = 0;
    while ((types[last] = ls_memory_read_word(tables->memory, list + (guint64)last * WORD)) >
               G_TYPE_FUNDAMENTAL_MAX &&
           last + 1 < DEEPEST_TYPE)
        last++;
    class->is_object = types[last] == G_TYPE_OBJECT;
    class->is_window = (last >= 5 && is_named(tables, types[last - 5], "GtkWindow")) ||
                       (last >= 3 && is_named(tables, types[last - 3], "GtkWindow"));
}

LsGlibClass *ls_glib_tables_read_class(const LsGlibTables *tables, guint64 address)
{
    LsGlibClass class = {0};
    guint64 node = find_node(tables, ls_memory_read_word(tables->memory, address));
    if (!node || !read_sizes(tables, node, address, &class) ||
        !(class.name = name_quark(tables, read_name_quark(tables, node))))
        return NULL;
    read_ancestors(tables, node, &class);
    return g_memdup2(&class, sizeof class);
}

void ls_glib_class_free(LsGlibClass *class)
{
    if (class)
        g_free(class->name);
    g_free(class);
}

char *ls_glib_tables_name_signal(const LsGlibTables *tables, guint32 signal, guint32 detail)
{
    g_autofree char *name = tables->signals ? name_signal(tables, signal) : NULL;
    if (!name || !detail)
        return g_steal_pointer(&name);
    g_autofree char *detail_name = name_quark(tables, detail);
    return detail_name ? g_strconcat(name, "::", detail_name, NULL) : NULL;
}
