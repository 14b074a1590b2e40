/* Disjoint address ranges, each with a value. A range that is set replaces whatever it overlaps. */
#pragma once

#include "preload/protocol.h"

#include <glib.h>

typedef struct {
    guint64 start, end;
    guint64 value;
} LsValuedRange;

typedef struct LsRangeMap LsRangeMap;

/* A tree whose keys are addresses, and whose values it frees with g_free(). */
GTree *ls_address_tree_new(void);

LsRangeMap *ls_range_map_new(void);
LsRangeMap *ls_range_map_copy(const LsRangeMap *map);
void ls_range_map_free(LsRangeMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsRangeMap, ls_range_map_free)

void ls_range_map_set(LsRangeMap *map, guint64 start, guint64 end, guint64 value);
void ls_range_map_clear(LsRangeMap *map, guint64 start, guint64 end);

/* The whole range that covers `address`, or NULL. */
const LsValuedRange *ls_range_map_find(const LsRangeMap *map, guint64 address);

#define LS_ALL_ADDRESSES ((LsRange){0, G_MAXUINT64})

/* Goes through the ranges of `map` in order, each cut to `bounds`. The caller sets those two. */
typedef struct {
    const LsRangeMap *map;
    LsRange bounds;
    LsValuedRange part;
} LsRangeWalk;

gboolean ls_range_walk_next(LsRangeWalk *walk);
