#include "analysis/trend.h"

enum {
    FEWEST_RISES = 3,
    SURE_RISES = 6,  /* enough, however small the gain is beside the whole */
    SURE_STREAK = 8, /* likewise, however small the rises are beside earlier ones */
    LEAST_SHARE = 16,
};

#define NOISE_DECAY 0.95

/* A table that doubles waits twice as long for each rise as for the one before. */
#define WAIT_FACTOR 2.5

LsTrend ls_trend_begin(guint64 value)
{
    return (LsTrend){.start = value, .value = value, .highest = value, .level = value};
}

/* A full cache keeps reaching new highs by small amounts, which must not count. They are no larger than its
 * falls, and far smaller than the rises by which it filled. */
static gboolean rise_counts(const LsTrend *trend)
{
    double usual = trend->rises ? (double)(trend->level - trend->start) / trend->rises : 0;
    return trend->value > trend->level &&
           (double)(trend->value - trend->level) > MAX(trend->noise, usual / 4);
}

gboolean ls_trend_add(LsTrend *trend, guint64 value)
{
    trend->noise *= NOISE_DECAY;
    if (value < trend->value)
        trend->noise = MAX(trend->noise, (double)(trend->highest - value));
    trend->streak = value > trend->highest ? trend->streak + 1 : 0;
    trend->highest = MAX(trend->highest, value);
    trend->value = value;
    trend->idle++;

    if (value <= trend->start + (trend->level - trend->start) / 4) {
        double noise = trend->noise;
        *trend = ls_trend_begin(value);
        trend->noise = noise;
        return FALSE;
    }
    if (rise_counts(trend)) {
        trend->longest_wait = MAX(trend->longest_wait, trend->idle);
        trend->streak = trend->idle == 1 ? 0 : trend->streak;
        trend->level = value;
        trend->idle = 0;
        trend->rises++;
    }
    return TRUE;
}

gboolean ls_trend_is_rising(const LsTrend *trend, guint n_observations)
{
    if (trend->streak >= SURE_STREAK)
        return TRUE;

    gboolean always_rose = trend->rises >= 2 && trend->rises + 1 == n_observations;
    gboolean often = trend->rises >= FEWEST_RISES || always_rose;
    gboolean much = trend->rises >= SURE_RISES || trend->value - trend->start >= trend->value / LEAST_SHARE;
    /* A short pause does not end a long series of rises. */
    gboolean lately = trend->idle <= WAIT_FACTOR * trend->longest_wait || trend->idle <= trend->rises / 4;
    return often && much && lately;
}
