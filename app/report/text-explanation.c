/* The look of an explanation in the text report. */
#include "report/page.h"
#include "report/sources.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { WIDEST_FUNCTION = 44, LONGEST_FUNCTION = 120, LONGEST_CODE = 80, WIDEST_LINE = 110 };

typedef struct {
    int label, function, place;
} Widths;

static int width_of(const char *text)
{
    return (int)g_utf8_strlen(text, -1);
}

static Widths measure(const GArray *rows)
{
    Widths widths = {0};
    for (guint i = 0; i < rows->len; i++) {
        const LsExplanationRow *row = &g_array_index(rows, LsExplanationRow, i);
        widths.label = MAX(widths.label, width_of(row->label) + (row->is_caller ? 2 : 0));
        widths.place = MAX(widths.place, width_of(row->place));
        if (width_of(row->function) <= WIDEST_FUNCTION)
            widths.function = MAX(widths.function, width_of(row->function));
    }
    return widths;
}

static void append_cell(GString *line, const char *text, int width)
{
    g_string_append_printf(line, "%s%*s", text, MAX(width - width_of(text), 0) + 2, "");
}

/* NULL unless the line is the very one, and the file is as it was compiled. */
static char *quote_source(const LsReport *report, const LsExplanationRow *row)
{
    const LsSource *source =
        row->frame && row->precision == LS_AT_LINE ? ls_report_find_source(report, row->frame) : NULL;
    if (!source || ls_source_is_newer(source, ls_frame_module(report->symbols, row->frame)))
        return NULL;
    g_autofree char *code = ls_source_format_line(source, row->frame->line);
    return ls_text_shorten(g_strchug(code), LONGEST_CODE);
}

static void write_rows(const LsReport *report, const GArray *rows, int indent, gboolean with_source)
{
    Widths widths = measure(rows);
    for (guint i = 0; i < rows->len; i++) {
        const LsExplanationRow *row = &g_array_index(rows, LsExplanationRow, i);
        g_autofree char *function = ls_text_shorten(row->function, LONGEST_FUNCTION);
        g_autofree char *code = with_source && !row->is_caller ? quote_source(report, row) : NULL;
        g_autoptr(GString) line = g_string_new(row->is_caller ? "  " : "");
        append_cell(line, row->label, widths.label - (int)line->len);
        if (row->frame) {
            append_cell(line, function, widths.function);
            append_cell(line, row->place, widths.place + 1);
        }
        if (code)
            append_cell(line, code, width_of(code) + 1);
        if (code && *row->remark && indent + width_of(line->str) + width_of(row->remark) > WIDEST_LINE) {
            fprintf(report->out, "%*s%s\n", indent, "", g_strchomp(line->str));
            append_cell(g_string_truncate(line, 0), "", widths.label);
        }
        fprintf(report->out, "%*s%s\n", indent, "", g_strchomp(g_string_append(line, row->remark)->str));
    }
}

void ls_text_write_explanation(const LsReport *report, const LsExplanationText *text)
{
    write_rows(report, text->summary, 2, TRUE);
    for (guint i = 0; i < text->notes->len; i++)
        fprintf(report->out, "  %s\n", (const char *)text->notes->pdata[i]);
    if (text->history->len)
        fprintf(report->out, "  %s\n", _("History of one block:"));
    write_rows(report, text->history, 6, FALSE);
    fprintf(report->out, "  %s\n", _("Stack of the allocation:"));
}

void ls_text_suggest_explaining(const LsReport *report)
{
    const LsProcess *process = ls_snapshot_find_process(report->snapshot, report->diagnosis->process_id);
    const LsCheck *check = process ? ls_process_last_check(process) : NULL;
    if (!check || report->diagnosis->kind != LS_DIAGNOSIS_LOST || report->snapshot->explanations->len ||
        (process->older_blocks && process->status.state != LS_PROCESS_RUNNING))
        return;
    if (process->is_walked && process->status.state == LS_PROCESS_RUNNING) {
        fputc('\n', report->out);
        fprintf(report->out, _("“leakscope-cli attach %d” finds where new leaks are allocated.\n"),
                process->status.pid);
        return;
    }
    g_autofree char *command = process->status.state == LS_PROCESS_RUNNING
                                   ? g_strdup_printf("leakscope-cli explain %d", process->status.pid)
                                   : g_strdup_printf("leakscope-cli explain -- %s", _("PROGRAM"));
    fputc('\n', report->out);
    fprintf(report->out, _("“%s” finds the line that dropped the pointer.\n"), command);
}
