#include "scan/clues.h"

#include "base/large-array.h"
#include "scan/immortals.h"

enum {
    WORD = sizeof(guint64),
    MOST_PROBES = 16,
    SURE_TEXT = 16,     /* characters that no number passes for */
    LONGEST_TEXT = 128, /* bytes that are looked at */
    LARGEST_COPY = 8192,
    LOWEST_ADDRESS = 1 << 22, /* of a program that is not position-independent */
    MOST_REPEAT_WORDS = 512,
};

G_STATIC_ASSERT(sizeof(LsHead) == WORD && sizeof(LsBlockCopy) == WORD);

LsClues *ls_clues_new(const LsBlockList *list, const LsAreas *areas)
{
    guint n_heads = MIN(1UL << g_bit_storage(4UL * list->n_blocks), LS_MOST_HEADS);
    LsClues *clues = g_new(LsClues, 1);
    *clues = (LsClues){
        .of_blocks = ls_large_array_new(list->n_blocks, sizeof(guint16)),
        .n_heads = n_heads,
        .heads = g_new0(LsHead, n_heads),
        .copies = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .list = list,
        .modules = areas->modules,
    };
    for (guint i = 0; i < areas->modules->len; i++) {
        const LsMappedModule *module = &g_array_index(areas->modules, LsMappedModule, i);
        g_autofree char *name = g_path_get_basename(module->path);
        if (g_str_has_prefix(name, "libglib-2.0.so"))
            clues->glib = module->range;
        else if (g_str_has_prefix(name, "libgobject-2.0.so"))
            clues->gobject = module->range;
        clues->has_python |= g_str_has_prefix(name, "python") || g_str_has_prefix(name, "libpython");
    }
    return clues;
}

void ls_clues_free(LsClues *clues)
{
    g_free(clues->of_blocks);
    g_free(clues->heads);
    g_ptr_array_unref(clues->copies);
    g_free(clues);
}

GArray *ls_clues_add_reader(LsClues *clues)
{
    GArray *copies = g_array_new(FALSE, FALSE, WORD);
    g_ptr_array_add(clues->copies, copies);
    return copies;
}

/* A full table costs types, and nothing else. */
static void note_head(LsClues *clues, guint32 block, LsHead head)
{
    guint hash = head.bits * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 40;
    for (guint probe = 0; probe < MOST_PROBES; probe++) {
        guint place = (hash + probe) & (clues->n_heads - 1);
        guint64 *bits = &clues->heads[place].bits;
        guint64 known = __atomic_load_n(bits, __ATOMIC_RELAXED);
        if ((!known && __atomic_compare_exchange_n(bits, &known, head.bits, FALSE, __ATOMIC_RELAXED,
                                                   __ATOMIC_RELAXED)) ||
            known == head.bits) {
            clues->of_blocks[block] = LS_CLUE_FIRST_HEAD + place;
            return;
        }
    }
}

static guint8 small_count(guint32 count)
{
    return count <= G_MAXUINT8 ? count : 0;
}

void ls_clues_note_object(LsClues *clues, guint32 block, const guint64 *words, gsize size)
{
    LsHead head = {.class = words[0], .count = size >= 2UL * WORD ? small_count(words[1]) : 0};
    gboolean is_repeated = FALSE;
    for (gsize i = 1; i < MIN(size / WORD, MOST_REPEAT_WORDS); i++)
        is_repeated |= words[i] == words[0];
    head.is_repeated = is_repeated;
    note_head(clues, block, head);
}

static gboolean is_printable_word(guint64 word)
{
    const guint64 ones = G_GUINT64_CONSTANT(0x0101010101010101);
    return !((word | (word - ' ' * ones) | (word + ones)) & 0x80 * ones);
}

/* Bytes of UTF-8 are let through, for the caller to test. */
static gsize measure_text(const guint64 *words, gsize size, gboolean *is_ascii)
{
    gsize length = 0;
    while (length + WORD <= size && is_printable_word(words[length / WORD]))
        length += WORD;
    for (; length < size; length++) {
        guint8 byte = ((const guint8 *)words)[length];
        if ((byte < ' ' && byte != '\n' && byte != '\t' && byte != '\r') || byte == 0x7f)
            break;
        *is_ascii &= byte < 0x80;
    }
    return length;
}

