/* Among the blocks that are new, finds the objects that keep the rest alive.
 *
 * Dominators will not do: a widget is also pointed at by its children, and by handlers and lists that do not
 * own it. So the new blocks are taken as if they were lost. An owner is an object that no other new object
 * holds, or in a cycle the likeliest one. It gets what it reaches, and the links that lead to it. */
#pragma once

#include "scan/graph.h"

/* Who may be an owner. Each standing chooses among the blocks that the higher ones have left. */
typedef enum {
    LS_STANDING_OLD,
    LS_STANDING_BLOCK,
    LS_STANDING_OBJECT,
    LS_STANDING_CAUSED_OBJECT, /* made by a library, deep in a call of the program's */
    LS_STANDING_OWN_OBJECT,    /* made by the program, or as the result of its call */
} LsStanding;

/* `standings` has an LsStanding for each block. `newcomers` lists those that are not old, as guint32, the
 * likeliest owners first. Returns an array by block, to be freed with g_free(), with the owner of each of
 * those. An owner is its own. A table of bookkeeping has LS_NO_BLOCK, and so has what is only there for a
 * lost object, such as its handler on another. */
guint32 *ls_find_owners(const LsGraph *graph, const guint8 *verdicts, const guint8 *standings,
                        const GArray *newcomers);
