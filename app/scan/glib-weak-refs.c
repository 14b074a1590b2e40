/* Among an object's qdata, GLib records who refers to it weakly, so as to clear those pointers when it goes:
 * a GWeakRef, a weak pointer, or a closure from g_signal_connect_object(). */
#include "scan/glib-bookkeeping.h"

#include "symbols/symbolizer.h"

/* In words. The qdata have a header, and then a key, a pointer and a destructor for each record. */
enum { OBJECT_QDATA = 2, QDATA_HEADER = 1, QDATA_ENTRY = 3, QDATA_POINTER = 2 };

enum { TAG_MASK = 7 };

typedef struct {
    const LsKeptWords *words;
    const LsGraph *graph;
    GHashTable *copies;     /* block -> LsBlockCopy */
    GHashTable *closures;   /* address -> LsSignalHandler */
    GHashTable *root_slots; /* the address of a weak reference outside the heap -> its object's */

    guint32 block; /* of the object at hand */
    guint64 object;
} Search;

/* All of the record's words, or NULL if the scan made no whole copy of it. */
static const guint64 *contents_of(const Search *search, guint32 record)
{
    const LsBlockCopy *copy = g_hash_table_lookup(search->copies, GUINT_TO_POINTER(record));
    return copy && copy->n_words * sizeof(guint64) == search->graph->blocks[record].size ? copy->words : NULL;
}

/* Only if the scan found the object there. Returns whether that was in a block. */
static gboolean weaken_slot(const Search *search, guint64 slot)
{
    guint32 block = ls_graph_find_block(search->graph, slot);
    if (block == LS_NO_BLOCK) {
        g_hash_table_insert(search->root_slots, GSIZE_TO_POINTER(slot), GSIZE_TO_POINTER(search->object));
        return FALSE;
    }
    LsKeptWord *word = slot % sizeof slot ? NULL : ls_glib_word_at(search->words, block, slot);
    if (!word || word->address != search->object)
        return FALSE;
    ls_kept_words_weaken(search->words, word, block, LS_WEAK_REFERENCE);
    return TRUE;
}

/* A GBinding owns itself. It points at a record of GObject's, where a GWeakRef points back at it. */
static gboolean is_own_context(const Search *search, guint64 slot)
{
    guint32 block = ls_graph_find_block(search->graph, slot);
    if (block == LS_NO_BLOCK || !(search->graph->blocks[block].flags & LS_BLOCK_HAS_HEADER))
        return FALSE;
    for (LsWordWalk walk = ls_kept_words_walk(search->words, search->block); ls_word_walk_next(&walk);) {
        if (walk.word->address == slot)
            return TRUE;
    }
    return FALSE;
}

/* `field` of the block `list` has the address of a GWeakRef. */
static void drop_weak_ref(const Search *search, guint32 list, const guint64 *contents, guint field)
{
    if (!is_own_context(search, contents[field]) && weaken_slot(search, contents[field]))
        ls_kept_word_drop(ls_kept_words_find(search->words, list, field));
}

/* Up to GLib 2.78 the record is the head of a GSList. */
static void drop_weak_ref_list(const Search *search, guint32 record)
{
    guint32 node = ls_glib_record_at(search->words, ls_kept_words_get(search->words, record, 0));
    for (guint n = 0;
         node != LS_NO_BLOCK && search->graph->blocks[node].size == sizeof(GSList) && n < G_MAXUINT16; n++) {
        const guint64 *contents = contents_of(search, node);
        if (contents)
            drop_weak_ref(search, node, contents, 0);
        node = ls_glib_record_at(search->words, ls_kept_words_get(search->words, node, 1));
    }
}

