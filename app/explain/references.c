/* Nothing says which reference a release gives back. But a pair is nearly always the work of one call, one
 * function or one module, so the closest pairs are cancelled first. */
#include "explain/references.h"

#include "explain/lines.h"
#include "snapshot/snapshot.h"

/* How alike an acquisition and a release are. Each level outweighs any number of shared frames. */
enum { LEVEL = 1 << 16, SAME_MODULE = 1, SAME_FILE, SAME_FUNCTION, HANDED_UP, SAME_STATEMENT, SAME_CALL };

/* The changes in one direction from one stack. */
typedef struct {
    LsStackId stack;
    gboolean is_release, is_first;
    guint32 left;
    guint earliest, latest; /* positions among the changes */
    GPtrArray *frames;      /* const LsFrame, innermost first */
    guint actor;            /* the frame that asked for the change */
    guint site;             /* the first of the user's own from there on, or else the actor */
    guint receiver;         /* the outermost frame that a reference can have been returned to */
    guint blamed;           /* in place of the site, the frame that it was returned to; or 0 */
} Group;

typedef struct {
    Group *taken, *released;
    int score;
} Pair;

static const LsFrame *frame_of(const Group *group, guint position)
{
    return g_ptr_array_index(group->frames, position);
}

static gboolean is_same_function(const LsFrame *a, const LsFrame *b)
{
    return a->function && g_strcmp0(a->function, b->function) == 0;
}

static gboolean is_named(const LsFrame *frame, const char *pattern)
{
    return frame->function && g_regex_match_simple(pattern, frame->function, G_REGEX_RAW, 0);
}

/* Whether the frame only does the counting for its caller. */
static gboolean is_counter(LsProbe *probe, const Group *group, guint position)
{
    const LsFrame *frame = frame_of(group, position);
    const LsModule *module = ls_frame_module(ls_probe_get_symbols(probe), frame);
    if (module && module->system)
        return position == 0 || is_named(frame, "^g_(object|clear)_(ref|unref|ref_sink|object)$") ||
               (group->is_first && strstr(module->path, "/libgobject-"));
    /* A container's destructor is the same function that releases its elements.
     */
    for (guint i = 0; i < position; i++) {
        if (is_same_function(frame_of(group, i), frame) &&
            ls_blame_role(ls_probe_get_blame(probe), frame) == LS_FRAME_OWN)
            return FALSE;
    }
    return ls_blame_role(ls_probe_get_blame(probe), frame) != LS_FRAME_OWN ||
           is_named(frame, "(^|[^A-Za-z])(un|inc|dec|add)?_?[rR]ef([^a-z]|$)|[a-z](Unr|R)ef([^a-z]|$)|[rR]"
                           "etain|_(INC|DEC)REF|^glib_auto|unrefp$") ||
           (frame->file == frame_of(group, 0)->file &&
            is_named(frame, "(?i)(release|acquire|hold|grab|drop|copy|clone|free|_put|_inc|_dec)($|[_(])"));
}

static void find_actor(LsProbe *probe, Group *group)
{
    while (group->actor + 1 < group->frames->len && is_counter(probe, group, group->actor))
        group->actor++;
    group->site = group->actor;
    while (group->site < group->frames->len &&
           ls_blame_role(ls_probe_get_blame(probe), frame_of(group, group->site)) != LS_FRAME_OWN)
        group->site++;
    if (group->site == group->frames->len)
        group->site = group->actor;
    group->receiver = group->actor;
    while (group->receiver + 1 < group->frames->len &&
           ls_probe_find_frames_result(probe, frame_of(group, group->receiver)).may_be_pointer)
        group->receiver++;
}

static void clear_group(gpointer data)
{
    g_ptr_array_unref(((Group *)data)->frames);
}

