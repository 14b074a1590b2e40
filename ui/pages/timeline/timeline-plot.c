#include "pages/timeline/timeline-plot.h"

#include "snapshot/wording.h"

#include <glib/gi18n.h>
#include <math.h>

enum { GAP = 8, TICK = 4, MARK = 5, WIDEST_LEGEND = 300, TIME_LABEL_SPACING = 90 };

G_STATIC_ASSERT((int)LS_MAX_SITE_BANDS < LS_N_SERIES_COLOURS &&
                (int)LS_N_RESIDENT_PARTS <= LS_N_SERIES_COLOURS);

static const LsTimelinePoint *point_at(const LsTimelinePlot *plot, guint point)
{
    return &g_array_index(plot->analysis->process->timeline, LsTimelinePoint, point);
}

static guint count_points(const LsTimelinePlot *plot)
{
    return plot->analysis->process->timeline->len;
}

static const LsBand *band_at(const LsTimelinePlot *plot, guint band)
{
    return &g_array_index(plot->bands, LsBand, band);
}

/* Of the lowest `n_bands`. */
static guint64 height_at(const LsTimelinePlot *plot, guint n_bands, guint point)
{
    guint64 bytes = 0;
    for (guint i = 0; i < n_bands; i++)
        bytes += band_at(plot, i)->bytes[point];
    return bytes;
}

static guint64 peak_at(const LsTimelinePlot *plot, guint point)
{
    return MAX(height_at(plot, plot->bands->len, point),
               plot->resident ? 0 : point_at(plot, point)->peak_bytes);
}

static char *name_band(const LsTimelinePlot *plot, guint band)
{
    const LsFrame *site = band_at(plot, band)->site;
    if (plot->resident)
        return g_strdup(ls_resident_part_name(band));
    return site ? ls_format_frame(plot->analysis->snapshot->symbols, site) : g_strdup(_("All other sites"));
}

LsTimelinePlot *ls_timeline_plot_new(LsAnalysis *analysis, gboolean resident)
{
    LsTimelinePlot *plot = g_new(LsTimelinePlot, 1);
    *plot = (LsTimelinePlot){.analysis = ls_analysis_ref(analysis), .resident = resident};
    plot->bands = resident ? ls_bands_by_resident_part(analysis->process)
                           : ls_bands_by_site(analysis->functions, analysis->process);
    plot->names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < plot->bands->len; i++) {
        g_ptr_array_add(plot->names, name_band(plot, i));
        plot->series[i] = band_at(plot, i)->key ? i : LS_N_SERIES_COLOURS;
    }
    for (guint i = 0; i < count_points(plot); i++) {
        if (peak_at(plot, i) > plot->most) {
            plot->most = peak_at(plot, i);
            plot->peak = i;
        }
    }
    return plot;
}

void ls_timeline_plot_free(LsTimelinePlot *plot)
{
    g_array_unref(plot->bands);
    g_ptr_array_unref(plot->names);
    ls_analysis_unref(plot->analysis);
    g_free(plot);
}

void ls_timeline_plot_keep_colours(LsTimelinePlot *plot, const LsTimelinePlot *earlier)
{
    gulong taken = 0, coloured = 0;
    for (guint i = 0; i < plot->bands->len; i++) {
        for (guint j = 0; j < earlier->bands->len; j++) {
            if (band_at(plot, i)->key == band_at(earlier, j)->key) {
                plot->series[i] = earlier->series[j];
                taken |= 1UL << plot->series[i];
                coloured |= 1UL << i;
            }
        }
    }
    for (guint i = 0; i < plot->bands->len; i++) {
        if (band_at(plot, i)->key && !(coloured >> i & 1)) {
            plot->series[i] = g_bit_nth_lsf(~taken, -1);
            taken |= 1UL << plot->series[i];
        }
    }
}

double ls_timeline_plot_time(const LsTimelinePlot *plot, guint point)
{
    return point_at(plot, point)->time;
}

