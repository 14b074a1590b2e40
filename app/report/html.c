/* The look of the web page: one file, which needs no script and fetches nothing. */
#include "config.h"

#include "report/markup.h"
#include "report/page.h"
#include "report/sources.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { CONTEXT_LINES = 3, OPEN_STACKS = 3, MOST_FRAMES = 200 };

static const char style_sheet[] =
    ":root { color-scheme: light dark; --line: #8884; --soft: #8881; --dim: #666; --accent: #3584e4 }\n"
    "@media (prefers-color-scheme: dark) { :root { --dim: #a0a0a0 } }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em }\n"
    "h1 { font-size: 1.4em }\n"
    "h2 { font-size: 1.15em; margin-top: 2em; border-bottom: 1px solid var(--line) }\n"
    "h3 { font-size: 1em; margin: 1.6em 0 .4em } p { margin: .4em 0 }\n"
    "h1, h2, p, summary, td { overflow-wrap: anywhere } td, .note { white-space: pre-wrap }\n"
    "table { border-collapse: collapse; margin: .5em 0 } th { color: var(--dim); font-weight: normal }\n"
    "td, th { padding: .1em 1.2em .1em 0; text-align: left; vertical-align: top }\n"
    ".number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }\n"
    ".warning { border-left: 4px solid #e5a50a; background: #e5a50a22; padding: .4em .8em }\n"
    ".entry { border: 1px solid var(--line); border-radius: 6px; margin: .5em 0; padding: .4em .8em }\n"
    "summary { cursor: pointer } .entry > summary, .site { font-weight: 600 }\n"
    "pre, .stack { font: 13px/1.5 monospace }\n"
    ".stack details div { margin-left: 2em }\n"
    ".library, footer { color: var(--dim) }\n"
    "footer { margin-top: 3em }\n"
    "pre { background: var(--soft); padding: .5em 0; overflow-x: auto }\n"
    "pre > * { display: block; padding: 0 .5em }\n"
    "mark { background: #f6d32d55; color: inherit }\n"
    ".flames { position: relative; font-size: 12px; line-height: 19px }\n"
    ".flames div { position: absolute; height: 19px; overflow: hidden; white-space: nowrap; text-indent: "
    "3px;\n"
    "  text-overflow: ellipsis; color: #000; background: #ffbe6f; box-shadow: inset -1px 0 Canvas }\n"
    ".flames .library { background: #c9d3de } .flames div:hover { filter: brightness(.85) }\n"
    ".tree details details, .tree details p { margin-left: 1.2em }\n"
    ".tree p { margin: 0; padding-left: 1.05em }\n"
    ".tree b { display: inline-block; min-width: 5.5em }\n"
    ".tree i { color: var(--dim); font-style: normal }\n"
    "svg { width: 100%; height: auto }\n"
    "svg text { fill: var(--dim); font-size: 12px }\n"
    "svg line { stroke: var(--line) }\n"
    "svg polygon { fill: var(--band) }\n"
    ".band0 { --band: #7fb2f0 } .band1 { --band: #ffb66b } .band2 { --band: #86d3a0 }\n"
    ".band3 { --band: #dca0dd } .band4 { --band: #f3dd6d } .band5 { --band: #7fd4da }\n"
    ".band6 { --band: #f2a0a0 } .band7 { --band: #b5b3b0 }\n"
    ".legend { columns: 24em; margin-top: 0; padding: 0; list-style: none }\n"
    ".legend li { margin-bottom: 2px; padding-left: .5em; border-left: 1.2em solid var(--band);\n"
    "  overflow: hidden; white-space: nowrap; text-overflow: ellipsis }\n"
    "svg .peak { fill: none; stroke: var(--accent) }\n"
    "svg .check { stroke: #e01b24; stroke-dasharray: 4 3 }\n";

typedef struct {
    guint n_stacks; /* since the last heading */
} Html;

