/* Lays the rows of a top-down tree out as a flame graph. Siblings go by name, so that they keep their places
 * while their costs change. */
#pragma once

#include "analysis/call-path.h"

typedef struct {
    const LsCallRow *row;
    guint depth;
    double start, width; /* as parts of the whole width */
} LsFlameBox;

/* The functions from the root to a row, as guint64 keys that also hold in later snapshots. */
GArray *ls_flame_path(const LsFunctions *functions, const LsCallRow *row);

/* An array of LsFlameBox, by depth and then from left to right. The root, and each row on the `zoom` path as
 * far as it exists, is alone at its depth and takes the whole width. Narrower rows than `least_width` are
 * left out. It opens rows, as ls_call_row_children() does. */
GArray *ls_flame_layout(const LsFunctions *functions, LsCallRow *root, const GArray *zoom,
                        double least_width);

/* The last box on a path. */
const LsFlameBox *ls_flame_follow(const LsFunctions *functions, const GArray *boxes, const GArray *path);

/* NULL if there is no box there. */
const LsFlameBox *ls_flame_box_at(const GArray *boxes, guint depth, double position);

/* The deepest box that has nearly the whole width. */
const LsFlameBox *ls_flame_trunk_end(const GArray *boxes);
