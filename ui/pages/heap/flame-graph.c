#include "pages/heap/flame-graph.h"

#include "pages/heap/flame-picture.h"
#include "template.h"
#include "worker.h"

#include <glib/gi18n.h>

/* The trunk is the run of full-width boxes at the top. The graph opens scrolled past a longer one. */
enum { LONGEST_SHOWN_TRUNK = 6 };

struct _LsFlameGraph {
    GtkBox parent_instance;
    GtkScrolledWindow *scroller;
    GtkWidget *area, *zoom_in, *zoom_out;
    GtkLabel *status;

    LsWorker *worker;
    LsFlameRows *rows; /* the latest, which may not be laid out yet */
    LsFlamePicture *picture;
    const LsFlameBox *selected;
    GArray *zoom, *selection; /* paths */
    double first_scroll;      /* where to scroll once the first picture has its size; or 0 */
};

typedef struct {
    LsFlameRows *rows;
    GArray *zoom;
} Request;

G_DEFINE_FINAL_TYPE(LsFlameGraph, ls_flame_graph, GTK_TYPE_BOX)

static guint selected_signal;

static void free_request(gpointer data)
{
    Request *request = data;
    ls_flame_rows_unref(request->rows);
    g_array_unref(request->zoom);
    g_free(request);
}

static gpointer make_picture(LsAnalysis *analysis, gpointer input)
{
    Request *request = input;
    return ls_flame_picture_new(request->rows, request->zoom);
}

static void request_picture(LsFlameGraph *self)
{
    if (!self->rows)
        return;
    Request *request = g_new(Request, 1);
    *request = (Request){ls_flame_rows_ref(self->rows), g_array_copy(self->zoom)};
    ls_worker_request(self->worker, request);
}

static const LsFunctions *functions_of(LsFlameGraph *self)
{
    return self->picture->rows->costs->analysis->functions;
}

static void show_selection(LsFlameGraph *self, const LsFlameBox *box)
{
    self->selected = box;
    g_autofree char *text = ls_flame_picture_describe(self->picture, box, " · ");
    gtk_label_set_text(self->status, text);
    ls_drawing_area_describe(self->area, text);
    gtk_widget_set_sensitive(self->zoom_in, box->depth > self->picture->zoom_depth);
    gtk_widget_set_sensitive(self->zoom_out, self->picture->zoom_depth > 0);
    gtk_widget_queue_draw(self->area);
    g_signal_emit(self, selected_signal, 0);
}

static void skip_trunk(LsFlameGraph *self)
{
    GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment(self->scroller);
    if (self->first_scroll > 0 && gtk_adjustment_get_upper(scroll) > gtk_adjustment_get_page_size(scroll)) {
        gtk_adjustment_set_value(scroll, self->first_scroll);
        self->first_scroll = 0;
    }
}

static void show_picture(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    LsFlameGraph *self = owner;
    gboolean first = !self->picture;
    g_clear_pointer(&self->picture, ls_flame_picture_free);
    self->picture = result;
    const GArray *boxes = self->picture->boxes;
    const LsFlameBox *trunk = ls_flame_trunk_end(boxes);
    self->first_scroll = 0;
    if (first && trunk->depth > LONGEST_SHOWN_TRUNK) {
        g_array_unref(self->selection);
        self->selection = ls_flame_path(functions_of(self), trunk->row);
        self->first_scroll = (trunk->depth - 1) * ls_flame_row_height(self->area);
    }
    int depth = (int)g_array_index(boxes, LsFlameBox, boxes->len - 1).depth;
    gtk_widget_set_size_request(self->area, -1, (depth + 1) * ls_flame_row_height(self->area));
    show_selection(self, ls_flame_follow(functions_of(self), boxes, self->selection));
}

static void select_box(LsFlameGraph *self, const LsFlameBox *box)
{
    if (!box)
        return;
    g_array_unref(self->selection);
    self->selection = ls_flame_path(functions_of(self), box->row);
    double height = ls_flame_row_height(self->area);
    gtk_adjustment_clamp_page(gtk_scrolled_window_get_vadjustment(self->scroller), box->depth * height,
                              (box->depth + 1) * height);
    show_selection(self, box);
}

static void zoom_to_selection(LsFlameGraph *self)
{
    if (!self->picture)
        return;
    g_array_unref(self->zoom);
    self->zoom = ls_flame_path(functions_of(self), self->selected->row);
    request_picture(self);
}

static void zoom_out_to(LsFlameGraph *self, guint depth)
{
    g_array_set_size(self->zoom, MIN(depth, self->zoom->len));
    request_picture(self);
}

static void show_all(LsFlameGraph *self)
{
    zoom_out_to(self, 0);
}

static const LsFlameBox *box_under(LsFlameGraph *self, double x, double y)
{
    if (!self->picture || y < 0)
        return NULL;
    return ls_flame_box_at(self->picture->boxes, (guint)y / ls_flame_row_height(self->area),
                           x / gtk_widget_get_allocated_width(self->area));
}

static gboolean button_pressed(LsFlameGraph *self, const GdkEventButton *event)
{
    const LsFlameBox *box = box_under(self, event->x, event->y);
    gtk_widget_grab_focus(self->area);
    if (!box || event->button != GDK_BUTTON_PRIMARY)
        return GDK_EVENT_PROPAGATE;
    if (event->type == GDK_2BUTTON_PRESS)
        zoom_to_selection(self);
    else
        select_box(self, box);
    return GDK_EVENT_STOP;
}

