#include "pages/timeline/timeline-chart.h"

#include <glib/gi18n.h>
#include <math.h>

enum { KEY_STEPS = 50, LEGEND_LINES = 10 };

struct _LsTimelineChart {
    GtkDrawingArea parent_instance;
    LsTimelinePlot *plot;
    /* Times, not points, for points merge as the timeline is thinned. The span lies between the two. */
    double anchor, cursor;
};

G_DEFINE_FINAL_TYPE(LsTimelineChart, ls_timeline_chart, GTK_TYPE_DRAWING_AREA)

static guint span_changed;

static guint point_near(LsTimelineChart *self, double time)
{
    return ls_timeline_nearest(self->plot->analysis->process->timeline, time);
}

static double time_under(LsTimelineChart *self, double x)
{
    LsPlotFrame frame = ls_timeline_plot_frame(self->plot, GTK_WIDGET(self));
    return ls_plot_frame_time(&frame, x);
}

static gboolean has_span(LsTimelineChart *self)
{
    return self->anchor != self->cursor;
}

static void move_cursor(LsTimelineChart *self, guint point, gboolean extend)
{
    double time = ls_timeline_plot_time(self->plot, point);
    gboolean changes_span = extend ? time != self->cursor : has_span(self);
    self->cursor = time;
    if (!extend)
        self->anchor = time;
    g_autofree char *description = ls_timeline_plot_describe(self->plot, point);
    ls_drawing_area_describe(GTK_WIDGET(self), description);
    gtk_widget_queue_draw(GTK_WIDGET(self));
    if (changes_span)
        g_signal_emit(self, span_changed, 0);
}

static gboolean button_pressed(GtkWidget *widget, GdkEventButton *event)
{
    LsTimelineChart *self = LS_TIMELINE_CHART(widget);
    if (!self->plot || event->button != GDK_BUTTON_PRIMARY)
        return GDK_EVENT_PROPAGATE;
    gtk_widget_grab_focus(widget);
    move_cursor(self, point_near(self, time_under(self, event->x)), (event->state & GDK_SHIFT_MASK) != 0);
    return GDK_EVENT_STOP;
}

static gboolean dragged(GtkWidget *widget, GdkEventMotion *event)
{
    LsTimelineChart *self = LS_TIMELINE_CHART(widget);
    if (self->plot && event->state & GDK_BUTTON1_MASK)
        move_cursor(self, point_near(self, time_under(self, event->x)), TRUE);
    return GDK_EVENT_PROPAGATE;
}

/* A fixed part of the chart's width, but at least one point; with `fine`, exactly one. */
static guint step_from_cursor(LsTimelineChart *self, int direction, gboolean fine)
{
    int last = (int)self->plot->analysis->process->timeline->len - 1;
    double step =
        (ls_timeline_plot_time(self->plot, last) - ls_timeline_plot_time(self->plot, 0)) / KEY_STEPS;
    int here = (int)point_near(self, self->cursor);
    int there = (int)point_near(self, ls_timeline_plot_time(self->plot, here) + direction * step);
    return fine || there == here ? CLAMP(here + direction, 0, last) : there;
}

static gboolean key_pressed(GtkWidget *widget, GdkEventKey *event)
{
    LsTimelineChart *self = LS_TIMELINE_CHART(widget);
    gboolean extend = (event->state & GDK_SHIFT_MASK) != 0;
    if (!self->plot)
        return GDK_EVENT_PROPAGATE;
    if (event->keyval == GDK_KEY_Left || event->keyval == GDK_KEY_Right) {
        int direction = event->keyval == GDK_KEY_Left ? -1 : 1;
        move_cursor(self, step_from_cursor(self, direction, (event->state & GDK_CONTROL_MASK) != 0), extend);
    } else if (event->keyval == GDK_KEY_Home || event->keyval == GDK_KEY_End) {
        move_cursor(self, event->keyval == GDK_KEY_Home ? 0 : point_near(self, INFINITY), extend);
    } else if (event->keyval == GDK_KEY_Escape && has_span(self)) {
        move_cursor(self, point_near(self, self->cursor), FALSE);
    } else {
        return GTK_WIDGET_CLASS(ls_timeline_chart_parent_class)->key_press_event(widget, event);
    }
    return GDK_EVENT_STOP;
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
    LsTimelineChart *self = LS_TIMELINE_CHART(widget);
    if (!self->plot)
        return FALSE;
    g_autofree char *text = ls_timeline_plot_describe(
        self->plot, point_near(self, keyboard ? self->cursor : time_under(self, x)));
    gtk_tooltip_set_text(tooltip, text);
    return TRUE;
}

