/* The look of the text report: short enough for a terminal, and plain enough for a log. */
#include "report/page.h"
#include "report/report.h"
#include "report/sources.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum {
    MOST_COLUMNS = 8,
    LONGEST_CELL = 120,
    LONGEST_TITLE = 200,
    WIDEST_FUNCTION_COLUMN = 44,
    INNERMOST_FRAMES = 4,
    FRAMES_INSIDE_SITE = 2,
    FRAMES_OUTSIDE_SITE = 10,
};

typedef struct {
    gboolean whole;     /* nothing is shortened */
    gboolean needs_gap; /* a table or a stack came last */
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

/* What calls main is the same in every stack. */
static guint count_to_main(const GPtrArray *frames, guint site)
{
    for (guint i = frames->len; i > site; i--) {
        if (g_strcmp0(((const LsFrame *)g_ptr_array_index(frames, i - 1))->function, "main") == 0)
            return i;
    }
    return frames->len;
}

static void write_omitted(FILE *out, guint count)
{
    if (count)
        fprintf(out, ngettext("      ... %u more frame\n", "      ... %u more frames\n", count), count);
}

void ls_text_write_frames(const LsReport *report, const GPtrArray *frames, gboolean cut, gboolean whole)
{
    if (!frames->len)
        return;
    guint site = ls_blame_find_site(report->functions->blame, frames);
    guint length = whole ? frames->len : count_to_main(frames, site);
    guint end = whole ? length : MIN(length, site + 1 + FRAMES_OUTSIDE_SITE);
    /* Deep in a library, the innermost frames say what the block is, and those next to the site say who asked
     * for it.
     */
    guint omitted = whole || site <= INNERMOST_FRAMES + FRAMES_INSIDE_SITE + 1
                        ? 0
                        : site - FRAMES_INSIDE_SITE - INNERMOST_FRAMES;

    g_autoptr(GPtrArray) shown = g_ptr_array_copy((GPtrArray *)frames, NULL, NULL);
    g_ptr_array_set_size(shown, (gint)end);
    if (omitted)
        g_ptr_array_remove_range(shown, INNERMOST_FRAMES, omitted);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    int width = 0;
    for (guint i = 0; i < shown->len; i++) {
        g_autofree char *name = ls_format_function(report->symbols, g_ptr_array_index(shown, i));
        g_ptr_array_add(names, ls_text_shorten(name, whole ? G_MAXUINT : LONGEST_CELL));
        if (width_of(name) <= WIDEST_FUNCTION_COLUMN)
            width = MAX(width, width_of(name));
    }
    for (guint i = 0; i < shown->len; i++) {
        const char *name = g_ptr_array_index(names, i);
        g_autofree char *place = describe_place(report, g_ptr_array_index(shown, i));
        int padding = *place ? MAX(width - width_of(name), 0) + 2 : 0;
        if (i == INNERMOST_FRAMES)
            write_omitted(report->out, omitted);
        fprintf(report->out, "    %s %s%*s%s\n", i == site - omitted ? ">" : " ", name, padding, "", place);
    }
    write_omitted(report->out, length - end);
    if (cut && end == frames->len)
        fprintf(report->out, "      %s\n", _("... the outer frames were not recorded"));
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
    ls_text_write_frames(page->report, frames, cut, text->whole);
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
