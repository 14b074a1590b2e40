/* What a block's contents say about its type. It is noted in two bytes as the block is read, since the
 * program may change the block, or end, as soon as it runs on. Classes do not change, and are read later. */
#pragma once

#include "scan/areas.h"
#include "scan/block-list.h"

/* A clue is 0, or one of these. */
enum {
    LS_CLUE_LARGEST_NUMBER =
        250,            /* up to here: the block's first 32 bits, which may be a count of references */
    LS_CLUE_SHORT_TEXT, /* so short that a number could look the same */
    LS_CLUE_TEXT,
    LS_CLUE_FIRST_HEAD, /* from here on: a place in `heads` */
    LS_MOST_HEADS = 1 << 15,
};

/* How an object begins, unless the words only happen to look so. */
typedef union {
    struct {
        guint64 class : 48; /* the address of a vtable, or of a Python type */
        guint64 count : 8;  /* the word beside it, if that is small; or 0 */
        guint64 offset : 6; /* of a Python object in its block */
        guint64 is_python : 1;
        guint64 is_repeated : 1; /* the block has the same vtable again, so it is an array */
    };
    guint64 bits;
} LsHead;

/* A block that GLib may have made. A copy is one word, and then `n_words` of the block. */
typedef struct {
    guint32 block, n_words;
    guint64 words[];
} LsBlockCopy;

typedef struct {
    guint16 *of_blocks;
    guint n_heads;
    LsHead *heads; /* a hash table that the readers share; an unused place is 0 */
    GPtrArray
        *copies; /* for each reader in order, a GArray of guint64 that holds LsBlockCopy after LsBlockCopy */

    /* Empty if the process has no such module. */
    LsRange glib, gobject;
    gboolean has_python;
    const LsBlockList *list;
    const GArray *modules;
} LsClues;

LsClues *ls_clues_new(const LsBlockList *list, const LsAreas *areas);
void ls_clues_free(LsClues *clues);

/* For each reader, before any starts. */
GArray *ls_clues_add_reader(LsClues *clues);

/* `words` are the block's first `size` bytes. */
void ls_clues_note_object(LsClues *clues, guint32 block, const guint64 *words, gsize size);
void ls_clues_note_text(LsClues *clues, guint32 block, const guint64 *words, gsize size);
void ls_clues_note_runtimes(LsClues *clues, GArray *copies, guint32 block, const guint64 *words, gsize size);

/* Runs on every block during the pause. */
static inline void ls_clues_note(LsClues *clues, GArray *copies, guint32 block, const guint64 *words,
                                 gsize size, gboolean has_vtable, gboolean has_pointers)
{
    guint32 first = words[0];
    if (has_vtable)
        ls_clues_note_object(clues, block, words, size);
    else if (first - 1 < LS_CLUE_LARGEST_NUMBER && size >= sizeof first)
        clues->of_blocks[block] = first;
    else if (!has_pointers && (first || size < sizeof first))
        ls_clues_note_text(clues, block, words, size);
    if (clues->glib.end || clues->has_python)
        ls_clues_note_runtimes(clues, copies, block, words, size);
}

/* Goes through the copies in the order of their blocks. */
typedef struct {
    const LsClues *clues;
    guint reader, position;
} LsCopyWalk;

/* NULL after the last. */
const LsBlockCopy *ls_copy_walk_next(LsCopyWalk *walk);