static void draw_span(LsTimelineChart *self, const LsCanvas *canvas, const LsPlotFrame *frame)
{
    const GdkRectangle *area = &frame->area;
    double left = round(ls_plot_frame_x(frame, fmin(self->anchor, self->cursor)));
    double right = round(ls_plot_frame_x(frame, fmax(self->anchor, self->cursor)));
    if (has_span(self)) {
        ls_canvas_set_colour(canvas, &canvas->base, 0.6);
        cairo_rectangle(canvas->cr, area->x, area->y, left - area->x, area->height);
        cairo_rectangle(canvas->cr, right, area->y, area->x + area->width - right, area->height);
        cairo_fill(canvas->cr);
    } else if (!gtk_widget_has_visible_focus(GTK_WIDGET(self))) {
        return;
    }
    ls_canvas_set_colour(canvas, &canvas->text, 1);
    cairo_rectangle(canvas->cr, left + 0.5, area->y + 0.5, right - left, area->height);
    cairo_stroke(canvas->cr);
}

static gboolean draw(GtkWidget *widget, cairo_t *cr)
{
    LsTimelineChart *self = LS_TIMELINE_CHART(widget);
    g_auto(LsCanvas) canvas = {0};
    ls_canvas_begin(&canvas, widget, cr);
    if (self->plot) {
        LsPlotFrame frame = ls_timeline_plot_frame(self->plot, widget);
        ls_timeline_plot_draw(self->plot, &canvas, &frame);
        draw_span(self, &canvas, &frame);
    }
    ls_canvas_draw_focus(&canvas, widget);
    return GDK_EVENT_PROPAGATE;
}

static void get_preferred_height(GtkWidget *widget, int *minimum, int *natural)
{
    *minimum = *natural = LEGEND_LINES * (ls_line_height(widget) + 4);
}

void ls_timeline_chart_show(LsTimelineChart *self, LsTimelinePlot *plot)
{
    if (plot && self->plot && plot->resident == self->plot->resident)
        ls_timeline_plot_keep_colours(plot, self->plot);
    g_clear_pointer(&self->plot, ls_timeline_plot_free);
    self->plot = plot;
    if (!plot)
        self->anchor = self->cursor = 0;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

gboolean ls_timeline_chart_get_span(LsTimelineChart *self, double *from, double *to)
{
    *from = fmin(self->anchor, self->cursor);
    *to = fmax(self->anchor, self->cursor);
    return has_span(self);
}

static void finalize(GObject *object)
{
    g_clear_pointer(&LS_TIMELINE_CHART(object)->plot, ls_timeline_plot_free);
    G_OBJECT_CLASS(ls_timeline_chart_parent_class)->finalize(object);
}

static void ls_timeline_chart_class_init(LsTimelineChartClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    widget_class->draw = draw;
    widget_class->get_preferred_height = get_preferred_height;
    widget_class->button_press_event = button_pressed;
    widget_class->motion_notify_event = dragged;
    widget_class->key_press_event = key_pressed;
    widget_class->query_tooltip = query_tooltip;
    span_changed = g_signal_new("span-changed", LS_TYPE_TIMELINE_CHART, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 0);
}

static void ls_timeline_chart_init(LsTimelineChart *self)
{
    ls_drawing_area_set_up(GTK_WIDGET(self), _("Memory over time"));
}
