/* Explains the interior pointers of intrusive lists and trees, whose nodes point at each other's link member.
 *
 * Such a pointer lies about as far into its own block as it points into the other. That tells where blocks of
 * that size have their link, which also explains the pointer from the list's head. A list of one node tells
 * nothing, but its head has the same pointer twice, as the first and the last. */
#pragma once

#include "scan/scan-private.h"

typedef struct LsListLinks LsListLinks;

LsListLinks *ls_list_links_new(const LsGraph *graph);
void ls_list_links_free(LsListLinks *links);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsListLinks, ls_list_links_free)

/* For words of blocks, in order, and the edges that they became, which lie in the graph's. */
void ls_list_links_learn(LsListLinks *links, const LsKeptWord *words, LsEdge *edges, gsize count);

/* Frees `other`, which another thread may have filled. */
void ls_list_links_merge(LsListLinks *links, LsListLinks *other);

/* Once all is learned: makes sure edges of those that point at links. */
void ls_list_links_settle(LsListLinks *links);

/* For a root's pointer into `block`. With `has_twin`, the word after it is the same. */
gboolean ls_list_links_explain(const LsListLinks *links, const LsGraphBlock *block, LsKeptWord word,
                               gboolean has_twin);
