#include "analysis/explanation-text.h"

#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { MOST_REFERENCES = 5, LONGEST_NAME = 80 };

typedef struct {
    const LsFunctions *functions;
    const LsExplanation *explanation;
    guint most_callers;
    LsExplanationText *text;
} Writer;

static char *format_name(const char *raw)
{
    g_autofree char *safe = ls_text_safe(raw);
    return ls_text_shorten(safe, LONGEST_NAME);
}

static char *format_place(const LsSymbols *symbols, const LsFrame *frame, LsPrecision precision)
{
    if (!frame->file && !frame->function)
        return g_strdup("");
    LsFrame shown = *frame;
    if (precision == LS_IN_FUNCTION)
        shown.line = 0;
    g_autofree char *place = ls_format_place(symbols, &shown, FALSE);
    if (precision == LS_IN_CALL)
        return g_strdup_printf(_("in the call at %s"), place);
    return precision == LS_AFTER_LINE && frame->line ? g_strdup_printf(_("after %s"), place)
                                                     : g_steal_pointer(&place);
}

/* Takes `remark`. It and `frame` may be NULL. */
static LsExplanationRow *add_row(Writer *writer, GArray *rows, const char *label, const LsFrame *frame,
                                 LsPrecision precision, char *remark)
{
    const LsSymbols *symbols = writer->functions->symbols;
    LsExplanationRow row = {
        .label = label,
        .function = frame ? ls_format_function(symbols, frame) : g_strdup(""),
        .place = frame ? format_place(symbols, frame, precision) : g_strdup(""),
        .remark = remark ? remark : g_strdup(""),
        .frame = frame,
        .precision = precision,
    };
    g_array_append_val(rows, row);
    return &g_array_index(rows, LsExplanationRow, rows->len - 1);
}

static const LsFrame *find_frame(Writer *writer, LsStackId stack, guint32 site)
{
    return ls_explanation_frame(writer->functions->symbols, writer->explanation, stack, site);
}

static void add_callers(Writer *writer, LsStackId stack, guint32 site)
{
    g_autoptr(GPtrArray) frames =
        ls_stack_frames(writer->functions->symbols, writer->explanation->stacks, stack);
    for (guint i = site + 1, count = 0; i < frames->len && count < writer->most_callers; i++) {
        const LsFrame *frame = frames->pdata[i];
        if (g_strcmp0(((const LsFrame *)frames->pdata[i - 1])->function, "main") == 0)
            break;
        if (writer->functions->has_own && ls_blame_role(writer->functions->blame, frame) == LS_FRAME_LIBRARY)
            continue;
        add_row(writer, writer->text->summary, _("called from"), frame, LS_AT_LINE, NULL)->is_caller = TRUE;
        count++;
    }
}

static char *name_holding_block(Writer *writer, const LsStep *step)
{
    if (step->owner)
        return format_name(step->owner);
    if (step->owner_stack < LS_FIRST_STACK)
        return g_strdup(_("another block"));
    const LsFrame *site =
        ls_functions_site(writer->functions, writer->explanation->stacks, step->owner_stack);
    g_autofree char *frame = ls_format_frame(writer->functions->symbols, site);
    return g_strdup_printf(_("a block from %s"), frame);
}

/* A local's function goes unsaid if it is `function`, which may be NULL. */
static char *name_holder(Writer *writer, const LsStep *step, const char *function)
{
    g_autofree char *name = format_name(step->holder);
    if (step->kind == LS_STEP_DISCARDED)
        return *name ? g_strdup_printf(_("the result of %s"), name) : g_strdup(_("the result of a call"));
    g_autofree char *owner =
        step->keeper == LS_KEPT_IN_BLOCK ? name_holding_block(writer, step) : format_name(step->owner);
    switch (step->keeper) {
    case LS_KEPT_IN_GLOBAL:
        return *name ? g_strdup_printf(_("the global “%s”"), name) : g_strdup(_("a global"));
    case LS_KEPT_IN_BLOCK:
        /* Translators: as in "the member “next” of struct guest" or "… of another block". */
        return *name ? g_strdup_printf(_("the member “%s” of %s"), name, owner) : g_steal_pointer(&owner);
    case LS_KEPT_IN_LOCAL:
        if (*owner && g_strcmp0(step->owner, function) != 0)
            return *name ? g_strdup_printf(_("the local “%s” of %s"), name, owner)
                         : g_strdup_printf(_("a local of %s"), owner);
        return *name ? g_strdup_printf(_("the local “%s”"), name) : g_strdup(_("a local"));
    default:
        return *name ? g_steal_pointer(&name) : g_strdup(_("a place without a name"));
    }
}

