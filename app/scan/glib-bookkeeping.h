/* GLib points at objects that it does not own: from its table of signal handlers, from weak references, and
 * from closures that watch an object. Those words must become no edges.
 *
 * The layouts are private. So a word is struck out only where GObject's library allocated each record on the
 * way, with the expected size, and the records point at each other as only these do. Whatever fails that
 * stays. */
#pragma once

#include "scan/kept-words.h"

/* In glib-handlers.c. Fills the scan's `handlers`, and gives each object an edge to its own. */
void ls_glib_drop_handler_table(const LsKeptWords *words);

/* In glib-weak-refs.c, after that. */
void ls_glib_drop_weak_references(const LsKeptWords *words);

/* In glib-listeners.c, after both. `nodes` holds the process's LsStackNode. */
void ls_glib_drop_listeners(const LsKeptWords *words, const LsSymbols *symbols, const GArray *nodes);

/* Of the public GClosure, in words. */
enum { LS_CLOSURE_DATA = 2, LS_CLOSURE_NOTIFIERS = 3 };

/* The block that starts at `address`, if GObject's library may have allocated it; or LS_NO_BLOCK. */
static inline guint32 ls_glib_record_at(const LsKeptWords *words, guint64 address)
{
    guint32 block = ls_kept_words_block_at(words, address);
    return block != LS_NO_BLOCK && words->scan->graph->blocks[block].flags & LS_BLOCK_HAS_HEADER
               ? block
               : LS_NO_BLOCK;
}

/* The word at an address inside a block, or NULL. */
static inline LsKeptWord *ls_glib_word_at(const LsKeptWords *words, guint32 block, guint64 address)
{
    return ls_kept_words_find(words, block,
                              (address - words->scan->graph->blocks[block].address) / sizeof(guint64));
}

static inline LsKeptWord *ls_glib_closure_word(const LsKeptWords *words, const LsSignalHandler *handler,
                                               guint field)
{
    return ls_glib_word_at(words, handler->closure, handler->closure_address + field * sizeof(guint64));
}
