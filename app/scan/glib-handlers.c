/* GLib keeps all signal handlers in two global tables: one from each object to its lists of handlers, and one
 * set. Yet a handler belongs to its object, and goes when that does. */
#include "scan/glib-bookkeeping.h"

/* In words, unless they are sizes. An object's lists follow a header, and each has a signal's id and three
 * pointers. */
enum {
    TABLE_ARRAYS = 4,
    LISTS_HEADER_BYTES = 8,
    LIST_BYTES = 32,
    LIST_WORDS = 4,
    LIST_FIRST_HANDLER = 2,
    HANDLER_BYTES = 56,
    HANDLER_NEXT = 1,
    HANDLER_PREVIOUS = 2,
    HANDLER_CLOSURE = 5,
    HANDLER_INSTANCE = 6,
};

typedef enum { TABLE_KEYS, TABLE_HASHES, TABLE_VALUES } Array;

/* A thread may have been stopped while it changed an entry. More misfits than one in so many mean another
 * table. */
enum { ENTRIES_FOR_EACH_MISFIT = 8 };

typedef struct {
    LsKeptWord *key, *value;
    guint32 instance, lists;
} Entry;

static gboolean add_list(const LsKeptWords *words, const Entry *entry, guint64 address, GArray *handlers)
{
    const LsGraph *graph = words->scan->graph;
    for (guint64 previous = 0; address;) {
        guint32 block = ls_glib_record_at(words, address);
        guint64 closure = ls_kept_words_get(words, block, HANDLER_CLOSURE);
        LsSignalHandler handler = {block, entry->instance, ls_graph_find_block(graph, closure), closure};
        if (block == LS_NO_BLOCK || graph->blocks[block].size != HANDLER_BYTES ||
            handler.closure == LS_NO_BLOCK ||
            ls_kept_words_get(words, block, HANDLER_INSTANCE) != entry->key->address ||
            ls_kept_words_get(words, block, HANDLER_PREVIOUS) != previous)
            return FALSE;
        g_array_append_val(handlers, handler);
        previous = address;
        address = ls_kept_words_get(words, block, HANDLER_NEXT);
    }
    return TRUE;
}

/* Whether the value is the key's lists of handlers. They stay, empty, when the last handler has gone. */
static gboolean verify_entry(const LsKeptWords *words, Entry *entry, GArray *handlers)
{
    const LsGraph *graph = words->scan->graph;
    entry->instance = ls_graph_find_block(graph, entry->key->address);
    entry->lists = ls_glib_record_at(words, entry->value->address);
    if (entry->instance == LS_NO_BLOCK || !(graph->blocks[entry->instance].flags & LS_BLOCK_HAS_HEADER) ||
        entry->lists == LS_NO_BLOCK || graph->blocks[entry->lists].size % LIST_BYTES != LISTS_HEADER_BYTES)
        return FALSE;
    guint n_before = handlers->len;
    guint first_field = 0;
    for (LsWordWalk walk = ls_kept_words_walk(words, entry->lists); ls_word_walk_next(&walk);) {
        guint field = walk.word->field;
        gboolean fits = field % LIST_WORDS == 1 /* the id, beside padding that may hold anything */ ||
                        (first_field && field - first_field < LIST_WORDS - 1);
        if (field % LIST_WORDS == LIST_FIRST_HANDLER) {
            first_field = field;
            fits = add_list(words, entry, walk.word->address, handlers);
        }
        if (!fits) {
            g_array_set_size(handlers, n_before);
            return FALSE;
        }
    }
    return TRUE;
}

/* In GLib 2.90 the three lie one word earlier, and a function follows them. */
static guint32 array_of(const LsKeptWords *words, guint32 table, Array array)
{
    guint first =
        ls_kept_words_find(words, table, TABLE_ARRAYS + TABLE_VALUES) ? TABLE_ARRAYS : TABLE_ARRAYS - 1;
    return ls_glib_record_at(words, ls_kept_words_get(words, table, first + array));
}

/* Past LS_FARTHEST_FIELD, keys and values pair up by their order alone. Returns how many entries are misfits.
 */
static guint verify_table(const LsKeptWords *words, guint32 table, GArray *entries, GArray *handlers)
{
    LsWordWalk keys = ls_kept_words_walk(words, array_of(words, table, TABLE_KEYS));
    LsWordWalk values = ls_kept_words_walk(words, array_of(words, table, TABLE_VALUES));
    guint n_misfits = 0;
    for (gboolean has_key = ls_word_walk_next(&keys); has_key && ls_word_walk_next(&values);) {
        while (has_key && keys.word->field < values.word->field)
            has_key = ls_word_walk_next(&keys);
        Entry entry = {keys.word, values.word};
        gboolean is_pair = has_key && keys.word->field == values.word->field;
        if (is_pair && keys.word != values.word && verify_entry(words, &entry, handlers))
            g_array_append_val(entries, entry);
        else
            n_misfits++;
        if (is_pair)
            has_key = ls_word_walk_next(&keys);
    }
    return n_misfits;
}

