/* SARIF 2.1.0, for code scanning services and editors: one result for each finding, located at its site. */
#include "config.h"

#include "analysis/explanation-text.h"
#include "analysis/leak-groups.h"
#include "analysis/outcome.h"
#include "report/json-stream.h"
#include "report/writers.h"
#include "snapshot/explained.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { MOST_FRAMES = 100 };

typedef enum { RULE_LOST, RULE_POSSIBLE, RULE_GROWTH, N_RULES } Rule;

static const struct {
    const char *id, *level, *description;
} rules[N_RULES] = {
    {"lost", "error", N_("Memory is lost: no pointer to it is left.")},
    {"possible", "warning", N_("Memory is possibly lost: only a doubtful pointer to it is left.")},
    {"growth", "warning", N_("Memory is still held, and keeps growing.")},
};

typedef struct {
    Rule rule;
    const char *text;
    const LsProcess *process;
    LsStackId stack;
    const char *type; /* or NULL */
    LsAmount amount;
    guint n_processes;
    const LsExplanation *explanation; /* or NULL */
} Result;

/* Readers take brackets for a link, and braces for an argument. Backslashes before a bracket would undo its
 * escape. */
static void write_message(LsJson *json, const char *key, const char *safe)
{
    g_autoptr(GString) text = g_string_new(NULL);
    gsize n_backslashes = 0;
    for (const char *at = safe; *at; at++) {
        for (gsize i = 0; strchr("[]", *at) && i <= n_backslashes; i++)
            g_string_append_c(text, '\\');
        if (strchr("{}", *at))
            g_string_append_c(text, *at);
        g_string_append_c(text, *at);
        n_backslashes = *at == '\\' ? n_backslashes + 1 : 0;
    }
    ls_json_open(json, key, '{');
    ls_json_string(json, "text", text->str);
    ls_json_close(json, '}');
}

static void write_physical_location(LsJson *json, const char *path, guint32 line)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    g_autofree char *uri = g_strconcat(g_path_is_absolute(path) ? "file://" : "", escaped, NULL);
    ls_json_open(json, "physicalLocation", '{');
    ls_json_open(json, "artifactLocation", '{');
    ls_json_string(json, "uri", uri);
    ls_json_close(json, '}');
    if (line) {
        ls_json_open(json, "region", '{');
        ls_json_count(json, "startLine", line);
        ls_json_close(json, '}');
    }
    ls_json_close(json, '}');
}

/* The members of a location. Code without a source file is located in its module. */
static void write_frame(LsJson *json, const LsSymbols *symbols, const LsFrame *frame, gboolean with_line)
{
    const LsModule *module = ls_frame_module(symbols, frame);
    if (frame->file || module)
        write_physical_location(json, frame->file ?: module->path,
                                frame->file && with_line ? frame->line : 0);
    g_autofree char *name = ls_format_function(symbols, frame),
                    *whole = ls_format_whole_function(symbols, frame);
    ls_json_open(json, "logicalLocations", '[');
    ls_json_open(json, NULL, '{');
    ls_json_string(json, "name", name);
    ls_json_string(json, "fullyQualifiedName", whole);
    ls_json_string(json, "kind", "function");
    ls_json_close(json, '}');
    ls_json_close(json, ']');
}

static void write_site(LsJson *json, const LsReport *report, const Result *result, const LsFrame *site)
{
    ls_json_open(json, "locations", '[');
    ls_json_open(json, NULL, '{');
    if (site)
        write_frame(json, report->symbols, site, TRUE);
    else if (result->process->executable)
        write_physical_location(json, result->process->executable, 0);
    ls_json_close(json, '}');
    ls_json_close(json, ']');
}

static void write_stack(LsJson *json, const LsReport *report, const Result *result)
{
    g_autoptr(GPtrArray) frames = ls_stack_frames(report->symbols, result->process->stacks, result->stack);
    ls_json_open(json, "stacks", '[');
    ls_json_open(json, NULL, '{');
    ls_json_open(json, "frames", '[');
    for (guint i = 0; i < MIN(frames->len, MOST_FRAMES); i++) {
        ls_json_open(json, NULL, '{');
        ls_json_open(json, "location", '{');
        write_frame(json, report->symbols, frames->pdata[i], TRUE);
        ls_json_close(json, '}');
        ls_json_close(json, '}');
    }
    ls_json_close(json, ']');
    ls_json_close(json, '}');
    ls_json_close(json, ']');
}

/* Where the block was dropped, or the reference taken that was never released. */
static void write_explanation(LsJson *json, const LsReport *report, const Result *result)
{
    g_autoptr(LsExplanationText) text =
        ls_explanation_text_new(report->functions, result->process, result->explanation, 0);
    const LsExplanationRow *row =
        text->answer == LS_NO_ROW ? NULL : &g_array_index(text->summary, LsExplanationRow, text->answer);
    if (!row || !row->frame)
        return;
    g_autofree char *message = g_strjoin(": ", row->label, *row->remark ? row->remark : NULL, NULL);
    ls_json_open(json, "relatedLocations", '[');
    ls_json_open(json, NULL, '{');
    write_message(json, "message", message);
    write_frame(json, report->symbols, row->frame,
                row->precision == LS_AT_LINE || row->precision == LS_IN_CALL);
    ls_json_close(json, '}');
    ls_json_close(json, ']');
}

