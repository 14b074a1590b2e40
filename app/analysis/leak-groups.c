#include "analysis/leak-groups.h"

#include "analysis/outcome.h"
#include "analysis/top-site.h"
#include "snapshot/explained.h"
#include "snapshot/wording.h"

/* Bounds the search for callers in a group of a million stacks. */
enum { MOST_COMPARED_MEMBERS = 200 };

typedef struct {
    LsLeakMember member;
    const LsFrame *site;
    gboolean is_explained;
    const LsFrame *answer; /* of its explanation, or NULL */
    guint place;           /* of its group, from 1 */
} Candidate;

/* Each test program may have a copy of the code, so a line counts for more than an address. */
static gboolean same_place(const LsFrame *a, const LsFrame *b)
{
    if (!a->file || !b->file)
        return a == b;
    return a->line == b->line && g_str_equal(a->file, b->file) && g_strcmp0(a->function, b->function) == 0;
}

static const char *title_type(const LsLeak *leak)
{
    return ls_type_is_worth_a_title(leak->type.name) ? leak->type.name : NULL;
}

static guint hash_candidate(gconstpointer key)
{
    const LsFrame *site = ((const Candidate *)key)->site;
    return site->file ? g_str_hash(site->file) + site->line : site->location;
}

static gboolean belong_together(gconstpointer one, gconstpointer other)
{
    const Candidate *first = one, *second = other;
    const LsLeak *a = first->member.leak, *b = second->member.leak;
    return a->verdict == b->verdict && a->is_weakly_held == b->is_weakly_held &&
           same_place(first->site, second->site) && g_strcmp0(title_type(a), title_type(b)) == 0 &&
           g_strcmp0(a->unloaded_holder, b->unloaded_holder) == 0;
}

static int compare_leaks(const LsLeak *a, const LsLeak *b)
{
    guint64 first = ls_leak_total(a).bytes, second = ls_leak_total(b).bytes;
    return a->verdict != b->verdict ? (int)a->verdict - (int)b->verdict : (first < second) - (first > second);
}

static int compare_candidates(gconstpointer one, gconstpointer other)
{
    const Candidate *a = one, *b = other;
    return (!a->answer - !b->answer) ?: (b->is_explained - a->is_explained) ?: compare_leaks(a->member.leak, b->member.leak);
}

static int compare_groups(gconstpointer one, gconstpointer other)
{
    return compare_leaks(&((const LsLeakGroup *)one)->sum, &((const LsLeakGroup *)other)->sum);
}

static const LsFrame *find_answer(const LsSymbols *symbols, const LsExplanation *explanation)
{
    if (ls_explanation_leads_with_references(explanation)) {
        const LsReference *first = &g_array_index(explanation->references, LsReference, 0);
        return ls_explanation_frame(symbols, explanation, first->stack, first->site);
    }
    const LsStep *drop = ls_explanation_drop(explanation);
    return drop ? ls_explanation_frame(symbols, explanation, drop->stack, drop->site) : NULL;
}

static void add_candidates(GArray *candidates, const LsSnapshot *snapshot, const LsProcess *process,
                           const LsBlame *blame)
{
    const LsCheck *check = ls_process_last_check(process);
    for (guint i = 0; check && i < check->leaks->len; i++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        if (leak->verdict != LS_VERDICT_LOST && leak->verdict != LS_VERDICT_POSSIBLE)
            continue;
        const LsFrame *site = ls_site_of_stack(snapshot->symbols, process, blame, leak->stack).site;
        Candidate candidate = {{process, leak},
                               ls_frame_unrecorded_size(snapshot->symbols, site) ? NULL : site};
        const LsExplanation *explanation = ls_snapshot_find_leak_explanation(snapshot, process, leak);
        candidate.is_explained = explanation != NULL;
        candidate.answer = explanation ? find_answer(snapshot->symbols, explanation) : NULL;
        g_array_append_val(candidates, candidate);
    }
}

static void clear_group(gpointer data)
{
    LsLeakGroup *group = data;
    g_array_unref(group->members);
    g_ptr_array_unref(group->processes);
}

static void start_group(GArray *groups, const Candidate *first)
{
    LsLeakGroup group = {*first->member.leak, first->member.process, first->site,
                         g_array_new(FALSE, FALSE, sizeof(LsLeakMember)), g_ptr_array_new()};
    g_array_append_val(group.members, first->member);
    g_array_append_val(groups, group);
}

static void join_group(LsLeakGroup *group, LsLeakMember member)
{
    g_array_append_val(group->members, member);
    ls_amount_add(&group->sum.amount, member.leak->amount);
    ls_amount_add(&group->sum.indirect, member.leak->indirect);
    ls_amount_add(&group->sum.fresh, member.leak->fresh);
    if (member.leak->type.references != group->sum.type.references)
        group->sum.type.references = 0;
}