static void write_heading(LsPage *page, guint level, const char *text)
{
    ((Html *)page->data)->n_stacks = 0;
    fputc('\n', page->report->out);
    ls_html_element(page->report->out, level == 1 ? "h2" : "h3", "", text);
}

static void write_line(LsPage *page, const char *text)
{
    ls_html_element(page->report->out, "p", "", text);
}

static void write_warning(LsPage *page, const char *text)
{
    ls_html_element(page->report->out, "p", "class=\"warning\" role=\"alert\"", text);
}

static void write_table(LsPage *page, const LsTable *table)
{
    FILE *out = page->report->out;
    guint n_columns = strlen(table->alignment);
    fputs("\n<table>", out);
    for (guint i = 0; i < table->cells->len; i++) {
        guint column = i % n_columns;
        fputs(column ? "" : "\n<tr>", out);
        ls_html_element(out, table->has_header && i < n_columns ? "th" : "td",
                        table->alignment[column] == 'r' ? "class=\"number\"" : "",
                        g_ptr_array_index(table->cells, i));
    }
    fputs("</table>\n", out);
}

static void write_source(LsPage *page, const LsFrame *frame, gboolean marks_line)
{
    const LsReport *report = page->report;
    const LsSource *source = ls_report_find_source(report, frame);
    if (!source)
        return;
    if (ls_source_is_newer(source, ls_frame_module(report->symbols, frame)))
        write_warning(page, _("This file is newer than the program, so its lines may have moved."));
    fputs("<pre>", report->out);
    guint last = MIN(frame->line + CONTEXT_LINES, source->n_lines);
    for (guint line = MAX(frame->line, CONTEXT_LINES + 1) - CONTEXT_LINES; line <= last; line++) {
        gboolean marked = marks_line && line == frame->line;
        g_autofree char *code = ls_source_format_line(source, line);
        g_autofree char *numbered = g_strdup_printf("%s %5u  %s", marked ? "▶" : " ", line, code);
        ls_html_element(report->out, marked ? "mark" : "span", "", numbered);
    }
    fputs("</pre>\n", report->out);
}

static void write_explanation_rows(FILE *out, const GArray *rows, guint answer)
{
    fputs("<table class=\"stack\">", out);
    for (guint i = 0; i < rows->len; i++) {
        const LsExplanationRow *row = &g_array_index(rows, LsExplanationRow, i);
        fprintf(out, "\n<tr class=\"%s\">", i == answer ? "site" : row->is_caller ? "library" : "own");
        ls_html_element(out, "th", "", row->label);
        if (row->frame) {
            ls_html_element(out, "td", "", row->function);
            ls_html_element(out, "td", "", row->place);
        }
        ls_html_element(out, "td", row->frame ? "" : "colspan=\"3\"", row->remark);
    }
    fputs("</table>\n", out);
}

static void write_explanation(LsPage *page, const LsExplanationText *text)
{
    write_explanation_rows(page->report->out, text->summary, text->answer);
    for (guint i = 0; i < text->notes->len; i++)
        write_line(page, text->notes->pdata[i]);
    const LsExplanationRow *answer =
        text->answer == LS_NO_ROW ? NULL : &g_array_index(text->summary, LsExplanationRow, text->answer);
    if (answer && answer->frame && answer->precision != LS_IN_FUNCTION)
        write_source(page, answer->frame, answer->precision == LS_AT_LINE);
    if (text->history->len) {
        write_line(page, _("History of one block:"));
        write_explanation_rows(page->report->out, text->history, LS_NO_ROW);
    }
    write_line(page, _("Stack of the allocation:"));
}

