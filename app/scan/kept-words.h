/* Looks up and strikes out the words that a scan has kept, between reading and linking. */
#pragma once

#include "scan/scan-private.h"

typedef struct {
    LsScan *scan;
    guint32 *starts; /* of each block's words, in its share */
} LsKeptWords;

/* The words of one block that are plain pointers, in their order. */
typedef struct {
    const LsBlockWords *share;
    guint32 next, end;
    LsKeptWord *word;
} LsWordWalk;

LsKeptWords *ls_kept_words_new(LsScan *scan);
void ls_kept_words_free(LsKeptWords *words);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsKeptWords, ls_kept_words_free)

/* `block` may be LS_NO_BLOCK, which has none. */
LsWordWalk ls_kept_words_walk(const LsKeptWords *words, guint32 block);
gboolean ls_word_walk_next(LsWordWalk *walk);

/* The word that lies so many words into the block; NULL if it points into no block, or lies too far to tell.
 */
LsKeptWord *ls_kept_words_find(const LsKeptWords *words, guint32 block, guint64 field);

/* Its value, or 0. */
guint64 ls_kept_words_get(const LsKeptWords *words, guint32 block, guint64 field);

/* The block that starts at `address`, or LS_NO_BLOCK. */
guint32 ls_kept_words_block_at(const LsKeptWords *words, guint64 address);

/* The word becomes no edge, but a weak one in the graph. `source` is its block, or LS_NO_BLOCK in a root. */
void ls_kept_words_weaken(const LsKeptWords *words, LsKeptWord *word, guint32 source, LsWeakness weakness);

/* Drops all of a block's words but the plain ones. */
void ls_kept_words_drop_disguised(const LsKeptWords *words, guint32 block);

/* Drops those that lie from `first` words into the block up to `end`. One whose place is not known stays. */
void ls_kept_words_drop_fields(const LsKeptWords *words, guint32 block, guint64 first, guint64 end);

/* The word becomes no edge at all. It may be NULL. */
static inline void ls_kept_word_drop(LsKeptWord *word)
{
    if (word)
        word->address = 0;
}