/* The same in every process, since they share their locations. */
static gsize hash_stack(LsLeakMember member)
{
    const GArray *stacks = member.process->stacks;
    gsize hash = 1;
    for (LsStackId id = member.leak->stack; id >= LS_FIRST_STACK;) {
        const LsStackNode *node = &g_array_index(stacks, LsStackNode, id);
        hash = (hash ^ hash >> 29 ^ node->location) * 0x9e3779b97f4a7c15;
        id = node->parent;
    }
    return hash;
}

static void count_members(LsLeakGroup *group)
{
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL), stacks = g_hash_table_new(NULL, NULL);
    const LsLeakMember *members = (const LsLeakMember *)group->members->data;
    for (guint i = 0; i < group->members->len; i++) {
        if (g_hash_table_add(processes, (gpointer)members[i].process))
            g_ptr_array_add(group->processes, (gpointer)members[i].process);
    }
    for (guint i = 0; group->processes->len > 1 && i < group->members->len; i++)
        g_hash_table_add(stacks, GSIZE_TO_POINTER(hash_stack(members[i])));
    group->n_stacks = g_hash_table_size(stacks) ?: group->members->len;
}

/* The place of an earlier one that was dropped at the same line, or 0. Those with an answer come first. */
static guint find_same_answer(const GArray *candidates, guint index)
{
    const Candidate *all = (const Candidate *)candidates->data, *wanted = &all[index];
    for (guint i = 0; wanted->site && i < index; i++) {
        if (all[i].site && belong_together(&all[i], wanted) && same_place(all[i].answer, wanted->answer))
            return all[i].place;
    }
    return 0;
}

GArray *ls_group_leaks(const LsSnapshot *snapshot, const LsBlame *blame)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (guint i = 0; i < snapshot->processes->len; i++) {
        if (!ls_process_is_system_tool(snapshot, snapshot->processes->pdata[i]))
            add_candidates(candidates, snapshot, snapshot->processes->pdata[i], blame);
    }
    g_array_sort(candidates, compare_candidates);

    GArray *groups = g_array_new(FALSE, FALSE, sizeof(LsLeakGroup));
    g_array_set_clear_func(groups, clear_group);
    g_autoptr(GHashTable) places = g_hash_table_new(hash_candidate, belong_together); /* from 1 */
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        guint first = candidate->site ? GPOINTER_TO_UINT(g_hash_table_lookup(places, candidate)) : 0;
        candidate->place = candidate->answer ? find_same_answer(candidates, i) : first;
        if (candidate->place) {
            join_group(&g_array_index(groups, LsLeakGroup, candidate->place - 1), candidate->member);
            continue;
        }
        start_group(groups, candidate);
        candidate->place = groups->len;
        if (candidate->site && !first)
            g_hash_table_insert(places, candidate, GUINT_TO_POINTER(candidate->place));
    }
    for (guint i = 0; i < groups->len; i++)
        count_members(&g_array_index(groups, LsLeakGroup, i));
    g_array_sort(groups, compare_groups);
    return groups;
}

/* From the site outwards, less those of a lesser role. */
static GPtrArray *list_callers(const LsSymbols *symbols, const LsBlame *blame, LsLeakMember member)
{
    g_autoptr(GPtrArray) frames = ls_stack_frames(symbols, member.process->stacks, member.leak->stack);
    GPtrArray *callers = g_ptr_array_new();
    guint site = ls_blame_find_site(blame, frames);
    for (guint i = site; i < frames->len; i++) {
        if (ls_blame_role(blame, frames->pdata[i]) >= ls_blame_role(blame, frames->pdata[site]))
            g_ptr_array_add(callers, frames->pdata[i]);
    }
    return callers;
}

GPtrArray *ls_leak_group_list_other_callers(const LsLeakGroup *group, const LsSymbols *symbols,
                                            const LsBlame *blame, guint most)
{
    GPtrArray *found = g_ptr_array_new();
    const LsLeakMember *members = (const LsLeakMember *)group->members->data;
    g_autoptr(GPtrArray) shown = list_callers(symbols, blame, members[0]);
    for (guint i = 1; i < MIN(group->members->len, MOST_COMPARED_MEMBERS) && found->len < most; i++) {
        g_autoptr(GPtrArray) other = list_callers(symbols, blame, members[i]);
        guint depth = 0;
        while (depth < MIN(shown->len, other->len) && same_place(shown->pdata[depth], other->pdata[depth]))
            depth++;
        if (depth < other->len &&
            !g_ptr_array_find_with_equal_func(found, other->pdata[depth], (GEqualFunc)same_place, NULL))
            g_ptr_array_add(found, other->pdata[depth]);
    }
    return found;
}
