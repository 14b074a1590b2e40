#include "analysis/share-ledger.h"

#include "analysis/call-path.h"

#include <string.h>

/* A look at a site takes about 4 ns, and finding its line, which is done once, about 200 ns. */
#define INTERVAL_PER_SITE 0.6e-6
enum { MOST_SEARCHES = 1 << 16, SEARCHES_PER_SECOND = 20000 };

/* A site with the heap's bytes over this divisor is searched even when there is no time for the others. */
enum { LARGE_SITE_DIVISOR = 4096 };

/* The points that await names keep this many holdings in all, and each gets a part of what is left. */
enum { MOST_WAITING = 1 << 18, WAITING_DIVISOR = 32 };

enum { PAGE_SITES = 128 };

typedef struct {
    guint64 key; /* first, for the table that finds it */
    guint32 number;
    guint32 site;    /* the first that was found */
    LsStackId stack; /* that site's, without the frames inside the line */
    guint64 bytes;   /* in the point at hand */
} Line;

typedef struct {
    guint64 bytes;
    guint32 site;
} Holding;

/* A point that had sites without names. */
typedef struct {
    double time;
    guint64 live_bytes;
    guint n_stacks;
    GArray *holdings; /* Holding; a known line's sum stands as that of its first site */
} Census;

struct LsShareLedger {
    GArray *stacks, *sites;
    guint n_named; /* the stacks below this have all their names */

    GPtrArray *lines; /* a line's number is its position plus one */
    GHashTable *lines_by_key, *lines_by_frame;
    GPtrArray *pages;   /* each NULL, or the line numbers of PAGE_SITES sites, with 0 for unknown */
    GPtrArray *holders; /* the lines with bytes in the point at hand */
    double searches;    /* that there is time for */
    double last_time;

    GQueue waiting; /* Census, oldest first */
    guint n_waiting_holdings;
};

LsShareLedger *ls_share_ledger_new(GArray *stacks, GArray *sites)
{
    LsShareLedger *ledger = g_new(LsShareLedger, 1);
    *ledger = (LsShareLedger){
        .stacks = g_array_ref(stacks),
        .sites = g_array_ref(sites),
        .n_named = LS_FIRST_STACK,
        .lines = g_ptr_array_new_with_free_func(g_free),
        .lines_by_key = g_hash_table_new(g_int64_hash, g_int64_equal),
        .lines_by_frame = g_hash_table_new(NULL, NULL),
        .pages = g_ptr_array_new_with_free_func(g_free),
        .holders = g_ptr_array_new(),
        .searches = MOST_SEARCHES,
    };
    return ledger;
}

static void free_census(gpointer data)
{
    g_array_unref(((Census *)data)->holdings);
    g_free(data);
}

void ls_share_ledger_free(LsShareLedger *ledger)
{
    g_array_unref(ledger->stacks);
    g_array_unref(ledger->sites);
    g_hash_table_unref(ledger->lines_by_key);
    g_hash_table_unref(ledger->lines_by_frame);
    g_ptr_array_unref(ledger->lines);
    g_ptr_array_unref(ledger->pages);
    g_ptr_array_unref(ledger->holders);
    g_queue_clear_full(&ledger->waiting, free_census);
    g_free(ledger);
}

static const LsSite *site_at(const LsShareLedger *ledger, guint32 site)
{
    return &g_array_index(ledger->sites, LsSite, site);
}

static Line *search_line(LsShareLedger *ledger, const LsFunctions *functions, guint32 site)
{
    LsStackId stack = site_at(ledger, site)->stack;
    const LsFrame *frame = ls_functions_trim(functions, ledger->stacks, LS_TRIM_TO_SITE, &stack);
    gpointer frame_index = GUINT_TO_POINTER(ls_functions_frame_index(functions, frame));
    Line *line = g_hash_table_lookup(ledger->lines_by_frame, frame_index);
    if (line)
        return line;
    Line fresh = {ls_line_key(functions, frame), ledger->lines->len + 1, site, stack};
    line = g_hash_table_lookup(ledger->lines_by_key, &fresh.key);
    if (!line) {
        line = g_memdup2(&fresh, sizeof fresh);
        g_ptr_array_add(ledger->lines, line);
        g_hash_table_add(ledger->lines_by_key, line);
    }
    g_hash_table_insert(ledger->lines_by_frame, frame_index, line);
    return line;
}

/* The site's stack has its names. */
static void add_to_line(LsShareLedger *ledger, const LsFunctions *functions, Holding holding,
                        guint64 live_bytes)
{
    guint32 **page = (guint32 **)&ledger->pages->pdata[holding.site / PAGE_SITES];
    guint place = holding.site % PAGE_SITES;
    if (!*page || !(*page)[place]) {
        if (site_at(ledger, holding.site)->stack < LS_FIRST_STACK ||
            (ledger->searches < 1 && holding.bytes < live_bytes / LARGE_SITE_DIVISOR))
            return;
        if (!*page)
            *page = g_new0(guint32, PAGE_SITES);
        (*page)[place] = search_line(ledger, functions, holding.site)->number;
        ledger->searches--;
    }
    Line *line = ledger->lines->pdata[(*page)[place] - 1];
    if (!line->bytes)
        g_ptr_array_add(ledger->holders, line);
    line->bytes += holding.bytes;
}

