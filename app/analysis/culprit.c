#include "analysis/culprit.h"

typedef struct {
    LsCulprit culprit;
    guint64 largest_stack; /* its cost */
} Suspect;

typedef struct {
    const LsSymbols *symbols;
    const LsProcess *process;
    const LsBlame *blame;
    LsCharge charge;
    GHashTable *suspects; /* LsFrame -> Suspect */
    LsCulprit leader;
    guint64 total;
} Inquiry;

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

static const LsFrame *find_site(const Inquiry *inquiry, LsStackId stack)
{
    const LsStackNode *node = &g_array_index(inquiry->process->stacks, LsStackNode, stack);
    const LsLocation *location = ls_symbols_location(inquiry->symbols, node->location);
    const LsFrame *innermost = ls_symbols_frame(inquiry->symbols, location->first_frame);
    if (inquiry->charge == LS_CHARGE_SAMPLES || ls_blame_role(inquiry->blame, innermost) == LS_FRAME_OWN)
        return innermost;
    g_autoptr(GPtrArray) frames = ls_stack_frames(inquiry->symbols, inquiry->process->stacks, stack);
    return g_ptr_array_index(frames, ls_blame_find_site(inquiry->blame, frames));
}

static void accuse(Inquiry *inquiry, LsStackId stack, guint64 cost)
{
    inquiry->total += cost;
    if (stack < LS_FIRST_STACK)
        return;
    const LsFrame *site = find_site(inquiry, stack);
    Suspect *suspect = g_hash_table_lookup(inquiry->suspects, site);
    if (!suspect) {
        suspect = g_new0(Suspect, 1);
        suspect->culprit = (LsCulprit){.site = site, .stack = stack};
        g_hash_table_insert(inquiry->suspects, (gpointer)site, suspect);
    }
    suspect->culprit.cost += cost;
    if (cost > suspect->largest_stack) {
        suspect->largest_stack = cost;
        suspect->culprit.stack = stack;
    }
    if (!inquiry->leader.site || suspect->culprit.cost > inquiry->leader.cost)
        inquiry->leader = suspect->culprit;
}

static void accuse_leaks(Inquiry *inquiry, LsVerdict verdict)
{
    const LsCheck *check = ls_process_last_check(inquiry->process);
    for (guint i = 0; check && i < check->leaks->len; i++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        if (leak->verdict == verdict)
            accuse(inquiry, leak->stack, ls_leak_total(leak).bytes);
    }
}

static void accuse_growth(Inquiry *inquiry)
{
    for (guint i = 0; i < inquiry->process->growth->len; i++) {
        const LsGrowth *growth = &g_array_index(inquiry->process->growth, LsGrowth, i);
        accuse(inquiry, growth->stack, growth->gain.bytes);
    }
}

static guint64 cost_of_site(const Inquiry *inquiry, const LsSite *site, guint index)
{
    const GArray *accesses = inquiry->process->accesses;
    switch (inquiry->charge) {
    case LS_CHARGE_FREED:
        return site->peak_bytes - MIN(site->peak_bytes, site->live_bytes);
    case LS_CHARGE_MAPPED:
        return site->live_bytes;
    case LS_CHARGE_EVER_MAPPED:
        return site->bytes;
    case LS_CHARGE_SAMPLES:
        return site->samples;
    default:
        return index < accesses->len ? g_array_index(accesses, LsAccess, index).accesses : 0;
    }
}

static void accuse_sites(Inquiry *inquiry, const GArray *sites)
{
    for (guint i = 0; i < sites->len; i++) {
        const LsSite *site = &g_array_index(sites, LsSite, i);
        guint64 cost = cost_of_site(inquiry, site, i);
        if (cost > 0)
            accuse(inquiry, site->stack, cost);
    }
}

LsCulprit ls_find_culprit(const LsSymbols *symbols, const LsProcess *process, const LsBlame *blame,
                          LsCharge charge)
{
    g_autoptr(GHashTable) suspects = charge == LS_CHARGE_SAMPLES
                                         ? g_hash_table_new_full(hash_function, same_function, NULL, g_free)
                                         : g_hash_table_new_full(hash_line, same_line, NULL, g_free);
    Inquiry inquiry = {symbols, process, blame, charge, suspects};
    if (charge == LS_CHARGE_LOST || charge == LS_CHARGE_POSSIBLE)
        accuse_leaks(&inquiry, charge == LS_CHARGE_LOST ? LS_VERDICT_LOST : LS_VERDICT_POSSIBLE);
    else if (charge == LS_CHARGE_GROWTH)
        accuse_growth(&inquiry);
    else if (charge == LS_CHARGE_MAPPED || charge == LS_CHARGE_EVER_MAPPED)
        accuse_sites(&inquiry, process->mapping_sites);
    else
        accuse_sites(&inquiry, process->sites);
    inquiry.leader.total = inquiry.total;
    return inquiry.leader;
}
