/* The keys that an explanation adds to a leak or a growth in the JSON report. */
#include "report/json-explanation.h"

#include "analysis/explanation-text.h"

typedef struct {
    LsJson *json;
    const LsReport *report;
    const LsExplanation *explanation;
} Writer;

static void write_frame(Writer *writer, const char *key, const LsFrame *frame, gboolean with_line)
{
    if (!frame) {
        ls_json_string(writer->json, key, NULL);
        return;
    }
    LsFrame shown = *frame;
    shown.line = with_line ? frame->line : 0;
    g_autofree char *text = ls_json_describe_frame(writer->report->symbols, &shown);
    ls_json_literal(writer->json, key, text);
}

/* Unless the site `is_exact`, it has no line, and what it called at that line is left out. */
static const LsFrame *write_stack(Writer *writer, LsStackId stack, guint32 site, gboolean is_exact)
{
    const GArray *stacks = writer->explanation->stacks;
    g_autoptr(GPtrArray) frames = ls_stack_frames(writer->report->symbols, stacks, stack);
    const LsFrame *frame = site < frames->len ? frames->pdata[site] : NULL;
    write_frame(writer, "site", frame, is_exact);
    ls_json_open(writer->json, "stack", '[');
    for (guint i = is_exact ? 0 : site; i < frames->len; i++)
        write_frame(writer, NULL, frames->pdata[i], is_exact || i != site);
    ls_json_close(writer->json, ']');
    ls_json_boolean(writer->json, "stack_cut", ls_stack_is_cut(stacks, stack));
    return frame;
}

static void write_step(Writer *writer, const char *key, const LsStep *step)
{
    static const char *const kinds[LS_N_STEP_KINDS] = {"held", "overwritten", "holder-freed", "out-of-scope",
                                                       "discarded"};
    static const char *const keepers[LS_N_KEEPERS] = {NULL, "global", "block", "local"};
    static const char *const leavings[LS_N_LEAVINGS] = {NULL, "return", "throw", "block", "destructor"};
    static const char *const precisions[LS_N_PRECISIONS] = {"line", "span", "function", "call"};
    LsJson *json = writer->json;
    ls_json_open(json, key, '{');
    ls_json_string(json, "how", kinds[step->kind]);
    ls_json_string(json, "holder", step->holder);
    ls_json_string(json, "holder_kind", keepers[step->keeper]);
    ls_json_string(json, "owner", step->owner);
    write_frame(
        writer, "owner_site",
        step->owner_stack < LS_FIRST_STACK
            ? NULL
            : ls_functions_site(writer->report->functions, writer->explanation->stacks, step->owner_stack),
        TRUE);
    ls_json_string(json, "left_by", leavings[step->leaving]);
    const LsFrame *site = write_stack(writer, step->stack, step->site,
                                      step->precision == LS_AT_LINE || step->precision == LS_IN_CALL);
    LsPrecision precision = site && site->line ? step->precision : LS_IN_FUNCTION;
    ls_json_string(json, "precision", site ? precisions[precision] : NULL);
    if (precision == LS_AFTER_LINE)
        ls_json_count(json, "after_line", site->line);
    else
        ls_json_string(json, "after_line", NULL);
    ls_json_close(json, '}');
}

static void write_references(Writer *writer)
{
    const GArray *references = writer->explanation->references;
    ls_json_open(writer->json, "references", '[');
    for (guint i = 0; i < references->len; i++) {
        const LsReference *reference = &g_array_index(references, LsReference, i);
        ls_json_open(writer->json, NULL, '{');
        ls_json_integer(writer->json, "change", reference->change);
        ls_json_boolean(writer->json, "first", reference->is_first);
        write_stack(writer, reference->stack, reference->site, TRUE);
        ls_json_close(writer->json, '}');
    }
    ls_json_close(writer->json, ']');
}

static void write_details(Writer *writer)
{
    static const char *const outcomes[LS_N_EXPLANATION_OUTCOMES] = {
        "explained", "not-repeated", "still-held", "out-of-time", "lost-track", "cannot-follow"};
    const LsExplanation *explanation = writer->explanation;
    LsJson *json = writer->json;
    g_autofree char *problem = ls_explanation_describe_outcome(explanation);
    ls_json_open(json, "explanation", '{');
    ls_json_string(json, "outcome", outcomes[explanation->outcome]);
    ls_json_string(json, "problem", problem);
    ls_json_count_or_null(json, "references_left", explanation->references->len > 0, explanation->count);
    ls_json_count_or_null(json, "balanced_pairs", explanation->references->len > 0, explanation->n_balanced);
    ls_json_open(json, "history", '[');
    for (guint i = 0; i < explanation->history->len; i++)
        write_step(writer, NULL, &g_array_index(explanation->history, LsStep, i));
    ls_json_close(json, ']');
    ls_json_close(json, '}');
}

void ls_json_write_explanation(LsJson *json, const LsReport *report, const LsExplanation *explanation)
{
    Writer writer = {json, report, explanation};
    if (explanation && ls_explanation_drop(explanation) && !ls_explanation_leads_with_references(explanation))
        write_step(&writer, "lost_at", ls_explanation_drop(explanation));
    else
        ls_json_string(json, "lost_at", NULL);
    if (explanation && (explanation->references->len || explanation->outcome == LS_EXPLAINED))
        write_references(&writer);
    else
        ls_json_string(json, "references", NULL);
    if (explanation)
        write_details(&writer);
    else
        ls_json_string(json, "explanation", NULL);
}
