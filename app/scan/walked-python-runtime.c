/* CPython keeps dead lists, dictionaries and tuples for reuse, and leaves their dangling pointers in them. An
 * object that is still being destroyed looks the same, so one counts only if it is on such a list. These are
 * private, and are known by their shapes: each must have just as many objects as the count beside it says. */
#include "scan/walked-python-objects.h"

#include <string.h>

enum {
    WORD = sizeof(guint64),
    LARGEST_RUNTIME = 4 << 20,
    ARRAY_PLACES = 80,
    TUPLE_LENGTHS = 20,
    LONGEST_CHAIN = 2000,
    MOST_READS = 200000,
    LARGEST_FRAME_CHUNK = 1 << 24,
};

typedef struct {
    guint64 tracking[2];
    guint64 references, type, length, first_item;
} Object;

typedef struct {
    const LsPython *python;
    const guint64 *words;
    gsize n_words;
    guint n_reads;
    GArray *unused;
} Runtime;

/* NULL unless it is of a type that the collector tracks, and is not being tracked. */
static const LsPythonType *read_untracked(Runtime *runtime, guint64 address, Object *object)
{
    const LsPython *python = runtime->python;
    const LsMapping *mapping = address % 16 == 0 ? ls_ranges_find(python->mappings, address) : NULL;
    if (!mapping || mapping->has_file || runtime->n_reads++ > MOST_READS ||
        ls_image_read(python->image, address - LS_PYTHON_GC_HEADER, object, sizeof *object))
        return NULL;
    const LsPythonType *type = ls_python_find_type(python, object->type);
    return type && type->offset && !object->tracking[0] ? type : NULL;
}

static void add_object(const Runtime *runtime, guint64 address, const LsPythonType *type,
                       const Object *object, guint kept_words)
{
    guint64 n_items = MIN(object->length, TUPLE_LENGTHS);
    LsRange contents = {address + (guint64)kept_words * WORD,
                        address + type->base_size + n_items * type->item_size};
    if (contents.start < contents.end)
        g_array_append_val(runtime->unused, contents);
}

/* Up to 3.13, lists and dictionaries are in arrays, each with its count after it. */
static gboolean take_array(Runtime *runtime, gsize first, const LsPythonType *type)
{
    guint32 count = first + ARRAY_PLACES < runtime->n_words ? runtime->words[first + ARRAY_PLACES] : 0;
    if (count - 1 >= ARRAY_PLACES || type->item_size)
        return FALSE;
    for (gsize i = first; i < first + count; i++) {
        Object object;
        if (read_untracked(runtime, runtime->words[i], &object) != type || object.references)
            return FALSE;
        add_object(runtime, runtime->words[i], type, &object, 2);
    }
    return TRUE;
}

static gboolean take_chain(Runtime *runtime, guint64 address, const LsPythonType *type, guint64 count,
                           gboolean is_by_first_item)
{
    if (count > LONGEST_CHAIN)
        return FALSE;
    for (Object object; count; count--) {
        if (read_untracked(runtime, address, &object) != type || (is_by_first_item && object.references))
            return FALSE;
        add_object(runtime, address, type, &object, is_by_first_item ? 4 : 2);
        address = is_by_first_item ? object.first_item : object.references;
    }
    return !address;
}

/* Up to 3.13, the tuples of each length are linked by their first items. The counts follow all the heads. */
static gboolean take_tuples(Runtime *runtime, gsize head, const LsPythonType *type, guint64 length)
{
    guint32 counts[TUPLE_LENGTHS];
    gsize after_heads = head + TUPLE_LENGTHS - (length - 1);
    if (type->kind != LS_PYTHON_TUPLE || length - 1 >= TUPLE_LENGTHS ||
        after_heads + sizeof counts / WORD > runtime->n_words)
        return FALSE;
    memcpy(counts, &runtime->words[after_heads], sizeof counts);
    return take_chain(runtime, runtime->words[head], type, counts[length - 1], TRUE);
}

/* From 3.14 on, all are linked in place of their counts of references. A lone one would prove nothing. */
static gboolean take_linked(Runtime *runtime, gsize head, const LsPythonType *type)
{
    return head + 1 < runtime->n_words && runtime->words[head + 1] >= 2 &&
           take_chain(runtime, runtime->words[head], type, runtime->words[head + 1], FALSE);
}

static void find_free_list(Runtime *runtime, gsize place)
{
    Object object;
    const LsPythonType *type = read_untracked(runtime, runtime->words[place], &object);
    guint n_before = runtime->unused->len;
    if (type && !(object.references ? take_linked(runtime, place, type)
                  : type->item_size ? take_tuples(runtime, place, type, object.length)
                                    : take_array(runtime, place, type)))
        g_array_set_size(runtime->unused, n_before);
}

/* A thread's state has the start of its chunk of frames, the end of the last frame, and the chunk's end. */
static void find_frame_chunk(const Runtime *runtime, const guint64 words[3])
{
    struct {
        guint64 previous, size;
    } chunk;
    guint64 size = words[2] - words[0];
    if (words[0] && (words[0] | words[2]) % LS_SMALLEST_PAGE == 0 && size <= LARGEST_FRAME_CHUNK &&
        words[0] + sizeof chunk < words[1] && words[1] < words[2] &&
        !ls_image_read(runtime->python->image, words[0], &chunk, sizeof chunk) && chunk.size == size)
        g_array_append_vals(runtime->unused, &(LsRange){words[1], words[2]}, 1);
}

static int compare_ranges(gconstpointer first, gconstpointer second)
{
    const LsRange *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

GArray *ls_python_list_unused(const LsPython *python)
{
    gsize n_words = MIN(python->runtime.end - python->runtime.start, LARGEST_RUNTIME) / WORD;
    g_autofree guint64 *words = g_new(guint64, n_words);
    ls_image_read(python->image, python->runtime.start, words, n_words * WORD);
    Runtime runtime = {python, words, n_words, .unused = g_array_new(FALSE, FALSE, sizeof(LsRange))};
    for (gsize i = 0; i + 2 < n_words; i++) {
        find_free_list(&runtime, i);
        find_frame_chunk(&runtime, &words[i]);
    }
    g_array_sort(runtime.unused, compare_ranges);
    return runtime.unused;
}
