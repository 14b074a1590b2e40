/* The web page's pictures and trees. Coordinates are whole numbers, since the locale's decimal sign may be a
 * comma. */
#include "analysis/flame-layout.h"
#include "analysis/measure.h"
#include "analysis/timeline-bands.h"
#include "report/markup.h"
#include "report/writers.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { CHART_WIDTH = 1000, CHART_HEIGHT = 230, LEFT = 70, RIGHT = 960, TOP = 12, BOTTOM = 205, N_TICKS = 4 };

/* A row is shown if it has at least the total over its divisor. */
enum { FLAME_DIVISOR = 500, TREE_DIVISOR = 200, MOST_DEPTH = 150, FLAME_ROW_PIXELS = 20 };

typedef struct {
    FILE *out;
    double start, seconds, most_bytes;
} Chart;

static int chart_x(const Chart *chart, double time)
{
    return LEFT + (int)(CLAMP((time - chart->start) / chart->seconds, 0, 1) * (RIGHT - LEFT));
}

static int chart_y(const Chart *chart, guint64 bytes)
{
    return BOTTOM - (int)((double)bytes / chart->most_bytes * (BOTTOM - TOP));
}

static void write_axes(const Chart *chart, guint64 most_bytes)
{
    for (guint tick = 0; tick <= N_TICKS; tick++) {
        guint64 bytes = most_bytes / N_TICKS * tick;
        double time = chart->start + chart->seconds * tick / N_TICKS;
        g_autofree char *size = ls_format_size(bytes), *when = ls_format_duration(time);
        int y = chart_y(chart, bytes);
        fprintf(chart->out, "<line x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>", LEFT, RIGHT, y, y);
        g_autofree char *beside = g_strdup_printf("x=\"%d\" y=\"%d\" text-anchor=\"end\"", LEFT - 6, y + 4);
        g_autofree char *below =
            g_strdup_printf("x=\"%d\" y=\"%d\" text-anchor=\"middle\"", chart_x(chart, time), BOTTOM + 18);
        ls_html_element(chart->out, "text", beside, size);
        ls_html_element(chart->out, "text", below, when);
    }
}

static void write_point(const Chart *chart, const GArray *timeline, guint index, guint64 bytes)
{
    fprintf(chart->out, "%d,%d ", chart_x(chart, g_array_index(timeline, LsTimelinePoint, index).time),
            chart_y(chart, bytes));
}

static void write_peaks(const Chart *chart, const GArray *timeline)
{
    fputs("\n<polyline class=\"peak\" points=\"", chart->out);
    for (guint i = 0; i < timeline->len; i++) {
        const LsTimelinePoint *point = &g_array_index(timeline, LsTimelinePoint, i);
        write_point(chart, timeline, i, MAX(point->peak_bytes, point->live_bytes));
    }
    fputs("\"/>", chart->out);
}

/* The N of its CSS class bandN. The band of all other sites always has the last. */
static guint colour_of(const GArray *bands, guint band)
{
    return band + 1 < bands->len ? band : LS_MAX_SITE_BANDS;
}

/* Each is filled down to the axis, and then covered by the one below it. */
static void write_bands(const Chart *chart, const GArray *timeline, const GArray *bands)
{
    for (guint band = bands->len; band-- > 0;) {
        fprintf(chart->out, "\n<polygon class=\"band%u\" points=\"%d,%d %d,%d ", colour_of(bands, band),
                RIGHT, BOTTOM, LEFT, BOTTOM);
        for (guint i = 0; i < timeline->len; i++) {
            guint64 height = 0;
            for (guint below = 0; below <= band; below++)
                height += g_array_index(bands, LsBand, below).bytes[i];
            write_point(chart, timeline, i, height);
        }
        fputs("\"/>", chart->out);
    }
}

static void write_legend(const LsReport *report, const GArray *bands)
{
    fputs("<ul class=\"legend\">", report->out);
    for (guint band = 0; band < bands->len; band++) {
        const LsFrame *site = g_array_index(bands, LsBand, band).site;
        g_autofree char *name =
            site ? ls_format_frame(report->symbols, site) : g_strdup(_("All other sites"));
        g_autofree char *class = g_strdup_printf("class=\"band%u\"", colour_of(bands, band));
        ls_html_element(report->out, "li", class, name);
    }
    fputs("</ul>\n", report->out);
}

static void write_timeline(const LsReport *report, const LsProcess *process)
{
    FILE *out = report->out;
    const GArray *timeline = process->timeline;
    if (timeline->len < 2)
        return;
    guint64 most_bytes = N_TICKS;
    for (guint i = 0; i < timeline->len; i++) {
        const LsTimelinePoint *point = &g_array_index(timeline, LsTimelinePoint, i);
        most_bytes = MAX(most_bytes, MAX(point->peak_bytes, point->live_bytes));
    }
    double start = g_array_index(timeline, LsTimelinePoint, 0).time;
    double end = g_array_index(timeline, LsTimelinePoint, timeline->len - 1).time;
    Chart chart = {out, start, MAX(end - start, 1e-6), (double)most_bytes};

    ls_html_element(out, "h3", "", _("Timeline"));
    ls_html_element(
        out, "p", "class=\"library\"",
        _("The areas are the live heap by site, the line its peaks, and each dashed line a check."));
    fprintf(out, "\n<svg role=\"img\" viewBox=\"0 0 %d %d\">", CHART_WIDTH, CHART_HEIGHT);
    write_axes(&chart, most_bytes);
    g_autoptr(GArray) bands = ls_bands_by_site(report->functions, process);
    write_bands(&chart, timeline, bands);
    write_peaks(&chart, timeline);
    for (guint i = 0; i < process->check_marks->len; i++) {
        int x = chart_x(&chart, g_array_index(process->check_marks, LsCheckMark, i).time);
        fprintf(out, "<line class=\"check\" x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>", x, x, TOP, BOTTOM);
    }
    fputs("</svg>\n", out);
    write_legend(report, bands);
}

