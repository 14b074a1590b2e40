#include "widgets/cost-renderer.h"

struct _LsCostRenderer {
    GtkCellRendererText parent_instance;
    double fraction;
};

G_DEFINE_FINAL_TYPE(LsCostRenderer, ls_cost_renderer, GTK_TYPE_CELL_RENDERER_TEXT)

static void draw_bar(cairo_t *cr, const GdkRectangle *area, double fraction, gboolean selected)
{
    static const GdkRGBA plain = {0.21, 0.52, 0.89, 0.3}, on_selection = {1, 1, 1, 0.25};
    if (fraction <= 0)
        return;
    int width = CLAMP((int)(fraction * area->width), 1, area->width);
    gdk_cairo_set_source_rgba(cr, selected ? &on_selection : &plain);
    cairo_rectangle(cr, area->x + area->width - width, area->y + 1, width, area->height - 2);
    cairo_fill(cr);
}

static void render(GtkCellRenderer *cell, cairo_t *cr, GtkWidget *widget, const GdkRectangle *background,
                   const GdkRectangle *area, GtkCellRendererState flags)
{
    draw_bar(cr, area, LS_COST_RENDERER(cell)->fraction, (flags & GTK_CELL_RENDERER_SELECTED) != 0);
    GTK_CELL_RENDERER_CLASS(ls_cost_renderer_parent_class)->render(cell, cr, widget, background, area, flags);
}

static void set_fraction(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    LS_COST_RENDERER(object)->fraction = MIN(g_value_get_double(value), 1);
}

static void ls_cost_renderer_class_init(LsCostRendererClass *class)
{
    GTK_CELL_RENDERER_CLASS(class)->render = render;
    G_OBJECT_CLASS(class)->set_property = set_fraction;
    g_object_class_install_property(G_OBJECT_CLASS(class), 1,
                                    g_param_spec_double("fraction", NULL, NULL, -G_MAXDOUBLE, G_MAXDOUBLE, 0,
                                                        G_PARAM_WRITABLE | G_PARAM_STATIC_STRINGS));
}

static void ls_cost_renderer_init(LsCostRenderer *self)
{
    gtk_cell_renderer_set_alignment(GTK_CELL_RENDERER(self), 1, 0.5F);
    gtk_cell_renderer_set_padding(GTK_CELL_RENDERER(self), 6, 2);
}