/* Later it has a count in its second half word, and then the one address, or that of an array. */
static void drop_weak_ref_array(const Search *search, guint32 record)
{
    const guint64 *header = contents_of(search, record);
    guint16 count = header ? header[0] >> 32 : 0, capacity = header ? header[0] >> 48 : 0;
    if (count == 1) {
        drop_weak_ref(search, record, header, 1);
        return;
    }
    guint32 array = ls_glib_record_at(search->words, ls_kept_words_get(search->words, record, 1));
    if (!count || count > capacity || array == LS_NO_BLOCK ||
        search->graph->blocks[array].size != capacity * sizeof(guint64))
        return;
    const guint64 *contents = contents_of(search, array);
    for (guint i = 0; contents && i < count; i++)
        drop_weak_ref(search, array, contents, i);
}

/* Two words come first: the object and a count, or in GLib 2.90 the count and the capacity. */
static guint32 count_weak_notifies(const Search *search, const guint64 *contents, guint64 capacity)
{
    guint32 count = contents[0] == search->object   ? contents[1]
                    : contents[0] >> 32 == capacity ? contents[0]
                                                    : 0;
    return count <= capacity ? count : 0;
}

/* Each is a function and its data. For a weak pointer, that is a function of libglib and the pointer's
 * address. What other functions do with their data is unknown: they may free it. */
static void drop_weak_pointers(const Search *search, guint32 record)
{
    const guint64 *contents = contents_of(search, record);
    guint64 size = search->graph->blocks[record].size, pair = 2 * sizeof(guint64);
    guint32 count = contents && size % pair == 0 ? count_weak_notifies(search, contents, size / pair - 1) : 0;
    for (guint field = 2; field < 2 + 2 * count; field += 2) {
        guint64 slot = contents[field + 1];
        if (ls_range_contains(search->words->scan->clues->glib, contents[field]) &&
            weaken_slot(search, slot) && ls_kept_words_block_at(search->words, slot) == LS_NO_BLOCK)
            ls_kept_word_drop(ls_kept_words_find(search->words, record, field + 1));
    }
}

/* A closure that watches an object has it as the data of three notifiers: two guards, which come first, and
 * one for invalidation. A fourth would be one that releases it. */
static gboolean drop_watch(const Search *search, const LsSignalHandler *handler)
{
    const LsKeptWords *words = search->words;
    const LsKeptWord *list = ls_glib_closure_word(words, handler, LS_CLOSURE_NOTIFIERS);
    guint32 notifiers = ls_glib_record_at(words, list ? list->address : 0);
    LsKeptWord *found[4];
    guint count = 0;
    for (LsWordWalk walk = ls_kept_words_walk(words, notifiers); count < 4 && ls_word_walk_next(&walk);) {
        if (walk.word->address == search->object)
            found[count++] = walk.word;
    }
    if (count != 3 || found[0]->field != 0 || found[1]->field != 2)
        return FALSE;
    ls_kept_words_weaken(words, found[0], notifiers, LS_WEAK_REFERENCE);
    ls_kept_word_drop(found[1]);
    ls_kept_word_drop(found[2]);
    LsKeptWord *data = ls_glib_closure_word(words, handler, LS_CLOSURE_DATA);
    if (data && data->address == search->object)
        ls_kept_word_drop(data);
    return TRUE;
}

/* After the object and a count come the closures that watch it. Each belongs to its handler. */
static gboolean drop_watches(const Search *search, guint32 record)
{
    gboolean found = FALSE;
    for (LsWordWalk walk = ls_kept_words_walk(search->words, record); ls_word_walk_next(&walk);) {
        const LsSignalHandler *handler =
            g_hash_table_lookup(search->closures, GSIZE_TO_POINTER(walk.word->address));
        if (handler && walk.word->field >= 2 && drop_watch(search, handler)) {
            ls_kept_word_drop(walk.word);
            found = TRUE;
        }
    }
    return found;
}

