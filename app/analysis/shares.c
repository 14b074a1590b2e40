#include "analysis/shares.h"

#include "analysis/call-path.h"

#include <string.h>

typedef struct {
    guint64 key;        /* first, for the table that finds it */
    LsStackBytes share; /* in the point at hand */
} Line;

typedef struct {
    const LsFunctions *functions;
    const GArray *stacks;
    GHashTable *by_key, *by_stack;
} Lines;

static Line *find_line(const Lines *lines, LsStackId stack)
{
    Line *line = g_hash_table_lookup(lines->by_stack, GUINT_TO_POINTER(stack));
    if (line)
        return line;
    Line fresh = {.share.stack = stack};
    fresh.key = ls_line_key(lines->functions, ls_functions_trim(lines->functions, lines->stacks,
                                                                LS_TRIM_TO_SITE, &fresh.share.stack));
    if (!(line = g_hash_table_lookup(lines->by_key, &fresh.key)))
        g_hash_table_add(lines->by_key, line = g_memdup2(&fresh, sizeof fresh));
    g_hash_table_insert(lines->by_stack, GUINT_TO_POINTER(stack), line);
    return line;
}

static void rank(LsStackBytes share, LsStackBytes top[LS_TIMELINE_TOP])
{
    guint place = LS_TIMELINE_TOP - 1;
    if (share.bytes <= top[place].bytes)
        return;
    for (; place > 0 && top[place - 1].bytes < share.bytes; place--)
        top[place] = top[place - 1];
    top[place] = share;
}

static void fill_point(const Lines *lines, const GArray *stack_bytes, LsTimelinePoint *point)
{
    g_autoptr(GPtrArray) found = g_ptr_array_sized_new(stack_bytes->len);
    for (guint i = 0; i < stack_bytes->len; i++) {
        const LsStackBytes *held = &g_array_index(stack_bytes, LsStackBytes, i);
        Line *line = find_line(lines, held->stack);
        line->share.bytes += held->bytes;
        g_ptr_array_add(found, line);
    }
    for (guint i = 0; i < found->len; i++) {
        Line *line = found->pdata[i];
        rank(line->share, point->top);
        line->share.bytes = 0;
    }
}

void ls_shares_fill(const LsFunctions *functions, const GPtrArray *stack_bytes, LsProcess *process)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) by_stack = g_hash_table_new(NULL, NULL);
    LsTimelinePoint *points = (LsTimelinePoint *)process->timeline->data;
    for (guint i = 0; i < stack_bytes->len; i++) {
        if (i && stack_bytes->pdata[i] == stack_bytes->pdata[i - 1])
            memcpy(points[i].top, points[i - 1].top, sizeof points[i].top);
        else
            fill_point(&(Lines){functions, process->stacks, by_key, by_stack}, stack_bytes->pdata[i],
                       &points[i]);
    }
}