static char *describe_drop(const LsStep *drop)
{
    static const char *const leavings[LS_N_LEAVINGS] = {
        N_("it went out of scope"),
        N_("it went out of scope as the function returned"),
        N_("it went out of scope as this exception passed"),
        N_("it went out of scope"),
        N_("the function ended without freeing it"),
    };
    g_autofree char *name = format_name(drop->holder);
    switch (drop->leaving == LS_LEFT_DESTRUCTOR ? LS_STEP_OUT_OF_SCOPE : drop->kind) {
    case LS_STEP_OVERWRITTEN:
        return g_strdup(_("the pointer was overwritten"));
    case LS_STEP_HOLDER_FREED:
        return g_strdup(_("its holder was freed"));
    case LS_STEP_DISCARDED:
        return *name ? g_strdup_printf(_("nobody kept the result of %s"), name)
                     : g_strdup(_("nobody kept the result of the call"));
    default:
        return g_strdup(_(leavings[drop->leaving]));
    }
}

static void note_precision(Writer *writer, const LsExplanationRow *row)
{
    if (!row->frame || !row->frame->line || row->precision == LS_AT_LINE)
        return;
    g_autofree char *function = format_name(row->function);
    g_ptr_array_add(
        writer->text->notes,
        row->precision == LS_IN_CALL
            ? g_strdup(_("The exact line may be in the function that is called "
                         "there, which has left no frame. Build with -O0 to find out."))
        : row->precision == LS_AFTER_LINE
            ? g_strdup_printf(_("The exact line is not known: it lies between line %u and the end "
                                "of %s. Building with -O0 may reveal it."),
                              row->frame->line, function)
            : g_strdup_printf(
                  _("The exact line is not known: it lies somewhere in %s. Building with -O0 may reveal it."),
                  function));
}

static void add_drop(Writer *writer, const LsStep *drop)
{
    LsExplanationText *text = writer->text;
    if (drop->kind != LS_STEP_DISCARDED)
        add_row(writer, text->summary, _("last held"), NULL, LS_AT_LINE, name_holder(writer, drop, NULL));
    text->answer = text->summary->len;
    const LsExplanationRow *row =
        add_row(writer, text->summary, _("dropped"), find_frame(writer, drop->stack, drop->site),
                drop->precision, describe_drop(drop));
    /* What a function has left undone has no line in any build. */
    if (drop->leaving != LS_LEFT_DESTRUCTOR)
        note_precision(writer, row);
    add_callers(writer, drop->stack, drop->site);
}

static char *describe_reference(Writer *writer, const LsReference *reference)
{
    guint count = (guint)ABS((gint64)reference->change);
    if (reference->change < 0)
        return g_strdup_printf(
            ngettext("%u release that matched no reference", "%u releases that matched no reference", count),
            count);
    const LsFrame *callee =
        reference->site ? find_frame(writer, reference->stack, reference->site - 1) : NULL;
    g_autofree char *name = format_name(callee ? callee->function : NULL);
    if (count > 1)
        return g_strdup_printf(ngettext("%u reference taken here", "%u references taken here", count), count);
    if (*name)
        return g_strdup_printf(_("the reference from %s"), name);
    return g_strdup(reference->is_first ? _("the reference that it was made with")
                                        : _("the reference taken here"));
}

static void note_counts(Writer *writer, gboolean is_certain)
{
    const LsExplanation *explanation = writer->explanation;
    GPtrArray *notes = writer->text->notes;
    guint count = explanation->count, n_balanced = explanation->n_balanced;
    g_autoptr(GString) note = g_string_new(NULL);
    g_string_printf(note, ngettext("%u reference was left.", "%u references were left.", count), count);
    if (n_balanced)
        g_string_append_printf(g_string_append_c(note, ' '),
                               ngettext("%u other was taken and given back.",
                                        "%u others were taken and given back.", n_balanced),
                               n_balanced);
    g_ptr_array_add(notes, g_strdup(note->str));
    if (!is_certain)
        g_ptr_array_add(notes, g_strdup(_("It is not certain which of these were given back. The likeliest "
                                          "to be left comes first.")));
    if (explanation->references->len > MOST_REFERENCES) {
        guint rest = explanation->references->len - MOST_REFERENCES;
        g_ptr_array_add(notes, g_strdup_printf(ngettext("A JSON report lists %u more place.",
                                                        "A JSON report lists %u more places.", rest),
                                               rest));
    }
}

static void add_references(Writer *writer, gboolean are_answer)
{
    const GArray *references = writer->explanation->references;
    LsExplanationText *text = writer->text;
    gint64 sum = 0;
    for (guint i = 0; i < references->len; i++)
        sum += g_array_index(references, LsReference, i).change;
    gboolean is_certain = sum <= writer->explanation->count;
    if (are_answer)
        text->answer = text->summary->len;
    for (guint i = 0; i < MIN(references->len, MOST_REFERENCES); i++) {
        const LsReference *reference = &g_array_index(references, LsReference, i);
        const char *label = is_certain ? _("never released") : _("perhaps never released");
        add_row(writer, text->summary, reference->change < 0 ? _("released") : label,
                find_frame(writer, reference->stack, reference->site), LS_AT_LINE,
                describe_reference(writer, reference));
        if (are_answer)
            add_callers(writer, reference->stack, reference->site);
    }
    note_counts(writer, is_certain);
}