/* It stays the same when lines move, and in another folder. */
static void write_fingerprint(LsJson *json, const Result *result, const LsFrame *site)
{
    g_autofree char *identity = g_strjoin("\n", rules[result->rule].id, result->type ?: "",
                                          site->function ?: "", site->file ? basename(site->file) : "", NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    ls_json_open(json, "partialFingerprints", '{');
    ls_json_string(json, "siteFunction/v1", hash);
    ls_json_close(json, '}');
}

static void write_result(LsJson *json, const LsReport *report, const Result *result)
{
    const LsFrame *site = ls_functions_site(report->functions, result->process->stacks, result->stack);
    if (ls_frame_unrecorded_size(report->symbols, site))
        site = NULL;
    ls_json_open(json, NULL, '{');
    ls_json_string(json, "ruleId", rules[result->rule].id);
    ls_json_count(json, "ruleIndex", result->rule);
    ls_json_string(json, "level", rules[result->rule].level);
    write_message(json, "message", result->text);
    write_site(json, report, result, site);
    if (site) {
        write_stack(json, report, result);
        write_fingerprint(json, result, site);
    }
    if (result->explanation)
        write_explanation(json, report, result);
    ls_json_open(json, "properties", '{');
    ls_json_count(json, "bytes", result->amount.bytes);
    ls_json_count(json, "blocks", result->amount.blocks);
    ls_json_count(json, "processes", result->n_processes);
    ls_json_close(json, '}');
    ls_json_close(json, '}');
}

static void write_leaks(LsJson *json, const LsReport *report)
{
    g_autoptr(GArray) groups = ls_group_leaks(report->snapshot, report->functions->blame);
    for (guint i = 0; i < groups->len; i++) {
        const LsLeakGroup *group = &g_array_index(groups, LsLeakGroup, i);
        const LsLeak *leak = &group->sum;
        g_autofree char *site = group->site ? ls_format_frame(report->symbols, group->site) : NULL;
        g_autofree char *text = ls_format_leak_title(leak, site);
        write_result(json, report,
                     &(Result){leak->verdict == LS_VERDICT_LOST ? RULE_LOST : RULE_POSSIBLE, text,
                               group->process, leak->stack, leak->type.name, ls_leak_total(leak),
                               group->processes->len,
                               ls_snapshot_find_leak_explanation(report->snapshot, group->process, leak)});
    }
}

static void write_growth(LsJson *json, const LsReport *report, const LsProcess *process)
{
    if (ls_process_is_system_tool(report->snapshot, process) || !ls_process_is_growing(process))
        return;
    for (guint i = 0; i < process->growth->len; i++) {
        const LsGrowth *growth = &g_array_index(process->growth, LsGrowth, i);
        if (growth->pace == LS_PACE_ONCE)
            continue;
        g_autofree char *site = ls_format_frame(
            report->symbols, ls_functions_site(report->functions, process->stacks, growth->stack));
        g_autofree char *finding = ls_format_growth(growth, site),
                        *text = g_strdup_printf(_("Growing: %s"), finding);
        write_result(
            json, report,
            &(Result){RULE_GROWTH, text, process, growth->stack, growth->type.name, growth->gain, 1,
                      ls_snapshot_find_explanation(report->snapshot, process->status.id, growth->stack)});
    }
}

static void write_tool(LsJson *json)
{
    ls_json_open(json, "tool", '{');
    ls_json_open(json, "driver", '{');
    ls_json_string(json, "name", "Leakscope");
    ls_json_string(json, "version", PACKAGE_VERSION);
    ls_json_open(json, "rules", '[');
    for (Rule rule = 0; rule < N_RULES; rule++) {
        ls_json_open(json, NULL, '{');
        ls_json_string(json, "id", rules[rule].id);
        write_message(json, "shortDescription", _(rules[rule].description));
        ls_json_close(json, '}');
    }
    ls_json_close(json, ']');
    ls_json_close(json, '}');
    ls_json_close(json, '}');
}

/* Tools read a log without results as a clean run, unless it says that the analysis failed. */
static void write_invocation(LsJson *json, const LsSnapshot *snapshot)
{
    gboolean is_whole = TRUE;
    ls_json_open(json, "invocations", '[');
    ls_json_open(json, NULL, '{');
    ls_json_open(json, "toolExecutionNotifications", '[');
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = snapshot->processes->pdata[i];
        g_autofree char *doubt =
            ls_process_is_system_tool(snapshot, process) ? NULL : ls_process_explain_doubt(snapshot, process);
        if (!doubt)
            continue;
        g_autofree char *program = ls_format_program(process), *safe = ls_text_safe(doubt);
        g_autofree char *text = g_strdup_printf("%s: %s", program, safe);
        ls_json_open(json, NULL, '{');
        ls_json_string(json, "level", "error");
        write_message(json, "message", text);
        ls_json_close(json, '}');
        is_whole = FALSE;
    }
    ls_json_close(json, ']');
    ls_json_boolean(json, "executionSuccessful", is_whole);
    ls_json_close(json, '}');
    ls_json_close(json, ']');
}

void ls_write_sarif(const LsReport *report)
{
    LsJson *json = &(LsJson){report->out};
    ls_json_open(json, NULL, '{');
    ls_json_string(json, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    ls_json_string(json, "version", "2.1.0");
    ls_json_open(json, "runs", '[');
    ls_json_open(json, NULL, '{');
    write_tool(json);
    write_invocation(json, report->snapshot);
    ls_json_open(json, "results", '[');
    write_leaks(json, report);
    for (guint i = 0; i < report->snapshot->processes->len; i++)
        write_growth(json, report, report->snapshot->processes->pdata[i]);
    ls_json_close(json, ']');
    ls_json_open(json, "properties", '{');
    ls_json_string(json, "summary", report->diagnosis->sentence);
    ls_json_close(json, '}');
    ls_json_close(json, '}');
    ls_json_close(json, ']');
    ls_json_close(json, '}');
    fputc('\n', report->out);
}