/* To be told when a closure becomes invalid, a handler adds the last of its notifiers, with the object as
 * data. */
static void drop_way_back(const LsKeptWords *words, const LsSignalHandler *handler)
{
    LsKeptWord *instance = ls_kept_words_find(words, handler->block, HANDLER_INSTANCE), *last = NULL;
    const LsKeptWord *notifiers = ls_glib_closure_word(words, handler, LS_CLOSURE_NOTIFIERS);
    const LsKeptWord *data = ls_glib_closure_word(words, handler, LS_CLOSURE_DATA);
    if (instance && notifiers && !(data && data->address == instance->address)) {
        LsWordWalk walk = ls_kept_words_walk(words, ls_glib_record_at(words, notifiers->address));
        while (ls_word_walk_next(&walk))
            last = walk.word->address == instance->address ? walk.word : last;
    }
    ls_kept_word_drop(last);
    ls_kept_word_drop(instance);
}

/* At low addresses, a key's hash and two halves of neighbouring entries look like pointers too. */
static void set_arrays_aside(const LsKeptWords *words, guint32 table)
{
    for (Array which = TABLE_KEYS; which <= TABLE_VALUES; which++) {
        guint32 array = array_of(words, table, which);
        ls_kept_words_drop_disguised(words, array);
        if (array != LS_NO_BLOCK)
            g_array_append_val(words->scan->graph->bookkeeping, array);
    }
    for (LsWordWalk walk = ls_kept_words_walk(words, array_of(words, table, TABLE_HASHES));
         ls_word_walk_next(&walk);)
        ls_kept_word_drop(walk.word);
}

static void drop_table(const LsKeptWords *words, guint32 table)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(GArray) handlers = g_array_new(FALSE, FALSE, sizeof(LsSignalHandler));
    if (verify_table(words, table, entries, handlers) > entries->len / ENTRIES_FOR_EACH_MISFIT)
        return;
    if (entries->len)
        set_arrays_aside(words, table);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        ls_kept_words_weaken(words, entry->key, LS_NO_BLOCK, LS_WEAK_IN_TABLE);
        ls_kept_word_drop(entry->value);
        g_array_append_vals(words->scan->notes->added_edges, &(LsAddedEdge){entry->instance, entry->lists},
                            1);
    }
    for (guint i = 0; i < handlers->len; i++)
        drop_way_back(words, &g_array_index(handlers, LsSignalHandler, i));
    g_array_append_vals(words->scan->handlers, handlers->data, handlers->len);
}

static void drop_set(const LsKeptWords *words, guint32 table, GHashTable *handlers)
{
    guint32 keys = array_of(words, table, TABLE_KEYS);
    if (keys != array_of(words, table, TABLE_VALUES))
        return;
    gboolean has_handlers = FALSE;
    for (LsWordWalk walk = ls_kept_words_walk(words, keys); ls_word_walk_next(&walk);) {
        if (g_hash_table_contains(handlers, GSIZE_TO_POINTER(walk.word->address))) {
            ls_kept_word_drop(walk.word);
            has_handlers = TRUE;
        }
    }
    if (has_handlers)
        set_arrays_aside(words, table);
}

void ls_glib_drop_handler_table(const LsKeptWords *words)
{
    const LsScan *scan = words->scan;
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint i = 0; i < scan->graph->root_edges->len; i++) {
        if (!ls_range_contains(scan->clues->gobject,
                               g_array_index(scan->graph->root_edges, LsRootEdge, i).source))
            continue;
        guint32 table =
            ls_glib_record_at(words, g_array_index(scan->notes->root_words, LsKeptWord, i).address);
        if (table != LS_NO_BLOCK) {
            g_array_append_val(tables, table);
            drop_table(words, table);
        }
    }
    g_autoptr(GHashTable) handlers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < scan->handlers->len; i++) {
        guint32 block = g_array_index(scan->handlers, LsSignalHandler, i).block;
        g_hash_table_add(handlers, GSIZE_TO_POINTER(scan->graph->blocks[block].address));
    }
    for (guint i = 0; i < tables->len; i++)
        drop_set(words, g_array_index(tables, guint32, i), handlers);
}
