#include "scan/list-links.h"

enum { LINK_WORDS = 3 }; /* next and previous; or parent, left and right */

/* An interior edge that may point at a link. */
typedef struct {
    guint32 position; /* in the graph's edges */
    guint32 field;
} Candidate;

struct LsListLinks {
    const LsGraph *graph;
    GHashTable *known; /* a set of key_of() */
    GArray *candidates;
};

LsListLinks *ls_list_links_new(const LsGraph *graph)
{
    LsListLinks links = {graph, g_hash_table_new(NULL, NULL), g_array_new(FALSE, FALSE, sizeof(Candidate))};
    return g_memdup2(&links, sizeof links);
}

void ls_list_links_free(LsListLinks *links)
{
    g_hash_table_unref(links->known);
    g_array_unref(links->candidates);
    g_free(links);
}

static gpointer key_of(const LsGraphBlock *block, guint field)
{
    return GSIZE_TO_POINTER((gsize)block->size * LS_FARTHEST_FIELD + field);
}

/* How many words into the block it points, or 0 if no link of `n_words` can be there. */
static guint field_of(const LsGraphBlock *block, LsKeptWord word, guint n_words)
{
    guint64 offset = word.address - block->address, field = offset / sizeof(guint64);
    return word.kind == LS_WORD_PLAIN && offset % sizeof(guint64) == 0 &&
                   field + LINK_WORDS <= LS_FARTHEST_FIELD && field + n_words <= block->size / sizeof(guint64)
               ? field
               : 0;
}

void ls_list_links_learn(LsListLinks *links, const LsKeptWord *words, LsEdge *edges, gsize count)
{
    gpointer last_key = NULL;
    for (gsize i = 0; i < count; i++) {
        if (G_LIKELY(!(edges[i] & LS_EDGE_INTERIOR)))
            continue;
        const LsGraphBlock *block = &links->graph->blocks[ls_edge_target(edges[i])];
        guint field = field_of(block, words[i], 1);
        if (!field)
            continue;
        if ((guint)words[i].field - field < LINK_WORDS) {
            if (key_of(block, field) != last_key)
                g_hash_table_add(links->known, last_key = key_of(block, field));
            edges[i] &= ~LS_EDGE_INTERIOR;
        } else if (i + 1 < count && words[i + 1].address == words[i].address &&
                   words[i + 1].field == words[i].field + 1 && field_of(block, words[i], 2)) {
            edges[i] &= ~LS_EDGE_INTERIOR;
        } else {
            g_array_append_vals(links->candidates, &(Candidate){edges + i - links->graph->edges, field}, 1);
        }
    }
}

static void add_key(gpointer key, gpointer unused, gpointer set)
{
    g_hash_table_add(set, key);
}

void ls_list_links_merge(LsListLinks *links, LsListLinks *other)
{
    g_hash_table_foreach(other->known, add_key, links->known);
    g_array_append_vals(links->candidates, other->candidates->data, other->candidates->len);
    ls_list_links_free(other);
}

void ls_list_links_settle(LsListLinks *links)
{
    for (guint i = 0; g_hash_table_size(links->known) && i < links->candidates->len; i++) {
        Candidate candidate = g_array_index(links->candidates, Candidate, i);
        LsEdge *edge = &links->graph->edges[candidate.position];
        if (g_hash_table_contains(links->known,
                                  key_of(&links->graph->blocks[ls_edge_target(*edge)], candidate.field)))
            *edge &= ~LS_EDGE_INTERIOR;
    }
}

gboolean ls_list_links_explain(const LsListLinks *links, const LsGraphBlock *block, LsKeptWord word,
                               gboolean has_twin)
{
    guint field = field_of(block, word, 1);
    return field && (g_hash_table_contains(links->known, key_of(block, field)) ||
                     (has_twin && field_of(block, word, 2)));
}