/* Empties the lines for the next point. */
static void take_largest(LsShareLedger *ledger, LsStackBytes top[LS_TIMELINE_TOP])
{
    memset(top, 0, LS_TIMELINE_TOP * sizeof *top);
    for (guint i = 0; i < ledger->holders->len; i++) {
        Line *line = ledger->holders->pdata[i];
        guint place = LS_TIMELINE_TOP - 1;
        if (line->bytes > top[place].bytes) {
            for (; place > 0 && top[place - 1].bytes < line->bytes; place--)
                top[place] = top[place - 1];
            top[place] = (LsStackBytes){line->bytes, line->stack};
        }
        line->bytes = 0;
    }
    g_ptr_array_set_size(ledger->holders, 0);
}

/* Keeps the first `room` holdings and all large ones, of which there are at most as many again. */
static void note_holding(Census *census, Holding holding, guint room)
{
    if (room && (census->holdings->len < room || holding.bytes > census->live_bytes / room))
        g_array_append_val(census->holdings, holding);
}

void ls_share_ledger_fill(LsShareLedger *ledger, const LsFunctions *functions, GArray *points)
{
    if (functions)
        ls_share_ledger_amend(ledger, functions, points);
    LsTimelinePoint *point = &g_array_index(points, LsTimelinePoint, points->len - 1);
    ledger->searches =
        MIN(ledger->searches + (point->time - ledger->last_time) * SEARCHES_PER_SECOND, MOST_SEARCHES);
    ledger->last_time = point->time;
    g_ptr_array_set_size(ledger->pages, (gint)(ledger->sites->len / PAGE_SITES + 1));

    guint room = (MOST_WAITING - ledger->n_waiting_holdings) / WAITING_DIVISOR;
    g_autoptr(GArray) holdings = g_array_new(FALSE, FALSE, sizeof(Holding));
    Census census = {point->time, point->live_bytes, ledger->stacks->len, holdings};
    for (guint32 i = 0; i < ledger->sites->len; i++) {
        const LsSite *site = site_at(ledger, i);
        if (site->live_bytes && functions && site->stack < ledger->n_named)
            add_to_line(ledger, functions, (Holding){site->live_bytes, i}, point->live_bytes);
        else if (site->live_bytes)
            note_holding(&census, (Holding){site->live_bytes, i}, room);
    }
    if (holdings->len) {
        for (guint i = 0; i < ledger->holders->len; i++) {
            const Line *line = ledger->holders->pdata[i];
            note_holding(&census, (Holding){line->bytes, line->site}, room);
        }
        ledger->n_waiting_holdings += g_array_ref(holdings)->len;
        g_queue_push_tail(&ledger->waiting, g_memdup2(&census, sizeof census));
    }
    take_largest(ledger, point->top);
}

/* The point may have been thinned out since. */
static void amend_point(LsShareLedger *ledger, const LsFunctions *functions, const Census *census,
                        GArray *points)
{
    for (guint n = points->len; n-- > 0;) {
        LsTimelinePoint *point = &g_array_index(points, LsTimelinePoint, n);
        if (point->time < census->time)
            break;
        if (point->time > census->time || point->live_bytes != census->live_bytes)
            continue;
        for (guint i = 0; i < census->holdings->len; i++)
            add_to_line(ledger, functions, g_array_index(census->holdings, Holding, i), census->live_bytes);
        take_largest(ledger, point->top);
    }
}

void ls_share_ledger_amend(LsShareLedger *ledger, const LsFunctions *functions, GArray *points)
{
    /* A node comes after its parent, so its own location is all that it may still lack. */
    while (ledger->n_named < ledger->stacks->len &&
           g_array_index(ledger->stacks, LsStackNode, ledger->n_named).location <
               functions->symbols->locations->len)
        ledger->n_named++;

    Census *census;
    while ((census = g_queue_peek_head(&ledger->waiting)) && census->n_stacks <= ledger->n_named) {
        amend_point(ledger, functions, census, points);
        ledger->n_waiting_holdings -= census->holdings->len;
        free_census(g_queue_pop_head(&ledger->waiting));
    }
}

double ls_share_ledger_interval(const LsShareLedger *ledger)
{
    return ledger->sites->len * INTERVAL_PER_SITE;
}

gboolean ls_share_ledger_awaits_names(const LsShareLedger *ledger)
{
    return ledger->waiting.length > 0;
}
