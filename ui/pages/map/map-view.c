#include "pages/map/map-view.h"

#include "pages/map/map-picture.h"
#include "snapshot/wording.h"
#include "template.h"

#include <glib/gi18n.h>

enum { WHEEL_ROWS = 3 };

struct _LsMapView {
    GtkBox parent_instance;
    GtkWidget *area;
    GtkAdjustment *rows;

    LsAnalysis *analysis;
    LsMapGrid *grid;
    LsMapFrame frame;
    guint64 zoomed_scale; /* 0 while the whole heap is shown */
    guint64 fitting_scale;
    guint64 top_address;
    guint64 chosen_address; /* 0 until the user chooses */
    double wheel_zoom;      /* touchpad scrolling that does not yet add up to a zoom step */
    gboolean laying_out;
};

G_DEFINE_FINAL_TYPE(LsMapView, ls_map_view, GTK_TYPE_BOX)

static guint changed_signal;

static guint64 scale_of(LsMapView *self)
{
    return self->zoomed_scale ? MIN(self->zoomed_scale, self->fitting_scale) : self->fitting_scale;
}

static gint64 count_cells(LsMapView *self)
{
    return (gint64)ls_map_grid_count_cells(self->grid, scale_of(self));
}

static gint64 index_of(LsMapView *self, guint64 address)
{
    return (gint64)ls_map_grid_find_cell(self->grid, scale_of(self), address);
}

static LsMapCell cell_at(LsMapView *self, gint64 index)
{
    gint64 last = count_cells(self) - 1;
    g_autoptr(GArray) cells = ls_map_grid_cells(self->grid, scale_of(self), CLAMP(index, 0, last), 1);
    return g_array_index(cells, LsMapCell, 0);
}

static gint64 first_on_screen(LsMapView *self)
{
    return (gint64)gtk_adjustment_get_value(self->rows) * self->frame.columns;
}

static guint64 chosen_address(LsMapView *self)
{
    return self->chosen_address ? self->chosen_address : ls_map_grid_totals(self->grid)->notable_address;
}

static gint64 row_of(LsMapView *self, guint64 address)
{
    return index_of(self, address) / self->frame.columns;
}

static void rows_moved(LsMapView *self)
{
    if (self->grid && !self->laying_out)
        self->top_address = cell_at(self, first_on_screen(self)).address;
    gtk_widget_queue_draw(self->area);
}

static void lay_out(LsMapView *self)
{
    if (!self->grid)
        return;
    self->frame = ls_map_frame(self->area);
    guint columns = self->frame.columns, rows = self->frame.rows;
    self->fitting_scale = ls_map_grid_fit(self->grid, (guint64)columns * rows);
    gint64 all_rows = (count_cells(self) + columns - 1) / columns;
    self->laying_out = TRUE;
    gtk_adjustment_configure(self->rows, (double)row_of(self, self->top_address), 0,
                             (double)MAX(all_rows, rows), 1, rows, rows);
    self->laying_out = FALSE;
    gtk_widget_queue_draw(self->area);
}

static void announce(LsMapView *self)
{
    LsMapCell cell = ls_map_view_get_chosen(self);
    g_autofree char *description = ls_map_view_describe(self, &cell);
    ls_drawing_area_describe(self->area, description);
    g_signal_emit(self, changed_signal, 0);
}

static void choose(LsMapView *self, gint64 index)
{
    LsMapCell cell = cell_at(self, index);
    /* Inside the block that the cell is named for, so that zooming in leads to that block. */
    self->chosen_address = cell.run ? MAX(cell.address, cell.run->address) : cell.address;
    if (cell.gap)
        self->chosen_address += cell.length / 2;
    double row = (double)row_of(self, self->chosen_address);
    gtk_adjustment_clamp_page(self->rows, row, row + 1);
    gtk_widget_queue_draw(self->area);
    announce(self);
}

gboolean ls_map_view_can_zoom(LsMapView *self, LsZoom zoom)
{
    return self->grid &&
           (zoom == LS_ZOOM_IN ? scale_of(self) > LS_MAP_FINEST_SCALE : scale_of(self) < self->fitting_scale);
}