static void describe_checks(const LsTimelinePlot *plot, guint point, GString *text)
{
    const LsProcess *process = plot->analysis->process;
    for (guint i = process->check_marks->len; i-- > 0;) {
        const LsCheckMark *mark = &g_array_index(process->check_marks, LsCheckMark, i);
        if (ls_timeline_nearest(process->timeline, mark->time) != point)
            continue;
        g_autofree char *lost = ls_format_size(mark->lost_bytes);
        g_string_append_c(text, '\n');
        g_string_append_printf(text, _("A check found %s lost"), lost);
        return;
    }
}

char *ls_timeline_plot_describe(const LsTimelinePlot *plot, guint point)
{
    guint64 total = height_at(plot, plot->bands->len, point);
    g_autofree char *time = ls_format_duration(point_at(plot, point)->time);
    g_autofree char *size = ls_format_size(total);
    g_autofree char *peak = ls_format_size(peak_at(plot, point));
    GString *text = g_string_new(NULL);
    if (g_str_equal(peak, size))
        g_string_printf(text, _("%s at %s"), size, time);
    else
        g_string_printf(text, _("%s at %s, after a peak of %s"), size, time, peak);
    describe_checks(plot, point, text);
    for (guint i = plot->bands->len; i-- > 0;) {
        g_autofree char *bytes = ls_format_size(band_at(plot, i)->bytes[point]);
        if (band_at(plot, i)->bytes[point])
            g_string_append_printf(text, "\n%u  %s: %s", i + 1, (char *)plot->names->pdata[i], bytes);
    }
    return g_string_free(text, FALSE);
}

LsPlotFrame ls_timeline_plot_frame(const LsTimelinePlot *plot, GtkWidget *widget)
{
    int line = ls_line_height(widget);
    int width = gtk_widget_get_allocated_width(widget);
    int left = ls_text_width(widget, "000.0 MB") + 2 * GAP;
    int top = line + GAP + MARK;
    LsPlotFrame frame = {
        .area = {left, top, MAX(width - left - MIN(WIDEST_LEGEND, width / 4) - 2 * GAP, 1),
                 MAX(gtk_widget_get_allocated_height(widget) - top - line - GAP - TICK, 1)},
        .start = point_at(plot, 0)->time,
    };
    frame.end = MAX(point_at(plot, count_points(plot) - 1)->time, frame.start + 1e-6);
    frame.top = MAX((double)plot->most * 1.04, 10);
    frame.step = MAX(ls_axis_step(frame.top, frame.area.height / (1.6 * line)), 1);
    return frame;
}

double ls_plot_frame_x(const LsPlotFrame *frame, double time)
{
    double part = (time - frame->start) / (frame->end - frame->start);
    return frame->area.x + frame->area.width * CLAMP(part, 0, 1);
}

double ls_plot_frame_time(const LsPlotFrame *frame, double x)
{
    return frame->start + (x - frame->area.x) / frame->area.width * (frame->end - frame->start);
}

static double y_of(const LsPlotFrame *frame, double bytes)
{
    return frame->area.y + frame->area.height * (1 - bytes / frame->top);
}

static double x_of(const LsTimelinePlot *plot, const LsPlotFrame *frame, guint point)
{
    return ls_plot_frame_x(frame, point_at(plot, point)->time);
}

static void draw_line(const LsCanvas *canvas, double x, double y, double width, double height, double alpha)
{
    ls_canvas_set_colour(canvas, &canvas->text, alpha);
    cairo_rectangle(canvas->cr, floor(x), floor(y), width, height);
    cairo_fill(canvas->cr);
}

/* Beyond some seconds, round times are multiples of minutes and hours. */
static double time_step(const LsPlotFrame *frame)
{
    static const double steps[] = {15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400};
    double duration = frame->end - frame->start;
    double count = MAX((double)frame->area.width / TIME_LABEL_SPACING, 1);
    if (duration / count <= 10)
        return ls_axis_step(duration, count);
    for (gsize i = 0; i < G_N_ELEMENTS(steps); i++)
        if (duration / count <= steps[i])
            return steps[i];
    return 86400 * ls_axis_step(duration / 86400, count);
}

