#include "explain/neighbours.h"

#include "explain/copies.h"
#include "explain/history.h"
#include "snapshot/snapshot.h"

/* A pointer that dangles names each block that gets its address, so a slot counts only a few times. */
enum { WORD = sizeof(guint64), MOST_RELEASES = 4, MOST_USES = 100, NEAREST_FRAMES = 12 };

static guint64 address_of(const LsNeighbours *neighbours, guint slot)
{
    guint64 distance = (slot / 2 + 1UL) * WORD;
    return slot % 2 ? neighbours->word + distance : neighbours->word - distance;
}

guint ls_neighbours_list(LsPursuit *pursuit, guint64 *blocks, guint most)
{
    LsNeighbours *neighbours = &pursuit->neighbours;
    const LsWord *word = &pursuit->words[0];
    if (!word->address || !word->has_neighbours || pursuit->count_address)
        return 0;
    if (neighbours->word != word->address)
        *neighbours = (LsNeighbours){word->address};
    guint count = 0;
    for (guint i = 0; i < LS_N_NEIGHBOURS && count < most; i++) {
        guint64 address = address_of(neighbours, i);
        guint64 value = address >= word->block ? ls_probe_read_word(pursuit->probe, address) : 0;
        /* A slot may be cleared just before its block is freed. */
        if (ls_may_be_other_block(pursuit, value) && value != word->block)
            neighbours->blocks[i] = value;
        if (neighbours->blocks[i] && neighbours->n_releases[i] < MOST_RELEASES)
            blocks[count++] = neighbours->blocks[i];
    }
    return count;
}

static guint find_slot(const LsNeighbours *neighbours, guint64 block)
{
    guint slot = 0;
    while (slot < LS_N_NEIGHBOURS &&
           (neighbours->blocks[slot] != block || neighbours->n_releases[slot] >= MOST_RELEASES))
        slot++;
    return slot;
}

gboolean ls_is_neighbour(const LsPursuit *pursuit, guint64 block)
{
    return pursuit->words[0].address && pursuit->words[0].address == pursuit->neighbours.word &&
           find_slot(&pursuit->neighbours, block) < LS_N_NEIGHBOURS;
}

static gboolean is_named(const char *function, const char *pattern)
{
    return function && g_regex_match_simple(pattern, function, G_REGEX_RAW, 0);
}

static gboolean is_destructor(const char *function)
{
    return is_named(function, "~|(^|[_:]|(?<=[a-z])(?=[A-Z]))(?i:free|destroy|delete|dispose|"
                              "finali[sz]e|fini|deinit|cleanup)(?![a-z])");
}

/* Where the release is asked for: the innermost function that has the struct, if all below it only free. */
typedef struct {
    guint depth, inline_depth;
    const char *function;
    LsRecord record;
} Releaser;

static gboolean find_releaser(LsPursuit *pursuit, const GArray *frames, guint slot, Releaser *releaser)
{
    LsProbe *probe = pursuit->probe;
    const LsNeighbours *neighbours = &pursuit->neighbours;
    for (guint depth = 1; depth < MIN(frames->len, NEAREST_FRAMES); depth++) {
        const LsUnwoundFrame *frame = ls_frame_at(frames, depth);
        if (ls_probe_is_in_helper(probe, frame->pc))
            continue;
        guint32 location = ls_probe_locate(probe, frame->pc);
        for (guint level = ls_symbols_location(ls_probe_get_symbols(probe), location)->n_frames;
             level-- > 0;) {
            if (!ls_probe_is_own(probe, frame->pc, level))
                continue;
            *releaser = (Releaser){depth, level, ls_probe_name_frame(probe, frame->pc, level)->function};
            if (ls_find_record(pursuit, frame, level, neighbours->word, address_of(neighbours, slot),
                               neighbours->blocks[slot], &releaser->record))
                return TRUE;
            if (!is_destructor(releaser->function) && !is_named(releaser->function, "(?i)free|unref"))
                return FALSE;
        }
    }
    return FALSE;
}

/* Such as item_free_name(), which is not meant to free the other members. */
static gboolean is_named_for_member(const Releaser *releaser, guint64 address)
{
    g_autoptr(GString) path = g_string_new(NULL);
    ls_type_find_member(releaser->record.type, address - releaser->record.start, path);
    g_autofree char *member = g_ascii_strdown(path->str, (gssize)strcspn(path->str, ".["));
    g_autofree char *function = g_ascii_strdown(releaser->record.variable.function ?: "", -1);
    return *member && g_str_has_suffix(function, member) && !strchr(function, '~');
}

static void note_destructor(LsPursuit *pursuit, const GArray *frames, const Releaser *releaser)
{
    LsStep *known = &pursuit->holders_destructor;
    if (known->stack) {
        pursuit->has_rival_destructor |=
            g_strcmp0(ls_step_find_function(pursuit, known), releaser->function) != 0;
    }
    ls_step_place(pursuit, known, frames, releaser->depth, 0, releaser->inline_depth);
}