/* The row of `address` stays where it is on screen. */
static void zoom_around(LsMapView *self, LsZoom zoom, guint64 address)
{
    if (!ls_map_view_can_zoom(self, zoom))
        return;
    self->chosen_address = chosen_address(self);
    double offset = (double)row_of(self, address) - (double)(gint64)gtk_adjustment_get_value(self->rows);
    guint64 scale = zoom == LS_ZOOM_IN ? scale_of(self) / 2 : scale_of(self) * 2;
    self->zoomed_scale = zoom == LS_ZOOM_FIT || scale >= self->fitting_scale ? 0 : scale;
    lay_out(self);
    gtk_adjustment_set_value(self->rows,
                             (double)row_of(self, address) - CLAMP(offset, 0, self->frame.rows - 1));
    rows_moved(self);
    announce(self);
}

void ls_map_view_zoom(LsMapView *self, LsZoom zoom)
{
    if (self->grid)
        zoom_around(self, zoom, chosen_address(self));
}

/* Negative if there is no cell. */
static gint64 index_under(LsMapView *self, double x, double y)
{
    const LsMapFrame *frame = &self->frame;
    if (!self->grid || x < frame->x || y < frame->y)
        return -1;
    gint64 column = ((gint64)x - frame->x) / LS_MAP_CELL_SIDE,
           row = ((gint64)y - frame->y) / LS_MAP_CELL_SIDE;
    gint64 index = first_on_screen(self) + row * frame->columns + column;
    return column < frame->columns && row < frame->rows && index < count_cells(self) ? index : -1;
}

static gboolean button_pressed(LsMapView *self, const GdkEventButton *event)
{
    gint64 index = index_under(self, event->x, event->y);
    gtk_widget_grab_focus(self->area);
    if (index < 0 || event->button != GDK_BUTTON_PRIMARY)
        return GDK_EVENT_PROPAGATE;
    if (event->type == GDK_2BUTTON_PRESS)
        ls_map_view_zoom(self, LS_ZOOM_IN);
    else
        choose(self, index);
    return GDK_EVENT_STOP;
}

static gboolean scrolled(LsMapView *self, const GdkEventScroll *event)
{
    double steps = event->direction == GDK_SCROLL_SMOOTH
                       ? event->delta_y
                       : (event->direction == GDK_SCROLL_DOWN) - (event->direction == GDK_SCROLL_UP);
    if (!(event->state & GDK_CONTROL_MASK)) {
        gtk_adjustment_set_value(self->rows, gtk_adjustment_get_value(self->rows) + WHEEL_ROWS * steps);
        return GDK_EVENT_STOP;
    }
    self->wheel_zoom += steps;
    if (self->grid && ABS(self->wheel_zoom) >= 1) {
        gint64 index = index_under(self, event->x, event->y);
        zoom_around(self, self->wheel_zoom < 0 ? LS_ZOOM_IN : LS_ZOOM_OUT,
                    index < 0 ? chosen_address(self) : cell_at(self, index).address);
        self->wheel_zoom = 0;
    }
    return GDK_EVENT_STOP;
}

static gboolean key_pressed(LsMapView *self, const GdkEventKey *event)
{
    if (!self->grid || event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK))
        return GDK_EVENT_PROPAGATE;
    gint64 row = self->frame.columns, page = row * self->frame.rows, all = count_cells(self);
    const struct {
        guint key;
        gint64 cells;
    } moves[] = {{GDK_KEY_Left, -1},   {GDK_KEY_Right, 1},       {GDK_KEY_Up, -row},
                 {GDK_KEY_Down, row},  {GDK_KEY_Page_Up, -page}, {GDK_KEY_Page_Down, page},
                 {GDK_KEY_Home, -all}, {GDK_KEY_End, all}};
    for (gsize i = 0; i < G_N_ELEMENTS(moves); i++) {
        if (event->keyval == moves[i].key) {
            choose(self, index_of(self, chosen_address(self)) + moves[i].cells);
            return GDK_EVENT_STOP;
        }
    }
    gunichar typed = gdk_keyval_to_unicode(event->keyval);
    if (typed != '+' && typed != '=' && typed != '-' && typed != '0')
        return GDK_EVENT_PROPAGATE;
    ls_map_view_zoom(self, typed == '0' ? LS_ZOOM_FIT : typed == '-' ? LS_ZOOM_OUT : LS_ZOOM_IN);
    return GDK_EVENT_STOP;
}