static void draw_axes(const LsCanvas *canvas, const LsPlotFrame *frame)
{
    const GdkRectangle *area = &frame->area;
    for (int i = 0; i * frame->step <= frame->top; i++) {
        double y = y_of(frame, i * frame->step);
        g_autofree char *label = i ? ls_format_size((guint64)(i * frame->step)) : g_strdup("0");
        draw_line(canvas, area->x, y, area->width, 1, i ? 0.12 : 0.6);
        ls_canvas_set_colour(canvas, &canvas->text, 0.75);
        ls_canvas_text(canvas, label, area->x - GAP, y - canvas->line_height / 2.0, 1, -1);
    }
    double step = time_step(frame);
    double first = ceil(frame->start / step) * step;
    for (int i = 0; i < area->width && first + i * step <= frame->end; i++) {
        double x = ls_plot_frame_x(frame, first + i * step);
        g_autofree char *label = ls_format_duration(first + i * step);
        draw_line(canvas, x, area->y + area->height, 1, TICK, 0.6);
        ls_canvas_set_colour(canvas, &canvas->text, 0.75);
        ls_canvas_text(canvas, label, x, area->y + area->height + TICK + 1, 0.5, -1);
    }
}

static void draw_number(const LsCanvas *canvas, guint band, double x, double middle)
{
    g_autofree char *number = g_strdup_printf("%u", band + 1);
    ls_canvas_set_colour(canvas, &canvas->text, 1);
    ls_canvas_text(canvas, number, x, middle - canvas->line_height / 2.0, 0.5, -1);
}

/* Of the band's lower edge, which runs straight from point to point. */
static double edge_at(const LsTimelinePlot *plot, const LsPlotFrame *frame, guint band, double x)
{
    const GArray *timeline = plot->analysis->process->timeline;
    guint near = ls_timeline_nearest(timeline, ls_plot_frame_time(frame, x));
    double near_x = x_of(plot, frame, near), height = (double)height_at(plot, band, near);
    guint far = near_x < x ? MIN(near + 1, timeline->len - 1) : MAX(near, 1) - 1;
    double span = x_of(plot, frame, far) - near_x;
    if (span != 0)
        height += ((double)height_at(plot, band, far) - height) * (x - near_x) / span;
    return y_of(frame, height);
}

/* Where the band has most room for it, if it has enough. */
static void number_band(const LsTimelinePlot *plot, const LsCanvas *canvas, const LsPlotFrame *frame,
                        guint band)
{
    double best_room = canvas->line_height * 0.7, best_x = -1, best_y = 0;
    for (int x = frame->area.x + 2 * GAP; x < frame->area.x + frame->area.width - GAP; x += 2 * GAP) {
        double floor_y = G_MAXDOUBLE, ceiling_y = 0;
        for (int at = x - GAP; at <= x + GAP; at++) {
            floor_y = fmin(floor_y, edge_at(plot, frame, band, at));
            ceiling_y = fmax(ceiling_y, edge_at(plot, frame, band + 1, at));
        }
        if (floor_y - ceiling_y > best_room) {
            best_room = floor_y - ceiling_y;
            best_x = x;
            best_y = (floor_y + ceiling_y) / 2;
        }
    }
    if (best_x >= 0)
        draw_number(canvas, band, best_x, best_y);
}

static void draw_band(const LsTimelinePlot *plot, const LsCanvas *canvas, const LsPlotFrame *frame,
                      guint band)
{
    for (guint i = 0; i < count_points(plot); i++)
        cairo_line_to(canvas->cr, x_of(plot, frame, i), y_of(frame, (double)height_at(plot, band + 1, i)));
    for (guint i = count_points(plot); i-- > 0;)
        cairo_line_to(canvas->cr, x_of(plot, frame, i), y_of(frame, (double)height_at(plot, band, i)));
    ls_canvas_fill_series(canvas, plot->series[band]);
}

