/* Decides whether a series of values keeps rising, or has settled or only fluctuates. It counts observations,
 * not seconds, and stores none of them. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 start; /* the value that the present climb began at */
    guint64 value;
    guint64 highest; /* in this climb */
    guint64 level;   /* the value at the last rise that counted */
    double noise;    /* the deepest recent fall */
    guint rises;     /* that counted */
    guint streak;    /* new highs in a row, each too small to count alone */
    guint idle;      /* observations since the last rise that counted */
    guint longest_wait;
} LsTrend;

LsTrend ls_trend_begin(guint64 value);

/* Returns FALSE if the value fell so far that a new climb begins with it. */
gboolean ls_trend_add(LsTrend *trend, guint64 value);

/* `n_observations` is how many there could have been, those before the trend began included. */
gboolean ls_trend_is_rising(const LsTrend *trend, guint n_observations);