static GArray *group_changes(const GArray *changes, LsProbe *probe, const GArray *stacks)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_array_set_clear_func(groups, clear_group);
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < changes->len; i++) {
        const LsCountChange *change = &g_array_index(changes, LsCountChange, i);
        gpointer key = GSIZE_TO_POINTER((gsize)change->stack << 2 | (change->delta < 0) << 1 | (i == 0));
        if (change->stack < LS_FIRST_STACK)
            continue;
        if (!g_hash_table_contains(positions, key)) {
            Group group = {change->stack,
                           change->delta < 0,
                           i == 0,
                           0,
                           i,
                           .frames = ls_stack_frames(ls_probe_get_symbols(probe), stacks, change->stack)};
            find_actor(probe, &group);
            g_hash_table_insert(positions, key, GUINT_TO_POINTER(groups->len));
            g_array_append_val(groups, group);
        }
        Group *group = &g_array_index(groups, Group, GPOINTER_TO_UINT(g_hash_table_lookup(positions, key)));
        group->left += ABS(change->delta);
        group->latest = i;
    }
    return groups;
}

static guint count_callers(const Group *group, guint position)
{
    return group->frames->len - 1 - position;
}

static guint count_shared_frames(const Group *a, const Group *b)
{
    guint count = 0;
    while (count < MIN(a->frames->len, b->frames->len)) {
        const LsFrame *first = frame_of(a, count_callers(a, count)),
                      *second = frame_of(b, count_callers(b, count));
        /* A frame with inlined calls is at another location for each of them. */
        if (first != second && !(first->line && first->line == second->line && first->file == second->file))
            break;
        count++;
    }
    return count;
}

static gboolean is_same_module(const LsSymbols *symbols, const Group *a, const Group *b)
{
    return ls_frame_module(symbols, frame_of(a, a->actor)) == ls_frame_module(symbols, frame_of(b, b->actor));
}

static int judge_level(const LsSymbols *symbols, const Group *taken, const Group *released, guint shared)
{
    const LsFrame *actor = frame_of(released, released->actor), *other = frame_of(taken, taken->actor);
    guint depth = count_callers(released, released->actor);
    gboolean is_within_call = depth <= shared && depth <= count_callers(taken, taken->actor) &&
                              is_same_function(actor, frame_of(taken, count_callers(taken, depth)));
    gboolean is_direct = released->actor == released->site;
    if (is_within_call && (taken->is_first ? is_direct : depth == count_callers(taken, taken->actor)))
        return SAME_CALL;
    /* Within one call of a library, or as in consume(ref(object)). */
    guint site_depth = count_callers(released, released->site);
    if (!taken->is_first &&
        (is_direct ? shared > count_callers(taken, taken->site)
                   : shared > site_depth && frame_of(taken, count_callers(taken, site_depth)) ==
                                                frame_of(released, released->site)))
        return SAME_STATEMENT;
    /* What a callee has taken, and cannot have returned, is not for its caller to release. */
    if (is_within_call && is_direct)
        return depth >= count_callers(taken, taken->receiver) ? HANDED_UP : 0;
    if (is_same_function(actor, other))
        return SAME_FUNCTION;
    if (actor->file && actor->file == other->file)
        return SAME_FILE;
    return is_same_module(symbols, taken, released) ? SAME_MODULE : 0;
}

static int score_pair(const LsSymbols *symbols, const Group *taken, const Group *released)
{
    guint shared = count_shared_frames(taken, released);
    int level = judge_level(symbols, taken, released, shared);
    /* A function that makes an object, and takes one more reference, most likely stores the second. In all
     * other ties, the first reference is the last to go. */
    gboolean is_preferred = taken->is_first == (level == SAME_CALL);
    /* A release in some other call is rather for a reference that was stored than for one that was returned.
     */
    gboolean is_stored = level < HANDED_UP && taken->receiver == taken->actor;
    return level * LEVEL + is_preferred * LEVEL / 2 + is_same_module(symbols, taken, released) * LEVEL / 4 +
           is_stored * LEVEL / 8 + (int)shared;
}

