#include "analysis/findings.h"

enum { TOOLKIT_DISCOUNT = 64 };

/* Between two points, the earlier holds. */
static guint64 bytes_at(const GArray *history, double time)
{
    guint i = history->len - 1;
    while (i > 0 && g_array_index(history, LsGrowthPoint, i).time > time)
        i--;
    return g_array_index(history, LsGrowthPoint, i).bytes;
}

static int compare_sizes(LsAmount a, LsStackId a_stack, LsAmount b, LsStackId b_stack)
{
    return a.bytes != b.bytes ? (a.bytes < b.bytes) - (a.bytes > b.bytes)
                              : (a_stack > b_stack) - (a_stack < b_stack);
}

static int compare_gains(gconstpointer first, gconstpointer second)
{
    const LsGain *a = *(LsGain *const *)first, *b = *(LsGain *const *)second;
    return compare_sizes(a->amount, a->stack, b->amount, b->stack);
}

static int compare_parts(gconstpointer first, gconstpointer second)
{
    const LsGrowthPart *a = first, *b = second;
    return compare_sizes(a->gain, a->stack, b->gain, b->stack);
}

/* `members` come largest first. */
static GArray *list_parts(const GPtrArray *members)
{
    GArray *parts = ls_growth_part_array_new();
    g_autoptr(GHashTable) by_type = g_hash_table_new(NULL, NULL), by_site = g_hash_table_new(NULL, NULL);
    for (guint i = 0; members->len > 1 && i < members->len; i++) {
        const LsGain *gain = g_ptr_array_index(members, i);
        GHashTable *places = gain->type.name ? by_type : by_site;
        gpointer key = gain->type.name ? (gpointer)gain->type.name : GSIZE_TO_POINTER(gain->site);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        if (!place) {
            place =
                g_array_append_vals(parts, &(LsGrowthPart){gain->stack, g_strdup(gain->type.name)}, 1)->len;
            g_hash_table_insert(places, key, GUINT_TO_POINTER(place));
        }
        ls_amount_add(&g_array_index(parts, LsGrowthPart, place - 1).gain, gain->amount);
    }
    g_array_sort(parts, compare_parts);
    return g_array_set_size(parts, parts->len > 1 ? MIN(parts->len, LS_MAX_PARTS) : 0);
}

static LsGrowth describe(const LsGain *owner, GPtrArray *members)
{
    g_ptr_array_sort(members, compare_gains);
    LsGrowth growth = {owner->stack,
                       .history = g_array_copy(owner->history),
                       .type = owner->type,
                       .is_hidden_window = owner->is_hidden_window,
                       .owners = owner->count,
                       .pace = owner->pace,
                       .parts = list_parts(members)};
    growth.type.name = g_strdup(growth.type.name);
    LsGrowthPoint *points = (LsGrowthPoint *)growth.history->data;
    for (guint i = 0; i < members->len; i++) {
        const LsGain *gain = g_ptr_array_index(members, i);
        ls_amount_add(&growth.gain, gain->amount);
        growth.last_gain = MAX(growth.last_gain, gain->last_birth);
        for (guint j = 0; gain != owner && j < growth.history->len; j++)
            points[j].bytes += bytes_at(gain->history, points[j].time);
    }
    double seconds = points[growth.history->len - 1].time - points[0].time;
    growth.bytes_per_second = seconds > 0 ? (double)growth.gain.bytes / seconds : 0;
    return growth;
}

static int rank_of(const LsGrowth *growth)
{
    return growth->pace == LS_PACE_ONCE ? 2 : !ls_growth_repeats(growth);
}

/* A toolkit's caches, as of glyphs, rise for a while whatever the program does. */
static LsAmount weigh(const LsGrowth *growth, GHashTable *by_stack)
{
    const LsGain *owner = g_hash_table_lookup(by_stack, GUINT_TO_POINTER(growth->stack));
    return (LsAmount){growth->gain.bytes / (owner->is_toolkits ? TOOLKIT_DISCOUNT : 1)};
}

static int compare_findings(gconstpointer first, gconstpointer second, gpointer by_stack)
{
    const LsGrowth *a = first, *b = second;
    return rank_of(a) - rank_of(b)
               ?: compare_sizes(weigh(a, by_stack), a->stack, weigh(b, by_stack), b->stack);
}

GArray *ls_list_findings(const GPtrArray *gains)
{
    g_autoptr(GHashTable) by_stack = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < gains->len; i++)
        g_hash_table_insert(by_stack, GUINT_TO_POINTER(((LsGain *)gains->pdata[i])->stack), gains->pdata[i]);

    g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < gains->len; i++) {
        LsGain *gain = g_ptr_array_index(gains, i);
        if (gain->is_bookkeeping)
            continue;
        LsGain *owner = g_hash_table_lookup(by_stack, GUINT_TO_POINTER(gain->owner)) ?: gain;
        GPtrArray *members = g_hash_table_lookup(groups, owner);
        if (!members)
            g_hash_table_insert(groups, owner, members = g_ptr_array_new());
        g_ptr_array_add(members, gain);
    }

    GArray *findings = ls_growth_array_new();
    GHashTableIter iter;
    gpointer owner, members;
    for (g_hash_table_iter_init(&iter, groups); g_hash_table_iter_next(&iter, &owner, &members);) {
        LsGrowth growth = describe(owner, members);
        g_array_append_val(findings, growth);
        if (((LsGain *)owner)->is_incidental && growth.gain.bytes < LS_LARGE_GAIN)
            g_array_set_size(findings, findings->len - 1);
    }
    g_array_sort_with_data(findings, compare_findings, by_stack);
    return g_array_set_size(findings, MIN(findings->len, LS_MAX_FINDINGS));
}