char *ls_map_view_describe(LsMapView *self, const LsMapCell *cell)
{
    const LsMapRun *run = cell->run;
    if (!run) {
        g_autofree char *size = ls_format_size(cell->length);
        return g_strdup_printf(cell->gap ? _("%s without blocks at %#lx, left out") : _("%s free at %#lx"),
                               size, (unsigned long)cell->address);
    }
    g_autofree char *site =
        ls_format_frame(self->analysis->snapshot->symbols, ls_analysis_site(self->analysis, run->stack));
    g_autofree char *size = ls_format_size(run->used_bytes);
    unsigned long address = run->address;
    if (run->blocks == 1)
        return g_strdup_printf(run->lost_bytes ? _("Lost: %s from %s, at %#lx") : _("%s from %s, at %#lx"),
                               size, site, address);
    g_autofree char *amount = ls_format_amount((LsAmount){run->used_bytes, run->blocks});
    g_autofree char *lost = ls_format_size(run->lost_bytes);
    if (run->lost_bytes)
        return g_strdup_printf(_("%s, with %s lost, the largest from %s, at %#lx"), amount, lost, site,
                               address);
    return g_strdup_printf(_("%s, the largest from %s, at %#lx"), amount, site, address);
}

static gboolean query_tooltip(LsMapView *self, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
    gint64 index = keyboard && self->grid ? index_of(self, chosen_address(self)) : index_under(self, x, y);
    if (index < 0)
        return FALSE;
    LsMapCell cell = cell_at(self, index);
    g_autofree char *text = ls_map_view_describe(self, &cell);
    gtk_tooltip_set_text(tooltip, text);
    return TRUE;
}

static gboolean draw(LsMapView *self, cairo_t *cr)
{
    g_auto(LsCanvas) canvas = {0};
    ls_canvas_begin(&canvas, self->area, cr);
    if (self->grid) {
        gint64 first = first_on_screen(self);
        g_autoptr(GArray) cells =
            ls_map_grid_cells(self->grid, scale_of(self), first, self->frame.columns * self->frame.rows);
        ls_map_draw(&canvas, &self->frame, cells, scale_of(self),
                    index_of(self, chosen_address(self)) - first);
    }
    ls_canvas_draw_focus(&canvas, self->area);
    return GDK_EVENT_PROPAGATE;
}

void ls_map_view_show(LsMapView *self, LsAnalysis *analysis, LsMapGrid *grid)
{
    g_clear_pointer(&self->grid, ls_map_grid_free);
    self->grid = grid;
    ls_analysis_keep(&self->analysis, analysis);
    lay_out(self);
    announce(self);
}

void ls_map_view_clear(LsMapView *self)
{
    g_clear_pointer(&self->grid, ls_map_grid_free);
    g_clear_pointer(&self->analysis, ls_analysis_unref);
    self->zoomed_scale = self->top_address = self->chosen_address = 0;
}

LsAnalysis *ls_map_view_get_analysis(LsMapView *self)
{
    return self->analysis;
}

LsMapCell ls_map_view_get_chosen(LsMapView *self)
{
    return cell_at(self, index_of(self, chosen_address(self)));
}

static void dispose(GObject *object)
{
    ls_map_view_clear(LS_MAP_VIEW(object));
    G_OBJECT_CLASS(ls_map_view_parent_class)->dispose(object);
}

static void ls_map_view_class_init(LsMapViewClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    changed_signal =
        g_signal_new("changed", LS_TYPE_MAP_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    LS_TEMPLATE(class, LsMapView, "pages/map/map-view.ui", area, rows);
    LS_TEMPLATE_CALLBACKS(class, draw, lay_out, button_pressed, key_pressed, scrolled, query_tooltip,
                          rows_moved);
}

static void ls_map_view_init(LsMapView *self)
{
    ls_template_init(self);
    ls_drawing_area_set_up(self->area, _("Map of the heap"));
}