static int compare_pairs(gconstpointer first, gconstpointer second)
{
    const Pair *a = first, *b = second;
    if (a->score != b->score)
        return b->score - a->score;
    return ABS((int)(a->released->earliest - a->taken->latest)) -
           ABS((int)(b->released->earliest - b->taken->latest));
}

static GArray *list_pairs(const LsSymbols *symbols, const GArray *groups)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    Group *all = (Group *)groups->data;
    for (Group *taken = all; taken < all + groups->len; taken++) {
        for (Group *released = all; !taken->is_release && released < all + groups->len; released++) {
            if (released->is_release && taken->earliest < released->latest)
                g_array_append_vals(pairs, &(Pair){taken, released, score_pair(symbols, taken, released)}, 1);
        }
    }
    g_array_sort(pairs, compare_pairs);
    return pairs;
}

/* Code that takes a reference by itself comes before a library that does so for it. */
static int rank_suspect(const Group *group)
{
    gboolean is_direct = group->actor == group->site;
    return group->is_first ? 1 : is_direct ? 0 : 2;
}

static int compare_suspects(gconstpointer first, gconstpointer second)
{
    const Group *a = *(const Group *const *)first, *b = *(const Group *const *)second;
    return rank_suspect(a) - rank_suspect(b) ?: (int)(b->left - a->left);
}

/* After `return ref(object)`, the reference is for the first caller to release that returns something else.
 */
static void follow_returns(LsProbe *probe, Group *group)
{
    const char *type = ls_probe_find_frames_result(probe, frame_of(group, group->site)).type;
    if (group->is_first || group->actor != group->site || !type ||
        !ls_line_returns(frame_of(group, group->site)))
        return;
    for (guint i = group->site;
         i < group->receiver &&
         g_strcmp0(ls_probe_find_frames_result(probe, frame_of(group, i)).type, type) == 0 &&
         ls_blame_role(ls_probe_get_blame(probe), frame_of(group, i + 1)) == LS_FRAME_OWN;
         i++)
        group->blamed = i + 1;
}

static void add_reference(LsExplanation *explanation, const Group *group, guint32 count)
{
    g_array_append_vals(
        explanation->references,
        &(LsReference){(gint32)count, group->is_first, group->stack, MAX(group->site, group->blamed)}, 1);
}

static void hand_up(Group *first, guint32 receiver)
{
    for (guint i = first->frames->len; i-- > first->site;)
        first->blamed = frame_of(first, i)->location == receiver ? i : first->blamed;
}

void ls_references_match(const GArray *changes, LsProbe *probe, guint32 receiver, LsExplanation *explanation)
{
    const LsSymbols *symbols = ls_probe_get_symbols(probe);
    g_autoptr(GArray) groups = group_changes(changes, probe, explanation->stacks);
    if (groups->len && g_array_index(groups, Group, 0).is_first)
        hand_up(&g_array_index(groups, Group, 0), receiver);
    g_autoptr(GArray) pairs = list_pairs(symbols, groups);
    const Pair *first_pair = NULL;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        guint32 count = MIN(pair->taken->left, pair->released->left);
        pair->taken->left -= count;
        pair->released->left -= count;
        explanation->n_balanced += count;
        first_pair = count && pair->taken->is_first ? pair : first_pair;
    }
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    gboolean is_first_in_doubt = FALSE;
    for (guint i = 0; i < groups->len; i++) {
        Group *group = &g_array_index(groups, Group, i);
        if (group->is_release || !group->left)
            continue;
        follow_returns(probe, group);
        g_ptr_array_add(suspects, group);
        is_first_in_doubt |=
            first_pair && !first_pair->taken->left &&
            score_pair(symbols, group, first_pair->released) / LEVEL == first_pair->score / LEVEL;
    }
    if (is_first_in_doubt)
        g_ptr_array_add(suspects, first_pair->taken);
    g_ptr_array_sort(suspects, compare_suspects);
    for (guint i = 0; i < suspects->len; i++) {
        const Group *group = g_ptr_array_index(suspects, i);
        add_reference(explanation, group, MAX(group->left, 1));
        explanation->count += group->left;
    }
}