static void draw_peaks(const LsTimelinePlot *plot, const LsCanvas *canvas, const LsPlotFrame *frame)
{
    for (guint i = 0; i < count_points(plot); i++)
        cairo_line_to(canvas->cr, x_of(plot, frame, i), y_of(frame, (double)peak_at(plot, i)));
    ls_canvas_set_colour(canvas, &canvas->text, 0.7);
    cairo_set_line_join(canvas->cr, CAIRO_LINE_JOIN_BEVEL);
    cairo_stroke(canvas->cr);

    double x = x_of(plot, frame, plot->peak), y = y_of(frame, (double)plot->most);
    g_autofree char *size = ls_format_size(plot->most);
    g_autofree char *label = g_strdup_printf(_("Peak %s"), size);
    ls_canvas_set_colour(canvas, &canvas->text, 1);
    cairo_arc(canvas->cr, x, y, 3, 0, 2 * G_PI);
    cairo_fill(canvas->cr);
    ls_canvas_text(canvas, label, x, frame->area.y - canvas->line_height,
                   (x - frame->area.x) / frame->area.width, -1);
}

/* A filled mark for a check that found a leak, and a hollow one otherwise. */
static void draw_mark(const LsCanvas *canvas, double x, double bottom, gboolean lost)
{
    cairo_move_to(canvas->cr, x - MARK, bottom - 0.5);
    cairo_rel_line_to(canvas->cr, 2 * MARK, 0);
    cairo_rel_line_to(canvas->cr, -MARK, -1.8 * MARK);
    cairo_close_path(canvas->cr);
    ls_canvas_set_colour(canvas, lost ? &canvas->lost : &canvas->base, 1);
    cairo_fill_preserve(canvas->cr);
    ls_canvas_set_colour(canvas, &canvas->text, 1);
    cairo_stroke(canvas->cr);
}

static void draw_checks(const LsTimelinePlot *plot, const LsCanvas *canvas, const LsPlotFrame *frame)
{
    const GArray *marks = plot->analysis->process->check_marks;
    for (guint i = 0; i < marks->len; i++) {
        const LsCheckMark *mark = &g_array_index(marks, LsCheckMark, i);
        double x = floor(ls_plot_frame_x(frame, mark->time));
        draw_line(canvas, x, frame->area.y, 1, frame->area.height, 0.2);
        draw_mark(canvas, x + 0.5, frame->area.y + frame->area.height, mark->lost_bytes > 0);
    }
}

static void draw_legend(const LsTimelinePlot *plot, const LsCanvas *canvas, const LsPlotFrame *frame)
{
    int side = canvas->line_height;
    int x = frame->area.x + frame->area.width + 3 * GAP, text_x = x + side + GAP;
    int y = GAP, room = canvas->width - text_x - TICK;
    for (guint i = plot->bands->len; i-- > 0; y += side + 3) {
        cairo_rectangle(canvas->cr, x, y, side, side);
        ls_canvas_fill_series(canvas, plot->series[i]);
        draw_number(canvas, i, x + side / 2.0, y + side / 2.0);
        ls_canvas_text(canvas, plot->names->pdata[i], text_x, y, 0, room);
    }
    for (int lost = 0; lost < 2 && plot->analysis->process->check_marks->len; lost++, y += side + 3) {
        draw_mark(canvas, x + side / 2.0, y + side - TICK, lost);
        ls_canvas_text(canvas, lost ? _("Check with leaks") : _("Check with none found"), text_x, y, 0, room);
    }
}

void ls_timeline_plot_draw(const LsTimelinePlot *plot, const LsCanvas *canvas, const LsPlotFrame *frame)
{
    draw_axes(canvas, frame);
    for (guint i = 0; i < plot->bands->len; i++)
        draw_band(plot, canvas, frame, i);
    for (guint i = 0; i < plot->bands->len; i++)
        number_band(plot, canvas, frame, i);
    draw_checks(plot, canvas, frame);
    draw_peaks(plot, canvas, frame);
    draw_legend(plot, canvas, frame);
}
