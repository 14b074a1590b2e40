#include "analysis/gains.h"

#include "base/large-array.h"
#include "graph/owners.h"
#include "types/totals.h"

enum {
    BIRTH_SAMPLES = 256,
    MOST_SORTED =
        1 << 18, /* more blocks keep the order of their addresses, which is near that of their births */
};

/* A gain, while it is being worked out. */
typedef struct Entry {
    LsGain *gain;
    LsMaker maker;
    gsize path;          /* a hash of the program's frames, from the site to the event loop */
    gboolean was_steady; /* by the checks */
    guint64 n_new, n_seen, n_bookkeeping;
    struct Entry *owner;     /* that leads the vote of its blocks */
    gint64 lead;             /* in bytes */
    const LsBlockType *type; /* or NULL */
    LsCommonType common;     /* of its blocks of that type */
    gboolean is_mixed;
    guint64 most_blocks; /* of an owner: the largest gain among its parts */
    GArray *births;      /* of an owner: a sample, as float */
    double span;
} Entry;

typedef struct {
    const LsGainEvidence *evidence;
    Entry *entries;
    guint n_entries;
    guint32 *by_stack; /* an entry's index + 1, or 0 */
    GArray *newcomers; /* guint32 */
    float *births;     /* by block, as are the standings */
    guint8 *standings;
} Survey;

static Entry *entry_of(const Survey *survey, guint32 block)
{
    guint32 number = survey->by_stack[survey->evidence->graph->stacks[block]];
    return number ? &survey->entries[number - 1] : NULL;
}

/* Equal names of files are one string. */
static gsize identify_line(const LsFrame *frame)
{
    return frame->file ? GPOINTER_TO_SIZE(frame->file) << 16 ^ frame->line : frame->location + 1;
}

static gsize hash_path(const LsBlame *blame, const GPtrArray *frames, guint site)
{
    gsize hash = 0;
    for (guint i = site; i < frames->len; i++) {
        const LsFrame *frame = g_ptr_array_index(frames, i);
        LsFrameRank rank = ls_blame_rank(blame, frame);
        if (rank == LS_RANK_EVENT_LOOP)
            break;
        if (rank >= LS_RANK_PROGRAM)
            hash = (hash + identify_line(frame)) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    }
    return hash;
}

static void add_entry(Survey *survey, LsGain *gain)
{
    const LsGainEvidence *evidence = survey->evidence;
    g_autoptr(GPtrArray) frames = ls_stack_frames(evidence->symbols, evidence->stacks, gain->stack);
    Entry *entry = &survey->entries[survey->n_entries++];
    guint site = ls_blame_find_site(evidence->blame, frames);
    *entry = (Entry){gain, ls_blame_find_maker(evidence->blame, frames),
                     hash_path(evidence->blame, frames, site), gain->pace == LS_PACE_STEADY, .owner = entry};
    survey->by_stack[gain->stack] = survey->n_entries;
    gain->is_toolkits = entry->maker == LS_MAKER_TOOLKIT;
    gain->site = identify_line(g_ptr_array_index(frames, site));
}

/* A table or an array of the program's holds what has grown, and is not itself the thing to name. It is one
 * block, or one that realloc made. */
static LsStanding judge_standing(const Survey *survey, const Entry *entry, guint32 block)
{
    const LsGainEvidence *evidence = survey->evidence;
    guint64 gained = entry->gain->amount.blocks;
    const LsBlockType *type = ls_graph_type(evidence->graph, block);
    if (gained && evidence->graph->blocks[block].call != LS_CALL_REALLOC && type->shape >= LS_SHAPE_STRUCT) {
        if (entry->maker == LS_MAKER_TOOLKIT)
            return LS_STANDING_OBJECT;
        return entry->maker >= LS_MAKER_CALL || type->is_window ? LS_STANDING_OWN_OBJECT
                                                                : LS_STANDING_CAUSED_OBJECT;
    }
    return gained > 1 && entry->maker == LS_MAKER_PROGRAM ? LS_STANDING_OWN_OBJECT : LS_STANDING_BLOCK;
}

static int rank_as_owner(const Survey *survey, guint32 block)
{
    gboolean repeats = entry_of(survey, block)->gain->amount.blocks >= LS_FEWEST_REPEATS;
    return 2 * !repeats + !ls_graph_type(survey->evidence->graph, block)->is_window;
}

/* An owner is mostly made before its parts. Stacks are numbered as they first allocate, which tells that even
 * if the mark fell in the middle of a repeat. */
static int compare_as_owners(gconstpointer first, gconstpointer second, gpointer data)
{
    const Survey *survey = data;
    const LsGraph *graph = survey->evidence->graph;
    guint32 a = *(const guint32 *)first, b = *(const guint32 *)second;
    return rank_as_owner(survey, a) - rank_as_owner(survey, b)
        ?: (graph->stacks[a] > graph->stacks[b]) - (graph->stacks[a] < graph->stacks[b])
        ?: (survey->births[a] > survey->births[b]) - (survey->births[a] < survey->births[b]);
}