static const LsFlameBox *neighbour(LsFlameGraph *self, int step)
{
    const GArray *boxes = self->picture->boxes;
    gssize index = self->selected - &g_array_index(boxes, LsFlameBox, 0) + step;
    if (index < 0 || index >= boxes->len)
        return NULL;
    const LsFlameBox *box = &g_array_index(boxes, LsFlameBox, index);
    return box->depth == self->selected->depth ? box : NULL;
}

static const LsFlameBox *widest_child(LsFlameGraph *self)
{
    const LsFlameBox *widest = NULL;
    for (guint i = 0; i < self->picture->boxes->len; i++) {
        const LsFlameBox *box = &g_array_index(self->picture->boxes, LsFlameBox, i);
        if (box->row->parent == self->selected->row && (!widest || box->width > widest->width))
            widest = box;
    }
    return widest;
}

static gboolean key_pressed(LsFlameGraph *self, const GdkEventKey *event)
{
    const LsFlameBox *box = self->selected;
    if (!box || event->state & gtk_accelerator_get_default_mod_mask())
        return GDK_EVENT_PROPAGATE;
    switch (event->keyval) {
    case GDK_KEY_Left:
    case GDK_KEY_Right:
        select_box(self, neighbour(self, event->keyval == GDK_KEY_Left ? -1 : 1));
        break;
    case GDK_KEY_Up:
        select_box(self, ls_flame_box_at(self->picture->boxes, box->depth - 1, box->start + box->width / 2));
        break;
    case GDK_KEY_Down:
        select_box(self, widest_child(self));
        break;
    case GDK_KEY_Return:
    case GDK_KEY_KP_Enter:
        zoom_to_selection(self);
        break;
    case GDK_KEY_BackSpace:
        zoom_out_to(self, MAX(self->picture->zoom_depth, 1) - 1);
        break;
    case GDK_KEY_Home:
        show_all(self);
        break;
    default:
        return GDK_EVENT_PROPAGATE;
    }
    return GDK_EVENT_STOP;
}

static gboolean query_tooltip(LsFlameGraph *self, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
    const LsFlameBox *box = keyboard ? self->selected : box_under(self, x, y);
    if (!box)
        return FALSE;
    g_autofree char *text = ls_flame_picture_describe(self->picture, box, "\n");
    gtk_tooltip_set_text(tooltip, text);
    return TRUE;
}

static gboolean draw(LsFlameGraph *self, cairo_t *cr)
{
    g_auto(LsCanvas) canvas = {0};
    ls_canvas_begin(&canvas, self->area, cr);
    if (self->picture)
        ls_flame_picture_draw(self->picture, &canvas, self->selected);
    ls_canvas_draw_focus(&canvas, self->area);
    return GDK_EVENT_PROPAGATE;
}

void ls_flame_graph_show(LsFlameGraph *self, LsCostTree *costs)
{
    g_clear_pointer(&self->rows, ls_flame_rows_unref);
    self->rows = ls_flame_rows_new(costs);
    request_picture(self);
}

void ls_flame_graph_fill_details(LsFlameGraph *self, LsDetails *details)
{
    if (!self->selected)
        return;
    guint64 id = LS_TOP_ID;
    for (const LsCallRow *row = self->selected->row; row->parent; row = row->parent)
        id = ls_row_id(id, ls_function_key(functions_of(self), row->function));
    ls_details_show_call(details, self->picture->rows->costs, ls_call_path_for_row(self->selected->row), id);
}

static void reset(LsFlameGraph *self)
{
    self->selected = NULL;
    g_clear_pointer(&self->picture, ls_flame_picture_free);
    g_clear_pointer(&self->rows, ls_flame_rows_unref);
    g_array_set_size(self->zoom, 0);
    g_array_set_size(self->selection, 0);
}

void ls_flame_graph_set_up(LsFlameGraph *self, LsState *state)
{
    static const LsJob job = {make_picture, show_picture, free_request,
                              (GDestroyNotify)ls_flame_picture_free};
    self->worker = ls_worker_new(state, &job, self);
    g_signal_connect_object(state, "reset", G_CALLBACK(reset), self, G_CONNECT_SWAPPED);
}

static void dispose(GObject *object)
{
    g_clear_pointer(&LS_FLAME_GRAPH(object)->worker, ls_worker_free);
    G_OBJECT_CLASS(ls_flame_graph_parent_class)->dispose(object);
}

static void finalize(GObject *object)
{
    LsFlameGraph *self = LS_FLAME_GRAPH(object);
    reset(self);
    g_array_unref(self->zoom);
    g_array_unref(self->selection);
    G_OBJECT_CLASS(ls_flame_graph_parent_class)->finalize(object);
}

static void ls_flame_graph_class_init(LsFlameGraphClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    selected_signal =
        g_signal_new("selected", LS_TYPE_FLAME_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    LS_TEMPLATE(class, LsFlameGraph, "pages/heap/flame-graph.ui", scroller, area, zoom_in, zoom_out, status);
    LS_TEMPLATE_CALLBACKS(class, draw, button_pressed, key_pressed, query_tooltip, zoom_to_selection,
                          show_all);
}

static void ls_flame_graph_init(LsFlameGraph *self)
{
    ls_template_init(self);
    self->zoom = g_array_new(FALSE, FALSE, sizeof(guint64));
    self->selection = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_signal_connect_object(gtk_scrolled_window_get_vadjustment(self->scroller), "changed",
                            G_CALLBACK(skip_trunk), self, G_CONNECT_SWAPPED);
    ls_drawing_area_set_up(self->area, _("Flame graph"));
}
