/* The look of the text report: short enough for a terminal, and plain enough for a log. */
#include "report/page.h"
#include "report/report.h"
#include "report/sources.h"
#include "snapshot/wording.h"
#include "symbols/demangle.h"

#include <glib/gi18n.h>

enum {
    MOST_COLUMNS = 8,
    LONGEST_CELL = 120,
    LONGEST_TITLE = 200,
    WIDEST_FUNCTION_COLUMN = 44,
    INNERMOST_FRAMES = 4,
    FRAMES_INSIDE_SITE = 2,
    FRAMES_OUTSIDE_SITE = 8,
    LINES_OF_LEAKS = 20, /* no stack is begun after so many, so that the report fits on a screen */
};

typedef struct {
    gboolean whole;     /* nothing is shortened */
    gboolean needs_gap; /* a table or a stack came last */
    guint n_lines;      /* of stacks, with their titles and notes */
} Text;

static void open_gap(LsPage *page, gboolean always)
{
    Text *text = page->data;
    if (always || text->needs_gap)
        fputc('\n', page->report->out);
    text->needs_gap = FALSE;
}

static int width_of(const char *text)
{
    return (int)g_utf8_strlen(text, -1);
}

static void write_heading(LsPage *page, guint level, const char *text)
{
    open_gap(page, TRUE);
    fprintf(page->report->out, level == 1 ? "== %s\n" : "%s\n", text);
}

static void write_line(LsPage *page, const char *text)
{
    open_gap(page, FALSE);
    fprintf(page->report->out, "%s\n", text);
}

static void write_warning(LsPage *page, const char *text)
{
    open_gap(page, FALSE);
    fprintf(page->report->out, _("Warning: %s\n"), text);
}

void ls_text_write_table(FILE *out, const LsTable *table)
{
    guint n_columns = strlen(table->alignment);
    int widths[MOST_COLUMNS] = {0};
    for (guint i = 0; i < table->cells->len; i++) {
        int width = MIN(width_of(g_ptr_array_index(table->cells, i)), LONGEST_CELL);
        widths[i % n_columns] = MAX(widths[i % n_columns], width);
    }
    for (guint i = 0; i < table->cells->len; i++) {
        guint column = i % n_columns;
        gboolean last = column == n_columns - 1;
        g_autofree char *cell = ls_text_shorten(g_ptr_array_index(table->cells, i), LONGEST_CELL);
        int padding = widths[column] - width_of(cell);
        int before = table->alignment[column] == 'r' ? padding : 0;
        fprintf(out, "  %*s%s%*s%s", before, "", cell, last ? 0 : padding - before, "", last ? "\n" : "");
    }
}

static void write_table(LsPage *page, const LsTable *table)
{
    ls_text_write_table(page->report->out, table);
    ((Text *)page->data)->needs_gap = TRUE;
}

/* The user's own files keep their folders, from where the program ran, so that editors can follow them. */
static char *describe_place(const LsReport *report, const LsFrame *frame)
{
    if (!frame->file && !frame->function)
        return g_strdup("");
    gboolean own_file = frame->file && ls_blame_role(report->functions->blame, frame) == LS_FRAME_OWN;
    g_autofree char *place = ls_format_place(report->symbols, frame, own_file);
    g_autofree char *directory = ls_text_safe(report->snapshot->directory);
    gsize length = strlen(directory);
    gboolean below = length && g_str_has_prefix(place, directory) && place[length] == '/';
    return g_strdup(below ? place + length + 1 : place);
}

/* What calls main is the same in every stack. Rust's has its crate's name before it. */
static guint count_to_main(const GPtrArray *frames, guint site)
{
    guint count = frames->len;
    for (guint i = frames->len; i > site; i--) {
        const LsFrame *frame = g_ptr_array_index(frames, i - 1);
        if (frame->symbol && frame->function && ls_symbol_is_rust(frame->symbol) &&
            g_strcmp0(strstr(frame->function, "::"), "::main") == 0)
            return i;
        if (count == frames->len && g_strcmp0(frame->function, "main") == 0)
            count = i;
    }
    return count;
}

static void write_omitted(FILE *out, guint count)
{
    if (count)
        fprintf(out, ngettext("      ... %u more frame\n", "      ... %u more frames\n", count), count);
}

/* One line of a stack. */
typedef struct {
    const LsFrame *frame;
    guint n_frames; /* that it stands for: with those of the standard library that it called */
} Row;

/* Sets `site` to the site's row. */
static GArray *list_rows(const LsReport *report, const GPtrArray *frames, gboolean whole, guint *site)
{
    const LsBlame *blame = report->functions->blame;
    guint site_frame = ls_blame_find_site(blame, frames);
    guint length = whole ? frames->len : count_to_main(frames, site_frame);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    for (guint i = 0; i < length;) {
        guint count = whole ? 1 : MIN(ls_count_folded_frames(blame, frames, i, site_frame), length - i);
        if (i == site_frame)
            *site = rows->len;
        i += count;
        g_array_append_vals(rows, &(Row){frames->pdata[i - 1], count}, 1);
    }
    return rows;
}