/* The limit may cut the last character. */
static gboolean is_utf8(const char *text, gsize length, gboolean is_cut)
{
    const char *end = NULL;
    return g_utf8_validate_len(text, length, &end) || (is_cut && text + length - end < 4);
}

/* Text fills its block, or half of it if the rest is zeroes, as in a buffer that grows by doubling. */
void ls_clues_note_text(LsClues *clues, guint32 block, const guint64 *words, gsize size)
{
    const char *bytes = (const char *)words;
    gsize limit = MIN(size, LONGEST_TEXT);
    gboolean is_ascii = TRUE;
    gsize length = measure_text(words, limit, &is_ascii);
    gboolean is_cut = length == LONGEST_TEXT;
    if (clues->list->blocks[block].flags & LS_BLOCK_WALKED) {
        /* Anything may follow its end. */
        gboolean ends = length < limit && !bytes[length] && size - length <= LS_WALK_SLACK + 1;
        if (is_ascii && length >= WORD && (is_cut || ends))
            clues->of_blocks[block] = LS_CLUE_TEXT;
        return;
    }
    if ((!is_cut && (length + 1) * 2 < size) || (!is_ascii && !is_utf8(bytes, length, is_cut)))
        return;
    for (gsize i = length; i < limit; i++) {
        if (bytes[i])
            return;
    }
    gboolean is_c_string = length >= 2 && length + 1 == size && size != sizeof(guint32);
    clues->of_blocks[block] = length >= SURE_TEXT || is_c_string ? LS_CLUE_TEXT : LS_CLUE_SHORT_TEXT;
}

/* An object begins with its count and its type. The collector's links may come before it, and before those a
 * dictionary and a list of weak references. */
static gboolean note_python_object(LsClues *clues, guint32 block, const guint64 *words, gsize n_words)
{
    for (gsize i = 0; i <= 4 && i + 1 < n_words; i += 2) {
        guint64 type = words[i + 1];
        if ((words[i] - 1 < LOWEST_ADDRESS || ls_may_be_immortal(words[i])) && type % WORD == 0 &&
            (ls_block_list_may_cover(clues->list, type) || ls_ranges_find(clues->modules, type))) {
            note_head(
                clues, block,
                (LsHead){
                    .class = type, .count = small_count(words[i]), .offset = i * WORD, .is_python = TRUE});
            return TRUE;
        }
    }
    return FALSE;
}

/* What GObject allocates; a GSource, whose second word is a table of GLib's; and its callback's record, which
 * is a count and a function. */
static gboolean may_be_glibs(const LsClues *clues, guint32 block, const guint64 *words, gsize n_words)
{
    return (clues->gobject.end && clues->list->blocks[block].flags & LS_BLOCK_HAS_HEADER) ||
           ls_range_contains(clues->glib, words[1]) ||
           (n_words == 4 && (guint32)words[0] - 1 < 2 && ls_ranges_find(clues->modules, words[1]));
}

void ls_clues_note_runtimes(LsClues *clues, GArray *copies, guint32 block, const guint64 *words, gsize size)
{
    gsize n_words = size / WORD;
    if (n_words < 2 || (clues->has_python && note_python_object(clues, block, words, n_words)))
        return;
    if (clues->glib.end && size <= LARGEST_COPY && may_be_glibs(clues, block, words, n_words)) {
        g_array_append_vals(copies, &(LsBlockCopy){block, n_words}, 1);
        g_array_append_vals(copies, words, n_words);
    }
}

const LsBlockCopy *ls_copy_walk_next(LsCopyWalk *walk)
{
    for (; walk->reader < walk->clues->copies->len; walk->reader++, walk->position = 0) {
        const GArray *copies = g_ptr_array_index(walk->clues->copies, walk->reader);
        if (walk->position < copies->len) {
            const LsBlockCopy *copy = (const LsBlockCopy *)&g_array_index(copies, guint64, walk->position);
            walk->position += 1 + copy->n_words;
            return copy;
        }
    }
    return NULL;
}
