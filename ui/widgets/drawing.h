/* What the drawn views share: colours that suit the theme, patterns, text and axes. */
#pragma once

#include <gtk/gtk.h>

enum { LS_N_SERIES_COLOURS = 8 };

/* For the length of one drawing. */
typedef struct {
    cairo_t *cr;
    PangoLayout *layout;
    int width, height;
    int line_height;
    gboolean dark;
    GdkRGBA text, base, accent, lost;
} LsCanvas;

/* Also paints the background. */
void ls_canvas_begin(LsCanvas *canvas, GtkWidget *widget, cairo_t *cr);
void ls_canvas_end(LsCanvas *canvas);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LsCanvas, ls_canvas_end)

void ls_canvas_set_colour(const LsCanvas *canvas, const GdkRGBA *colour, double alpha);

/* Fills the current path with a series' colour. A series from LS_N_SERIES_COLOURS on is grey. The canvas's
 * text colour can be read on each. */
void ls_canvas_fill_series(const LsCanvas *canvas, guint series);

/* Draws one line in the current colour, with its top at `y`. `align` is the part of its width that lies left
 * of `x`. It is shortened to `max_width` unless that is negative. Returns its width. */
int ls_canvas_text(const LsCanvas *canvas, const char *text, double x, double y, double align, int max_width);

int ls_text_width(GtkWidget *widget, const char *text);
int ls_line_height(GtkWidget *widget);

/* 1, 2 or 5 times a power of ten: the least step that crosses `range` in at most `max_steps`. */
double ls_axis_step(double range, double max_steps);

/* Makes a drawing area take the focus, keys, clicks, drags and scrolling, and names it for screen readers. */
void ls_drawing_area_set_up(GtkWidget *area, const char *name);

/* Tells screen readers what the keyboard has reached. */
void ls_drawing_area_describe(GtkWidget *area, const char *description);

void ls_canvas_draw_focus(const LsCanvas *canvas, GtkWidget *widget);