/* Returns how many frames they stood for. */
static guint remove_rows(GArray *rows, guint first, guint count)
{
    guint n_frames = 0;
    for (guint i = first; i < first + count; i++)
        n_frames += g_array_index(rows, Row, i).n_frames;
    g_array_remove_range(rows, first, count);
    return n_frames;
}

static void write_row(const LsReport *report, const Row *row, const char *name, int width, gboolean is_site)
{
    g_autofree char *place = describe_place(report, row->frame);
    int padding = *place ? MAX(width - width_of(name), 0) + 2 : 0;
    fprintf(report->out, "    %s %s%*s%s", is_site ? ">" : " ", name, padding, "", place);
    if (row->n_frames > 1) {
        g_autofree char *folded = ls_format_folded_frames(row->n_frames - 1);
        fprintf(report->out, "  (%s)", folded);
    }
    fputc('\n', report->out);
}

guint ls_text_write_frames(const LsReport *report, const GPtrArray *frames, gboolean cut, gboolean whole)
{
    if (!frames->len)
        return 0;
    guint site = 0;
    g_autoptr(GArray) rows = list_rows(report, frames, whole, &site);
    guint end = whole ? rows->len : MIN(rows->len, site + 1 + FRAMES_OUTSIDE_SITE);
    guint n_outer = remove_rows(rows, end, rows->len - end), n_inner = 0;
    /* Deep in a library, the innermost frames say what the block is, and those next to the site say who asked
     * for it. */
    if (!whole && site > INNERMOST_FRAMES + FRAMES_INSIDE_SITE + 1) {
        n_inner = remove_rows(rows, INNERMOST_FRAMES, site - FRAMES_INSIDE_SITE - INNERMOST_FRAMES);
        site = INNERMOST_FRAMES + FRAMES_INSIDE_SITE;
    }

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    int width = 0;
    for (guint i = 0; i < rows->len; i++) {
        const LsFrame *frame = g_array_index(rows, Row, i).frame;
        g_autofree char *name =
            (whole ? ls_format_whole_function : ls_format_function)(report->symbols, frame);
        g_ptr_array_add(names, ls_text_shorten(name, whole ? G_MAXUINT : LONGEST_CELL));
        if (width_of(name) <= WIDEST_FUNCTION_COLUMN)
            width = MAX(width, width_of(name));
    }
    for (guint i = 0; i < rows->len; i++) {
        if (i == INNERMOST_FRAMES)
            write_omitted(report->out, n_inner);
        write_row(report, &g_array_index(rows, Row, i), names->pdata[i], width, i == site);
    }
    write_omitted(report->out, n_outer);
    if (cut && !n_outer && (whole || count_to_main(frames, 0) == frames->len))
        fprintf(report->out, "      %s\n", _("... the outer frames were not recorded"));
    return rows->len + (n_inner > 0) + (n_outer > 0);
}

static void write_stack(LsPage *page, const char *title, const GPtrArray *frames, gboolean cut,
                        const GPtrArray *notes, const LsExplanationText *explanation)
{
    Text *text = page->data;
    guint longest = text->whole ? G_MAXUINT : LONGEST_TITLE;
    g_autofree char *shortened = ls_text_shorten(title, longest);
    open_gap(page, !text->whole);
    fprintf(page->report->out, "%s\n", shortened);
    if (explanation)
        ls_text_write_explanation(page->report, explanation);
    text->n_lines += ls_text_write_frames(page->report, frames, cut, text->whole) + notes->len + 2;
    page->is_full = text->n_lines >= LINES_OF_LEAKS;
    for (guint i = 0; i < notes->len; i++) {
        g_autofree char *note = ls_text_shorten(g_ptr_array_index(notes, i), longest);
        fprintf(page->report->out, "  %s\n", note);
    }
    text->needs_gap = TRUE;
}

static const LsPageStyle text_style = {
    .most_processes = 6,
    .most_leaks = 15,
    .most_rows = 8,
    .most_callers = 3,
    .longest_list = 80,
    .shows_contents = TRUE,
    .heading = write_heading,
    .line = write_line,
    .warning = write_warning,
    .table = write_table,
    .stack = write_stack,
};

void ls_write_text(const LsReport *report)
{
    g_autofree char *sentence = ls_text_safe(report->diagnosis->sentence);
    fprintf(report->out, "%s\n", sentence);
    ls_page_write(report, &text_style, &(Text){0});
    ls_text_suggest_explaining(report);
}

char *ls_report_leak_text(const LsSnapshot *snapshot, const LsProcess *process, const LsLeak *leak)
{
    char *text = NULL;
    size_t length = 0;
    g_autoptr(LsFunctions) functions =
        ls_functions_new(snapshot->symbols, (const char *const *)snapshot->skip);
    g_autoptr(GHashTable) sources = ls_sources_new();
    LsReport report = {snapshot, snapshot->symbols, NULL, functions, open_memstream(&text, &length), sources};
    if (!report.out)
        g_error("Out of memory");
    ls_page_add_leak(&(LsPage){&report, &text_style, &(Text){.whole = TRUE}}, process, leak);
    fclose(report.out);
    return text;
}
