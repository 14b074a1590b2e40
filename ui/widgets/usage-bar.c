#include "widgets/usage-bar.h"

#include "base/text-safe.h"

#include <glib/gi18n.h>

enum { MARK_OVERHANG = 3, HATCH_STEP = 5 };

struct _LsUsageBar {
    GtkDrawingArea parent_instance;
    guint64 live, peak, lost;
};

G_DEFINE_FINAL_TYPE(LsUsageBar, ls_usage_bar, GTK_TYPE_DRAWING_AREA)

void ls_usage_bar_set(LsUsageBar *self, const LsProcessStatus *status)
{
    self->live = status->heap.live_bytes;
    self->peak = status->heap.peak_bytes;
    self->lost = status->lost_bytes;
    g_autofree char *live = ls_format_size(self->live);
    g_autofree char *lost = ls_format_size(self->lost);
    g_autofree char *peak = ls_format_size(self->peak);
    g_autofree char *text =
        status->n_checks > 0
            ? g_strdup_printf(_("%s in use, of which %s is lost (hatched). The mark is the peak, %s."), live,
                              lost, peak)
            : g_strdup_printf(_("%s in use. The mark is the peak, %s."), live, peak);
    if (g_strcmp0(text, atk_object_get_name(gtk_widget_get_accessible(GTK_WIDGET(self)))) == 0)
        return;
    atk_object_set_name(gtk_widget_get_accessible(GTK_WIDGET(self)), text);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self), text);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* The scale moves in doublings, so that a growing heap is seen to grow. Any amount gets some width. */
static int width_of(const LsUsageBar *self, guint64 bytes, int width)
{
    double scale = 1024;
    while (scale <= (double)self->peak)
        scale *= 2;
    return bytes > 0 ? CLAMP((int)((double)bytes / scale * width), 2, width) : 0;
}

static void fill(cairo_t *cr, const GdkRGBA *colour, int width, int height)
{
    gdk_cairo_set_source_rgba(cr, colour);
    cairo_rectangle(cr, 0, MARK_OVERHANG, width, height - 2 * MARK_OVERHANG);
    cairo_fill(cr);
}

static void hatch(cairo_t *cr, int width, int height)
{
    cairo_save(cr);
    cairo_rectangle(cr, 0, MARK_OVERHANG, width, height - 2 * MARK_OVERHANG);
    cairo_clip(cr);
    for (int x = -height; x < width; x += HATCH_STEP) {
        cairo_move_to(cr, x, height);
        cairo_line_to(cr, x + height, 0);
    }
    cairo_set_source_rgba(cr, 1, 1, 1, 0.6);
    cairo_set_line_width(cr, 1);
    cairo_stroke(cr);
    cairo_restore(cr);
}

static gboolean draw(GtkWidget *widget, cairo_t *cr)
{
    static const GdkRGBA in_use = {0.21, 0.52, 0.89, 1}, lost = {0.75, 0.11, 0.16, 1};
    const LsUsageBar *self = LS_USAGE_BAR(widget);
    int width = gtk_widget_get_allocated_width(widget);
    int height = gtk_widget_get_allocated_height(widget);
    GtkStyleContext *style = gtk_widget_get_style_context(widget);
    GdkRGBA text;
    gtk_style_context_get_color(style, gtk_style_context_get_state(style), &text);

    fill(cr, &(GdkRGBA){text.red, text.green, text.blue, 0.15}, width, height);
    fill(cr, &in_use, width_of(self, self->live, width), height);
    fill(cr, &lost, width_of(self, self->lost, width), height);
    hatch(cr, width_of(self, self->lost, width), height);
    gdk_cairo_set_source_rgba(cr, &text);
    cairo_rectangle(cr, MAX(width_of(self, self->peak, width) - 2, 0), 0, 2, height);
    cairo_fill(cr);
    return GDK_EVENT_PROPAGATE;
}

static void ls_usage_bar_class_init(LsUsageBarClass *class)
{
    GTK_WIDGET_CLASS(class)->draw = draw;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), ATK_ROLE_IMAGE);
}

static void ls_usage_bar_init(LsUsageBar *self)
{
}