gboolean ls_neighbours_note_release(LsPursuit *pursuit, guint64 block, gboolean is_resize)
{
    LsNeighbours *neighbours = &pursuit->neighbours;
    guint slot = find_slot(neighbours, block);
    guint64 address = address_of(neighbours, slot);
    neighbours->n_releases[slot]++;
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    Releaser releaser;
    if (is_resize || !find_releaser(pursuit, frames, slot, &releaser))
        return FALSE;
    const LsRecord *record = &releaser.record;
    if (record->word == neighbours->word) {
        if (is_destructor(releaser.function) && !is_named_for_member(&releaser, address))
            note_destructor(pursuit, frames, &releaser);
        return FALSE;
    }
    /* Any other function is lent what it is given. And a struct that is kept in order is still in use. */
    gboolean owns_copy =
        is_destructor(releaser.function) || (!record->is_pointed_to && !record->variable.is_parameter);
    if (!owns_copy || ls_probe_read_word(pursuit->probe, address) != block)
        return FALSE;
    pursuit->move = (LsMoveOut){neighbours->word, record->word, address, .is_new = TRUE};
    return TRUE;
}

void ls_neighbours_refute_move(LsPursuit *pursuit)
{
    pursuit->move.is_refuted = TRUE;
    g_array_set_size(pursuit->stale_words, 0);
    ls_note_read(pursuit, pursuit->move.from);
}

/* The function that disposes of the old struct may well look at it first. */
void ls_neighbours_note_use(LsPursuit *pursuit)
{
    LsMoveOut *move = &pursuit->move;
    g_autoptr(GArray) frames = ls_pursuit_unwind(pursuit);
    LsStep use = {0};
    ls_step_blame(pursuit, &use, frames);
    const char *function = ls_step_find_function(pursuit, &use);
    if (!function || (move->user && !g_str_equal(move->user, function)) || ++move->n_uses > MOST_USES)
        ls_neighbours_refute_move(pursuit);
    move->user = function;
    ls_note_read(pursuit, move->from);
    ls_revive_word(pursuit, move->from);
}

gboolean ls_neighbours_end_leftover(LsPursuit *pursuit, const LsWord *word, const LsStep *loss)
{
    LsMoveOut *move = &pursuit->move;
    if (word->address != move->from)
        return word->is_stale && !move->is_refuted;
    move->from = move->dangling = 0;
    return !move->is_refuted &&
           (!move->user || g_strcmp0(move->user, ls_step_find_function(pursuit, loss)) == 0);
}

static gboolean is_same_line(const LsFrame *a, const LsFrame *b)
{
    return a->line == b->line && g_strcmp0(a->file, b->file) == 0;
}

/* Whether it was called by the very statement that dropped the block, as by `delete`; or by an outer
 * destructor, which then did so. */
static gboolean is_part_of_drop(LsPursuit *pursuit, const LsStep *destructor, const LsStep *drop)
{
    const LsSymbols *symbols = ls_probe_get_symbols(pursuit->probe);
    g_autoptr(GPtrArray) inner = ls_stack_frames(symbols, pursuit->stacks.nodes, destructor->stack);
    g_autoptr(GPtrArray) outer = ls_stack_frames(symbols, pursuit->stacks.nodes, drop->stack);
    guint n_shared = outer->len - drop->site;
    if (!n_shared || n_shared >= inner->len - destructor->site)
        return FALSE;
    const LsFrame *const *caller = (const LsFrame *const *)inner->pdata + inner->len - n_shared;
    const LsFrame *const *site = (const LsFrame *const *)outer->pdata + drop->site;
    for (guint i = 1; i < n_shared; i++) {
        if (!is_same_line(caller[i], site[i]))
            return FALSE;
    }
    return g_strcmp0((*caller)->function, (*site)->function) == 0 &&
           (is_same_line(*caller, *site) || is_destructor((*site)->function));
}

void ls_neighbours_blame_destructor(LsPursuit *pursuit)
{
    LsExplanation *explanation = pursuit->explanation;
    const LsStep *drop = ls_explanation_drop(explanation), *destructor = &pursuit->holders_destructor;
    if (!drop || drop->kind != LS_STEP_HOLDER_FREED || !destructor->stack || pursuit->has_rival_destructor ||
        g_strcmp0(ls_step_find_function(pursuit, destructor), ls_step_find_function(pursuit, drop)) == 0 ||
        !is_part_of_drop(pursuit, destructor, drop))
        return;
    LsStep step = ls_step_copy(drop);
    step.leaving = LS_LEFT_DESTRUCTOR;
    step.precision = LS_IN_FUNCTION;
    step.stack = destructor->stack;
    step.site = destructor->site;
    g_array_insert_val(explanation->history, explanation->drop, step);
}