static void add_step(Writer *writer, GArray *rows, const char *label, const LsStep *step)
{
    const LsFrame *frame = find_frame(writer, step->stack, step->site);
    add_row(writer, rows, label, frame, step->precision,
            name_holder(writer, step, frame ? frame->function : NULL));
}

static void add_history(Writer *writer)
{
    static const char *const labels[LS_N_STEP_KINDS] = {
        N_("held"), N_("overwritten"), N_("holder freed"), N_("out of scope"), N_("discarded"),
    };
    const GArray *history = writer->explanation->history;
    for (guint i = 0; i < history->len; i++) {
        const LsStep *step = &g_array_index(history, LsStep, i);
        add_step(writer, writer->text->history,
                 step->leaving == LS_LEFT_DESTRUCTOR ? _("not freed") : _(labels[step->kind]), step);
    }
}

/* A holder that a search has found got the pointer at no known line. The last store is then the answer. */
static void add_still_held(Writer *writer, const GArray *history)
{
    LsExplanationText *text = writer->text;
    const LsStep *last = &g_array_index(history, LsStep, history->len - 1), *stored = last;
    while (stored > (const LsStep *)history->data &&
           (stored->kind != LS_STEP_HELD || stored->stack < LS_FIRST_STACK))
        stored--;
    text->answer = text->summary->len;
    add_step(writer, text->summary, stored == last ? _("still held") : _("stored"), stored);
    add_callers(writer, stored->stack, stored->site);
    if (stored != last)
        add_step(writer, text->summary, _("still held"), last);
}

static void add_summary(Writer *writer, const LsProcess *process)
{
    const LsExplanation *explanation = writer->explanation;
    const GArray *history = explanation->history;
    LsExplanationText *text = writer->text;
    add_row(writer, text->summary, _("allocated"),
            ls_functions_site(writer->functions, process->stacks, explanation->subject), LS_AT_LINE, NULL);
    gboolean leads_with_references = ls_explanation_leads_with_references(explanation);
    if (!leads_with_references && ls_explanation_drop(explanation)) {
        add_drop(writer, ls_explanation_drop(explanation));
    } else if (!leads_with_references && explanation->outcome == LS_STILL_HELD) {
        add_still_held(writer, history);
    }
    if (explanation->references->len)
        add_references(writer, leads_with_references);
}

char *ls_explanation_describe_outcome(const LsExplanation *explanation)
{
    static const char *const sentences[LS_N_EXPLANATION_OUTCOMES] = {
        [LS_NOT_REPEATED] = N_("The leak did not happen again while Leakscope watched. Try again, and have "
                               "the program do what it did the first time."),
        [LS_STILL_HELD] = N_("The block was still held when Leakscope stopped watching. Look for the code "
                             "that should remove it from its holder, or watch for longer."),
        [LS_OUT_OF_TIME] = N_("Time ran out: following the block slowed the program for too long. Try an "
                              "input that reaches the leak with less work."),
        [LS_LOST_TRACK] = N_("A block was lost, but Leakscope could not see where. Try again, with a build "
                             "with -O0 -g if you can."),
        [LS_CANNOT_FOLLOW] = N_("The block could not be followed."),
    };
    const char *sentence = sentences[explanation->outcome];
    if (!sentence || (explanation->outcome == LS_STILL_HELD && explanation->references->len))
        return explanation->problem ? ls_text_safe(explanation->problem) : NULL;
    g_autofree char *problem = ls_text_safe(explanation->problem);
    return g_strconcat(_(sentence), *problem ? " " : "", problem, NULL);
}

static void clear_row(gpointer data)
{
    LsExplanationRow *row = data;
    g_free(row->function);
    g_free(row->place);
    g_free(row->remark);
}

static GArray *new_rows(void)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(LsExplanationRow));
    g_array_set_clear_func(rows, clear_row);
    return rows;
}

LsExplanationText *ls_explanation_text_new(const LsFunctions *functions, const LsProcess *process,
                                           const LsExplanation *explanation, guint most_callers)
{
    LsExplanationText *text = g_new(LsExplanationText, 1);
    *text = (LsExplanationText){new_rows(), LS_NO_ROW, g_ptr_array_new_with_free_func(g_free), new_rows()};
    Writer writer = {functions, explanation, most_callers, text};
    char *outcome = ls_explanation_describe_outcome(explanation);
    if (outcome)
        g_ptr_array_add(text->notes, outcome);
    if (explanation->history->len || explanation->references->len)
        add_summary(&writer, process);
    add_history(&writer);
    return text;
}

void ls_explanation_text_free(LsExplanationText *text)
{
    g_array_unref(text->summary);
    g_ptr_array_unref(text->notes);
    g_array_unref(text->history);
    g_free(text);
}
