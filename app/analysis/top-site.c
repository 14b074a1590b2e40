#include "analysis/top-site.h"

typedef struct {
    LsTopSite top;
    guint64 largest_stack; /* its cost */
} SiteCost;

typedef struct {
    const LsSymbols *symbols;
    const LsProcess *process;
    const LsBlame *blame;
    LsCostKind kind;
    GHashTable *costs; /* LsFrame -> SiteCost */
    LsTopSite best;
    guint64 total;
} Search;

/* Inlining and unrolling give one line several frames. */
static guint hash_function(gconstpointer key)
{
    const LsFrame *frame = key;
    return frame->function ? g_str_hash(frame->function) : frame->location;
}

static gboolean same_function(gconstpointer first, gconstpointer second)
{
    const LsFrame *a = first, *b = second;
    return a == b || (a->function && g_strcmp0(a->function, b->function) == 0);
}

static guint hash_line(gconstpointer key)
{
    return hash_function(key) + ((const LsFrame *)key)->line;
}

static gboolean same_line(gconstpointer first, gconstpointer second)
{
    const LsFrame *a = first, *b = second;
    return same_function(a, b) && a->line == b->line && g_strcmp0(a->file, b->file) == 0;
}

static const LsFrame *find_site(const Search *search, LsStackId stack)
{
    const LsStackNode *node = &g_array_index(search->process->stacks, LsStackNode, stack);
    const LsLocation *location = ls_symbols_location(search->symbols, node->location);
    const LsFrame *innermost = ls_symbols_frame(search->symbols, location->first_frame);
    if (search->kind == LS_COST_SAMPLES || ls_blame_rank(search->blame, innermost) == LS_RANK_OWN)
        return innermost;
    g_autoptr(GPtrArray) frames = ls_stack_frames(search->symbols, search->process->stacks, stack);
    return g_ptr_array_index(frames, ls_blame_find_site(search->blame, frames));
}

static void add_cost(Search *search, LsStackId stack, guint64 cost)
{
    search->total += cost;
    if (stack < LS_FIRST_STACK)
        return;
    const LsFrame *site = find_site(search, stack);
    SiteCost *sum = g_hash_table_lookup(search->costs, site);
    if (!sum) {
        sum = g_new0(SiteCost, 1);
        sum->top = (LsTopSite){.site = site, .stack = stack};
        g_hash_table_insert(search->costs, (gpointer)site, sum);
    }
    sum->top.cost += cost;
    if (cost > sum->largest_stack) {
        sum->largest_stack = cost;
        sum->top.stack = stack;
    }
    if (!search->best.site || sum->top.cost > search->best.cost)
        search->best = sum->top;
}

static void add_leaks(Search *search, LsVerdict verdict)
{
    const LsCheck *check = ls_process_last_check(search->process);
    for (guint i = 0; check && i < check->leaks->len; i++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        if (leak->verdict == verdict)
            add_cost(search, leak->stack, ls_leak_total(leak).bytes);
    }
}

static guint64 cost_of_bucket(const Search *search, const LsBucket *bucket, guint index)
{
    const GArray *accesses = search->process->accesses;
    switch (search->kind) {
    case LS_COST_FREED:
        return bucket->peak_bytes - MIN(bucket->peak_bytes, bucket->live_bytes);
    case LS_COST_MAPPED:
        return bucket->live_bytes;
    case LS_COST_EVER_MAPPED:
        return bucket->bytes;
    case LS_COST_SAMPLES:
        return bucket->samples;
    default:
        return index < accesses->len ? g_array_index(accesses, LsAccess, index).accesses : 0;
    }
}

static void add_buckets(Search *search, const GArray *buckets)
{
    for (guint i = 0; i < buckets->len; i++) {
        const LsBucket *bucket = &g_array_index(buckets, LsBucket, i);
        guint64 cost = cost_of_bucket(search, bucket, i);
        if (cost > 0)
            add_cost(search, bucket->stack, cost);
    }
}

LsTopSite ls_site_of_stack(const LsSymbols *symbols, const LsProcess *process, const LsBlame *blame,
                           LsStackId stack)
{
    return (LsTopSite){.site = find_site(&(Search){symbols, process, blame}, stack), .stack = stack};
}

LsTopSite ls_find_top_site(const LsSymbols *symbols, const LsProcess *process, const LsBlame *blame,
                           LsCostKind kind)
{
    g_autoptr(GHashTable) costs = kind == LS_COST_SAMPLES
                                      ? g_hash_table_new_full(hash_function, same_function, NULL, g_free)
                                      : g_hash_table_new_full(hash_line, same_line, NULL, g_free);
    Search search = {symbols, process, blame, kind, costs};
    if (kind == LS_COST_LOST || kind == LS_COST_POSSIBLE)
        add_leaks(&search, kind == LS_COST_LOST ? LS_VERDICT_LOST : LS_VERDICT_POSSIBLE);
    else if (kind == LS_COST_MAPPED || kind == LS_COST_EVER_MAPPED)
        add_buckets(&search, process->mapping_buckets);
    else
        add_buckets(&search, process->buckets);
    search.best.total = search.total;
    return search.best;
}