/* An instance starts with its class, and a record that starts with the object is therefore none. */
static void visit_record(const Search *search, const LsKeptWord *word)
{
    guint32 record = ls_glib_record_at(search->words, word->address);
    if (record == LS_NO_BLOCK)
        return;
    guint64 size = search->graph->blocks[record].size;
    LsKeptWord *first = ls_kept_words_find(search->words, record, 0);
    if (first && first->address == search->object && size > 2 * sizeof(guint64)) {
        if (!drop_watches(search, record))
            drop_weak_pointers(search, record);
        ls_kept_word_drop(first);
    } else if (size == sizeof(guint64)) {
        drop_weak_ref_list(search, record);
    } else if (size == 2 * sizeof(guint64) && !first) {
        drop_weak_ref_array(search, record);
    } else if (!first) {
        drop_weak_pointers(search, record);
    }
}

/* Private data of any length comes first, so the object is wherever a class and qdata lie two words apart. */
static void visit_block(Search *search, guint32 block)
{
    guint class_field = G_MAXUINT - OBJECT_QDATA;
    for (LsWordWalk walk = ls_kept_words_walk(search->words, block); ls_word_walk_next(&walk);) {
        guint field = walk.word->field;
        if (field % 2)
            continue;
        guint32 qdata = field == class_field + OBJECT_QDATA
                            ? ls_kept_words_block_at(search->words, walk.word->address & ~(guint64)TAG_MASK)
                            : LS_NO_BLOCK;
        search->block = block;
        search->object = search->graph->blocks[block].address + class_field * sizeof(guint64);
        class_field = field;
        if (qdata == LS_NO_BLOCK || search->graph->blocks[qdata].size % (QDATA_ENTRY * sizeof(guint64)) !=
                                        QDATA_HEADER * sizeof(guint64))
            continue;
        for (LsWordWalk records = ls_kept_words_walk(search->words, qdata); ls_word_walk_next(&records);) {
            if (records.word->field % QDATA_ENTRY == QDATA_POINTER)
                visit_record(search, records.word);
        }
    }
}

/* A system library keeps its singletons in this way, on purpose. */
static void weaken_root_slots(const Search *search)
{
    const LsScan *scan = search->words->scan;
    for (guint i = 0; g_hash_table_size(search->root_slots) && i < scan->graph->root_edges->len; i++) {
        const LsRootEdge *edge = &g_array_index(scan->graph->root_edges, LsRootEdge, i);
        LsKeptWord *word = &g_array_index(scan->notes->root_words, LsKeptWord, i);
        gpointer object = g_hash_table_lookup(search->root_slots, GSIZE_TO_POINTER(edge->source));
        if (!object || word->address != GPOINTER_TO_SIZE(object) ||
            g_array_index(scan->graph->roots, LsRoot, edge->root).kind == LS_HOLDER_REGISTER)
            continue;
        const LsMappedModule *module = ls_ranges_find(scan->areas->modules, edge->source);
        if (!module || !ls_module_path_is_system(module->path))
            ls_kept_words_weaken(search->words, word, LS_NO_BLOCK, LS_WEAK_REFERENCE);
    }
}

void ls_glib_drop_weak_references(const LsKeptWords *words)
{
    const LsScan *scan = words->scan;
    g_autoptr(GHashTable) closures = g_hash_table_new(NULL, NULL), root_slots = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < scan->handlers->len; i++) {
        LsSignalHandler *handler = &g_array_index(scan->handlers, LsSignalHandler, i);
        g_hash_table_insert(closures, GSIZE_TO_POINTER(handler->closure_address), handler);
    }
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    const LsBlockCopy *copy;
    for (LsCopyWalk walk = {scan->clues}; (copy = ls_copy_walk_next(&walk));)
        g_hash_table_insert(copies, GUINT_TO_POINTER(copy->block), (gpointer)copy);
    Search search = {words, scan->graph, copies, closures, root_slots};
    for (guint32 block = 0; block < scan->graph->n_blocks; block++) {
        if (scan->graph->blocks[block].flags & LS_BLOCK_HAS_HEADER)
            visit_block(&search, block);
    }
    weaken_root_slots(&search);
}
