#include "widgets/drawing.h"

#include <math.h>

static GdkRGBA theme_colour(GtkStyleContext *style, const char *name, const char *otherwise)
{
    GdkRGBA colour;
    if (!gtk_style_context_lookup_color(style, name, &colour))
        gdk_rgba_parse(&colour, otherwise);
    return colour;
}

void ls_canvas_begin(LsCanvas *canvas, GtkWidget *widget, cairo_t *cr)
{
    GtkStyleContext *style = gtk_widget_get_style_context(widget);
    *canvas = (LsCanvas){
        .cr = cr,
        .layout = gtk_widget_create_pango_layout(widget, NULL),
        .width = gtk_widget_get_allocated_width(widget),
        .height = gtk_widget_get_allocated_height(widget),
        .line_height = ls_line_height(widget),
        .text = theme_colour(style, "theme_text_color", "black"),
        .base = theme_colour(style, "theme_base_color", "white"),
        .accent = theme_colour(style, "theme_selected_bg_color", "#3584e4"),
        .lost = theme_colour(style, "error_color", "#cc0000"),
    };
    canvas->dark = canvas->base.green < canvas->text.green;
    pango_layout_set_ellipsize(canvas->layout, PANGO_ELLIPSIZE_END);
    pango_layout_set_single_paragraph_mode(canvas->layout, TRUE);
    ls_canvas_set_colour(canvas, &canvas->base, 1);
    cairo_paint(cr);
    cairo_set_line_width(cr, 1);
}

void ls_canvas_end(LsCanvas *canvas)
{
    g_clear_object(&canvas->layout);
}

void ls_canvas_set_colour(const LsCanvas *canvas, const GdkRGBA *colour, double alpha)
{
    cairo_set_source_rgba(canvas->cr, colour->red, colour->green, colour->blue, alpha);
}

void ls_canvas_fill_series(const LsCanvas *canvas, guint series)
{
    static const guint32 colours[2][LS_N_SERIES_COLOURS + 1] = {
        {0x7fb2f0, 0xffb66b, 0x86d3a0, 0xdca0dd, 0xf3dd6d, 0x7fd4da, 0xf2a0a0, 0xc4b08f, 0xd5d3d0},
        {0x2a62a8, 0xa85a14, 0x27754a, 0x82458f, 0x827010, 0x1b727c, 0x9e4048, 0x6e5a3e, 0x55555a},
    };
    guint32 rgb = colours[canvas->dark][MIN(series, LS_N_SERIES_COLOURS)];
    cairo_set_source_rgb(canvas->cr, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0);
    cairo_fill(canvas->cr);
}

int ls_canvas_text(const LsCanvas *canvas, const char *text, double x, double y, double align, int max_width)
{
    int width;
    pango_layout_set_width(canvas->layout, max_width < 0 ? -1 : max_width * PANGO_SCALE);
    pango_layout_set_text(canvas->layout, text, -1);
    pango_layout_get_pixel_size(canvas->layout, &width, NULL);
    cairo_move_to(canvas->cr, round(x - align * width), round(y));
    pango_cairo_show_layout(canvas->cr, canvas->layout);
    cairo_new_path(canvas->cr);
    return width;
}

static PangoRectangle measure_text(GtkWidget *widget, const char *text)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, text);
    PangoRectangle extents;
    pango_layout_get_pixel_extents(layout, NULL, &extents);
    return extents;
}

int ls_text_width(GtkWidget *widget, const char *text)
{
    return measure_text(widget, text).width;
}

int ls_line_height(GtkWidget *widget)
{
    return measure_text(widget, "").height;
}

double ls_axis_step(double range, double max_steps)
{
    double least = range / MAX(max_steps, 1);
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

void ls_drawing_area_set_up(GtkWidget *area, const char *name)
{
    gtk_widget_set_can_focus(area, TRUE);
    gtk_widget_set_has_tooltip(area, TRUE);
    gtk_widget_add_events(area, GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK | GDK_BUTTON1_MOTION_MASK |
                                    GDK_KEY_PRESS_MASK | GDK_SCROLL_MASK | GDK_SMOOTH_SCROLL_MASK);
    atk_object_set_name(gtk_widget_get_accessible(area), name);
}

void ls_drawing_area_describe(GtkWidget *area, const char *description)
{
    AtkObject *accessible = gtk_widget_get_accessible(area);
    if (g_strcmp0(atk_object_get_description(accessible), description) != 0)
        atk_object_set_description(accessible, description);
}

void ls_canvas_draw_focus(const LsCanvas *canvas, GtkWidget *widget)
{
    if (!gtk_widget_has_visible_focus(widget))
        return;
    ls_canvas_set_colour(canvas, &canvas->accent, 0.8);
    cairo_set_line_width(canvas->cr, 2);
    cairo_rectangle(canvas->cr, 1, 1, canvas->width - 2, canvas->height - 2);
    cairo_stroke(canvas->cr);
}
