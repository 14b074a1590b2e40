#include "scan/kept-words.h"

#include "base/large-array.h"

LsKeptWords *ls_kept_words_new(LsScan *scan)
{
    LsKeptWords words = {scan, ls_large_array_new(scan->graph->n_blocks, sizeof(guint32))};
    for (guint i = 0; i < scan->notes->n_shares; i++) {
        const LsBlockWords *share = &scan->notes->shares[i];
        for (guint32 block = share->first_block, start = 0; block < share->end_block; block++) {
            words.starts[block] = start;
            start += scan->graph->first_edge[block];
        }
    }
    return g_memdup2(&words, sizeof words);
}

void ls_kept_words_free(LsKeptWords *words)
{
    g_free(words->starts);
    g_free(words);
}

LsWordWalk ls_kept_words_walk(const LsKeptWords *words, guint32 block)
{
    if (block == LS_NO_BLOCK)
        return (LsWordWalk){0};
    const LsBlockWords *share = words->scan->notes->shares;
    while (block >= share->end_block)
        share++;
    return (LsWordWalk){share, words->starts[block],
                        words->starts[block] + words->scan->graph->first_edge[block]};
}

static LsKeptWord *take_word(LsWordWalk *walk)
{
    LsKeptWord *chunk = g_ptr_array_index(walk->share->chunks, walk->next / LS_CHUNK_WORDS);
    return walk->word = &chunk[walk->next++ % LS_CHUNK_WORDS];
}

gboolean ls_word_walk_next(LsWordWalk *walk)
{
    while (walk->next < walk->end) {
        if (take_word(walk)->kind == LS_WORD_PLAIN && walk->word->address)
            return TRUE;
    }
    return FALSE;
}

void ls_kept_words_drop_disguised(const LsKeptWords *words, guint32 block)
{
    for (LsWordWalk walk = ls_kept_words_walk(words, block); walk.next < walk.end;) {
        if (take_word(&walk)->kind != LS_WORD_PLAIN)
            ls_kept_word_drop(walk.word);
    }
}

void ls_kept_words_drop_fields(const LsKeptWords *words, guint32 block, guint64 first, guint64 end)
{
    for (LsWordWalk walk = ls_kept_words_walk(words, block); walk.next < walk.end;) {
        LsKeptWord *word = take_word(&walk);
        if ((word->kind == LS_WORD_PLAIN || word->kind == LS_WORD_TAGGED) && word->field >= first &&
            word->field < end)
            ls_kept_word_drop(word);
    }
}

LsKeptWord *ls_kept_words_find(const LsKeptWords *words, guint32 block, guint64 field)
{
    LsWordWalk walk = ls_kept_words_walk(words, field < LS_FARTHEST_FIELD ? block : LS_NO_BLOCK);
    while (ls_word_walk_next(&walk) && walk.word->field <= field) {
        if (walk.word->field == field)
            return walk.word;
    }
    return NULL;
}

guint64 ls_kept_words_get(const LsKeptWords *words, guint32 block, guint64 field)
{
    const LsKeptWord *word = ls_kept_words_find(words, block, field);
    return word ? word->address : 0;
}

guint32 ls_kept_words_block_at(const LsKeptWords *words, guint64 address)
{
    const LsGraph *graph = words->scan->graph;
    guint32 block = address ? ls_graph_find_block(graph, address) : LS_NO_BLOCK;
    return block != LS_NO_BLOCK && graph->blocks[block].address == address ? block : LS_NO_BLOCK;
}

void ls_kept_words_weaken(const LsKeptWords *words, LsKeptWord *word, guint32 source, LsWeakness weakness)
{
    LsGraph *graph = words->scan->graph;
    guint32 target = word ? ls_graph_find_block(graph, word->address) : LS_NO_BLOCK;
    if (target != LS_NO_BLOCK)
        g_array_append_vals(graph->weak_edges, &(LsWeakEdge){source, target, weakness}, 1);
    ls_kept_word_drop(word);
}