static void list_newcomers(Survey *survey)
{
    const LsGainEvidence *evidence = survey->evidence;
    GArray *newcomers = survey->newcomers;
    for (guint32 block = 0; block < evidence->graph->n_blocks; block++) {
        LsVerdict verdict = evidence->verdicts[block];
        if ((verdict == LS_VERDICT_REACHABLE || verdict == LS_VERDICT_POSSIBLE) && entry_of(survey, block))
            g_array_append_val(newcomers, block);
    }
    guint32 *blocks = (guint32 *)newcomers->data;
    g_autofree float *births = ls_large_array_new(newcomers->len, sizeof(float));
    evidence->find_births(blocks, newcomers->len, births, evidence->data);
    guint kept = 0;
    for (guint i = 0; i < newcomers->len; i++) {
        guint32 block = blocks[i];
        Entry *entry = entry_of(survey, block);
        if (births[i] <= entry->gain->start)
            continue;
        entry->n_new++;
        entry->gain->last_birth = MAX(entry->gain->last_birth, births[i]);
        survey->births[block] = births[i];
        survey->standings[block] = judge_standing(survey, entry, block);
        blocks[kept++] = block;
    }
    g_array_set_size(newcomers, kept);
    if (kept <= MOST_SORTED)
        g_array_sort_with_data(newcomers, compare_as_owners, survey);
}

/* A stack goes as a whole to the owner of most of its new bytes: Boyer and Moore's vote. */
static void elect_owners(const Survey *survey, const guint32 *owners)
{
    for (guint i = 0; i < survey->newcomers->len; i++) {
        guint32 block = g_array_index(survey->newcomers, guint32, i);
        Entry *entry = entry_of(survey, block);
        Entry *choice = owners[block] == LS_NO_BLOCK ? entry : entry_of(survey, owners[block]);
        entry->n_bookkeeping += owners[block] == LS_NO_BLOCK;
        gint64 weight = (gint64)survey->evidence->graph->blocks[block].size + 1;
        entry->lead += choice == entry->owner ? weight : -weight;
        if (entry->lead < 0) {
            entry->owner = choice;
            entry->lead = -entry->lead;
        }
    }
}

/* The chosen stack may have gone to another. A ring of such choices ends where it is first entered. */
static void follow_choices(const Survey *survey)
{
    for (Entry *entry = survey->entries; entry < survey->entries + survey->n_entries; entry++) {
        Entry *top = entry;
        for (guint steps = 0; top->owner != top && steps < survey->n_entries; steps++)
            top = top->owner;
        entry->owner = top->owner = top;
        entry->gain->owner = top->gain->stack;
        entry->gain->is_bookkeeping = entry->n_bookkeeping > entry->n_new / 2;
        top->most_blocks = MAX(top->most_blocks, entry->gain->amount.blocks);
    }
}

static void count_type(Entry *entry, const LsGraph *graph, guint32 block)
{
    entry->type = entry->type ?: ls_graph_type(graph, block);
    gboolean is_same = ls_graph_type(graph, block)->name == entry->type->name;
    entry->is_mixed |= !is_same;
    if (!is_same && entry->type->name)
        return;
    const LsRole *role = ls_graph_role(graph, block);
    entry->gain->count++;
    entry->gain->is_hidden_window |= role && role->is_hidden;
    ls_common_type_add(&entry->common, graph, block);
}

/* One stack of GtkBuilder makes objects of many types. An owner's stack takes the type of its first owner,
 * and a part has one only if all its blocks agree. */
static void name_types(const Survey *survey, const guint32 *owners)
{
    const LsGraph *graph = survey->evidence->graph;
    const guint32 *blocks = (const guint32 *)survey->newcomers->data;
    for (guint i = survey->newcomers->len; i-- > 0;) {
        if (owners[blocks[i]] == blocks[i])
            entry_of(survey, blocks[i])->type = ls_graph_type(graph, blocks[i]);
    }
    for (guint i = 0; i < survey->newcomers->len; i++)
        count_type(entry_of(survey, blocks[i]), graph, blocks[i]);
    for (Entry *entry = survey->entries; entry < survey->entries + survey->n_entries; entry++) {
        LsGain *gain = entry->gain;
        gain->count = entry->n_new ? MIN(gain->count, gain->amount.blocks) : gain->amount.blocks;
        if (entry->is_mixed && entry->owner != entry)
            continue;
        gain->type = ls_common_type_get(&entry->common);
        g_autofree char *name = gain->type.name;
        gain->type.name = (char *)g_intern_string(name);
    }
}

/* One line has several stacks if a click and a key both lead to it, or if its loop was unrolled. And one call
 * may leave blocks in several of a library's tables, with no pointer between them. Entries come largest
 * first. */