typedef struct {
    const LsReport *report;
    LsMeasure measure;
    guint64 total;
} Figure;

static void write_percent(FILE *out, const char *property, double part)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    fprintf(out, "%s:%s%%;", property, g_ascii_formatd(text, sizeof text, "%.3f", 100 * part));
}

static void write_flame(const Figure *figure, const LsFlameBox *box)
{
    const LsReport *report = figure->report;
    const LsFunction *function = ls_functions_get(report->functions, box->row->function);
    g_autofree char *name = ls_format_function(report->symbols, box->row->frame);
    g_autofree char *frame = ls_format_frame(report->symbols, box->row->frame);
    g_autofree char *cost = ls_format_cost(figure->measure, box->row->total);
    g_autofree char *share = ls_format_share(box->row->total, figure->total);
    g_autofree char *tip = g_strdup_printf("%s: %s (%s)", frame, cost, share);

    fprintf(report->out, "\n<div%s style=\"", function->role == LS_FRAME_OWN ? "" : " class=\"library\"");
    write_percent(report->out, "left", box->start);
    write_percent(report->out, "width", box->width);
    fprintf(report->out, "top:%upx\" title=\"", (box->depth - 1) * FLAME_ROW_PIXELS);
    ls_write_markup(report->out, tip);
    fputs("\">", report->out);
    ls_write_markup(report->out, name);
    fputs("</div>", report->out);
}

static void write_flames(const Figure *figure, LsCallTree *tree)
{
    const LsReport *report = figure->report;
    g_autoptr(LsCallRow) root = ls_call_rows_top_down(tree);
    g_autoptr(GArray) no_zoom = ls_flame_path(report->functions, root);
    g_autoptr(GArray) boxes = ls_flame_layout(report->functions, root, no_zoom, 1.0 / FLAME_DIVISOR);
    guint depth = MIN(g_array_index(boxes, LsFlameBox, boxes->len - 1).depth, MOST_DEPTH);
    fprintf(report->out, "<div class=\"flames\" style=\"height:%upx\">", depth * FLAME_ROW_PIXELS);
    /* The first box is the root's, which has no name. */
    for (guint i = 1; i < boxes->len && g_array_index(boxes, LsFlameBox, i).depth <= depth; i++)
        write_flame(figure, &g_array_index(boxes, LsFlameBox, i));
    fputs("</div>\n", report->out);
}

static void write_tree_label(const Figure *figure, const LsCallRow *row)
{
    const LsReport *report = figure->report;
    g_autofree char *cost = ls_format_cost(figure->measure, row->total);
    g_autofree char *place = ls_format_place(report->symbols, row->frame, FALSE);
    ls_html_element(report->out, "b", "", cost);
    fputc(' ', report->out);
    ls_html_write_function(report->out, report->symbols, "span", row->frame, NULL);
    fputc(' ', report->out);
    ls_html_element(report->out, "i", "", place);
}

static void write_tree(const Figure *figure, LsCallRow *parent, guint depth)
{
    FILE *out = figure->report->out;
    const GPtrArray *children = ls_call_row_children(parent);
    guint64 rest = 0;
    for (guint i = 0; i < children->len; i++) {
        LsCallRow *row = g_ptr_array_index(children, i);
        if (depth >= MOST_DEPTH || row->total <= figure->total / TREE_DIVISOR) {
            rest += row->total;
            continue;
        }
        fputs(row->has_children ? "\n<details><summary>" : "\n<p>", out);
        write_tree_label(figure, row);
        fputs(row->has_children ? "</summary>" : "</p>", out);
        if (row->has_children) {
            write_tree(figure, row, depth + 1);
            fputs("</details>", out);
        }
    }
    if (rest) {
        g_autofree char *cost = ls_format_cost(figure->measure, rest);
        g_autofree char *text = g_strdup_printf(_("%s in other functions"), cost);
        ls_html_element(out, "p", "class=\"library\"", text);
    }
}

static LsMeasure choose_measure(const LsSnapshot *snapshot, const LsProcess *process)
{
    if (ls_profile_is_sampled(snapshot->profile))
        return LS_MEASURE_SAMPLES;
    return process->status.state == LS_PROCESS_RUNNING ? LS_MEASURE_LIVE_BYTES : LS_MEASURE_PEAK_BYTES;
}

void ls_html_write_figures(const LsReport *report, const LsProcess *process)
{
    FILE *out = report->out;
    if (!ls_profile_is_sampled(report->snapshot->profile))
        write_timeline(report, process);

    LsMeasure measure = choose_measure(report->snapshot, process);
    g_autoptr(LsCallTree) tree =
        ls_call_tree_new_for_measure(report->functions, process, measure, LS_ALL_THREADS, NULL);
    Figure figure = {report, measure, ls_call_tree_total(tree)};
    if (!figure.total)
        return;

    g_autofree char *flames = g_strdup_printf(_("%s: flame graph"), ls_measure_name(measure));
    ls_html_element(out, "h3", "", flames);
    write_flames(&figure, tree);

    g_autoptr(LsCallRow) bottom_up =
        ls_call_rows_large_bottom_up(tree, figure.total / TREE_DIVISOR + 1, MOST_DEPTH);
    g_autofree char *callers =
        g_strdup_printf(_("%s: functions and their callers"), ls_measure_name(measure));
    ls_html_element(out, "h3", "", callers);
    fputs("<div class=\"tree\">", out);
    write_tree(&figure, bottom_up, 0);
    fputs("</div>\n", out);
}