/* Opens into the `count` frames before `outermost`, from the outside in. */
static void write_fold(const LsReport *report, const GPtrArray *frames, guint outermost, guint count)
{
    g_autofree char *remark = ls_format_folded_frames(count);
    fputs("<td><details>", report->out);
    ls_html_write_function(report->out, report->symbols, "summary", frames->pdata[outermost], remark);
    for (guint i = 1; i <= MIN(count, MOST_FRAMES); i++) {
        g_autofree char *place = ls_format_place(report->symbols, frames->pdata[outermost - i], FALSE);
        ls_html_write_function(report->out, report->symbols, "div", frames->pdata[outermost - i], place);
    }
    fputs("</details></td>", report->out);
}

static void write_frames(const LsReport *report, const GPtrArray *frames, guint site, gboolean cut)
{
    fputs("<table class=\"stack\">", report->out);
    guint shown = MIN(frames->len, site + MOST_FRAMES);
    for (guint i = 0; i < shown; i++) {
        guint n_inner = ls_count_folded_frames(report->functions->blame, frames, i, site) - 1;
        i += n_inner;
        const LsFrame *frame = g_ptr_array_index(frames, i);
        const char *role = ls_blame_role(report->functions->blame, frame) == LS_FRAME_OWN ? "own" : "library";
        g_autofree char *place = ls_format_place(report->symbols, frame, TRUE);
        fprintf(report->out, "\n<tr class=\"%s\"><td>%s</td>", i == site ? "site" : role,
                i == site ? "▶" : "");
        if (n_inner)
            write_fold(report, frames, i, n_inner);
        else
            ls_html_write_function(report->out, report->symbols, "td", frame, NULL);
        ls_html_element(report->out, "td", "", place);
    }
    if (cut || shown < frames->len) {
        fputs("<tr class=\"library\"><td></td>", report->out);
        ls_html_element(report->out, "td", "colspan=\"2\"", _("... the outer frames are left out"));
    }
    fputs("</table>\n", report->out);
}

static void write_stack(LsPage *page, const char *title, const GPtrArray *frames, gboolean cut,
                        const GPtrArray *notes, const LsExplanationText *explanation)
{
    FILE *out = page->report->out;
    fprintf(out, "\n<details class=\"entry\"%s>",
            ((Html *)page->data)->n_stacks++ < OPEN_STACKS || explanation ? " open" : "");
    ls_html_element(out, "summary", "", title);
    for (guint i = 0; i < notes->len; i++)
        ls_html_element(out, "p", "class=\"note\"", g_ptr_array_index(notes, i));
    if (explanation)
        write_explanation(page, explanation);
    if (frames->len) {
        guint site = ls_blame_find_site(page->report->functions->blame, frames);
        write_source(page, g_ptr_array_index(frames, site), TRUE);
        write_frames(page->report, frames, site, cut);
    }
    fputs("</details>\n", out);
}

static void write_figures(LsPage *page, const LsProcess *process)
{
    if (!process->status.bystander)
        ls_html_write_figures(page->report, process);
}

static const LsPageStyle html_style = {
    .most_processes = 20,
    .most_leaks = 300,
    .most_rows = 25,
    .most_callers = 12,
    .longest_list = 2000,
    .exhaustive = TRUE,
    .heading = write_heading,
    .line = write_line,
    .warning = write_warning,
    .table = write_table,
    .stack = write_stack,
    .figures = write_figures,
};

void ls_write_html(const LsReport *report)
{
    FILE *out = report->out;
    const LsProcess *first = g_ptr_array_index(report->snapshot->processes, 0);
    g_autofree char *command = ls_format_command(first->command);
    g_autofree char *title = g_strdup_printf("Leakscope: %s", command);
    fputs("<!DOCTYPE html>\n<html><head><meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
          "'unsafe-inline'\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          out);
    ls_html_element(out, "title", "", title);
    fprintf(out, "\n<style>\n%s</style></head>\n<body>\n", style_sheet);
    ls_html_element(out, "h1", "", report->diagnosis->sentence);

    ls_page_write(report, &html_style, &(Html){0});
    fputs("\n<footer>Leakscope " PACKAGE_VERSION "</footer>\n</body></html>\n", out);
}