static void merge_owners(const Survey *survey)
{
    g_autoptr(GHashTable) leaders = g_hash_table_new(NULL, NULL);
    for (Entry *entry = survey->entries; entry < survey->entries + survey->n_entries; entry++) {
        LsGain *gain = entry->gain;
        if (entry->owner != entry || entry->maker == LS_MAKER_TOOLKIT || gain->is_bookkeeping)
            continue;
        gboolean is_countable = gain->type.name || entry->maker == LS_MAKER_PROGRAM;
        gpointer key = GSIZE_TO_POINTER(entry->path +
                                        (is_countable ? GPOINTER_TO_SIZE(gain->type.name) : gain->count + 1));
        Entry *leader = g_hash_table_lookup(leaders, key);
        if (!leader) {
            g_hash_table_insert(leaders, key, entry);
            continue;
        }
        entry->owner = leader;
        leader->gain->count += is_countable ? gain->count : 0;
    }
}

/* Owners that repeat speak for themselves. A single one goes by the parts that were added to it. */
static void sample_births(const Survey *survey)
{
    for (guint i = 0; i < survey->newcomers->len; i++) {
        guint32 block = g_array_index(survey->newcomers, guint32, i);
        Entry *entry = entry_of(survey, block), *owner = entry->owner;
        if ((entry != owner && owner->gain->count >= LS_FEWEST_REPEATS) ||
            entry->n_seen++ % (entry->n_new / BIRTH_SAMPLES + 1))
            continue;
        owner->births = owner->births ?: g_array_new(FALSE, FALSE, sizeof(float));
        g_array_append_val(owner->births, survey->births[block]);
    }
}

static int compare_floats(gconstpointer first, gconstpointer second)
{
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* Sets the span of its births, without the first and last tenth. Returns whether they came at several
 * moments, and over a fair part of the time in which they could. */
static gboolean measure_births(Entry *owner)
{
    g_array_sort(owner->births, compare_floats);
    const float *births = (const float *)owner->births->data;
    guint first = owner->births->len / 10, last = owner->births->len - 1 - first, moments = 1;
    for (guint i = first; i < last; i++)
        moments += births[i + 1] > births[i];
    owner->span = births[last] - births[first];
    return moments >= LS_FEWEST_REPEATS && owner->most_blocks >= LS_FEWEST_REPEATS &&
           owner->span >= (owner->gain->end - owner->gain->start) / 10;
}

static gboolean is_incidental(const Entry *owner)
{
    gboolean is_object = owner->type && owner->type->shape >= LS_SHAPE_STRUCT;
    gboolean repeats = owner->gain->pace == LS_PACE_STEADY || owner->gain->count >= LS_FEWEST_REPEATS;
    return owner->maker < (repeats ? LS_MAKER_LIBRARY : is_object ? LS_MAKER_CALL : LS_MAKER_TEMPLATE);
}

/* What came in a far shorter time than the steady findings is a cache that filled once. */
static void judge_paces(const Survey *survey)
{
    double longest = 0;
    for (Entry *entry = survey->entries; entry < survey->entries + survey->n_entries; entry++) {
        if (entry->births && measure_births(entry)) {
            entry->gain->pace = LS_PACE_STEADY;
            longest = is_incidental(entry) ? longest : MAX(longest, entry->span);
        }
    }
    for (Entry *entry = survey->entries; entry < survey->entries + survey->n_entries; entry++) {
        LsGain *gain = entry->gain;
        if (entry->births && gain->amount.blocks && !entry->was_steady && entry->span < longest / 4)
            gain->pace = LS_PACE_ONCE;
        gain->is_incidental = is_incidental(entry);
        g_clear_pointer(&entry->births, g_array_unref);
    }
}

void ls_attribute_gains(const GPtrArray *gains, const LsGainEvidence *evidence)
{
    guint32 n_blocks = evidence->graph->n_blocks;
    g_autofree Entry *entries = g_new(Entry, gains->len);
    g_autofree guint32 *by_stack = g_new0(guint32, evidence->stacks->len);
    g_autoptr(GArray) newcomers = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autofree float *births = ls_large_array_new(n_blocks, sizeof(float));
    g_autofree guint8 *standings = ls_large_array_new(n_blocks, 1);
    Survey survey = {evidence, entries, 0, by_stack, newcomers, births, standings};
    for (guint i = 0; i < gains->len; i++)
        add_entry(&survey, g_ptr_array_index(gains, i));
    list_newcomers(&survey);
    g_autofree guint32 *owners = ls_find_owners(evidence->graph, evidence->verdicts, standings, newcomers);
    elect_owners(&survey, owners);
    follow_choices(&survey);
    name_types(&survey, owners);
    merge_owners(&survey);
    follow_choices(&survey);
    sample_births(&survey);
    judge_paces(&survey);
}
