#include "pages/heap/flame-picture.h"

#include "base/shared.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>
#include <math.h>

enum { ROW_PADDING = 4, LEAST_LABELLED_WIDTH = 30, LONGEST_NAME = 400 };
enum { SERIES_BLUE, SERIES_ORANGE, SERIES_GREEN, SERIES_PURPLE, SERIES_YELLOW, SERIES_CYAN };

/* About a pixel in a large window. */
#define LEAST_WIDTH (1.0 / 1500)

LsFlameRows *ls_flame_rows_new(LsCostTree *costs)
{
    LsFlameRows *rows = g_atomic_rc_box_new0(LsFlameRows);
    rows->costs = ls_cost_tree_ref(costs);
    return rows;
}

static void clear_rows(gpointer data)
{
    LsFlameRows *rows = data;
    g_clear_pointer(&rows->root, ls_call_row_free);
    ls_cost_tree_unref(rows->costs);
}

LS_DEFINE_REF_AND_UNREF(LsFlameRows, ls_flame_rows, clear_rows)

LsFlamePicture *ls_flame_picture_new(LsFlameRows *rows, const GArray *zoom)
{
    const LsFunctions *functions = rows->costs->analysis->functions;
    if (!rows->root)
        rows->root = ls_call_rows_top_down(rows->costs->tree);
    LsFlamePicture *picture = g_new(LsFlamePicture, 1);
    picture->rows = ls_flame_rows_ref(rows);
    picture->boxes = ls_flame_layout(functions, rows->root, zoom, LEAST_WIDTH);
    picture->zoom_depth = ls_flame_follow(functions, picture->boxes, zoom)->depth;
    return picture;
}

void ls_flame_picture_free(LsFlamePicture *picture)
{
    g_array_unref(picture->boxes);
    ls_flame_rows_unref(picture->rows);
    g_free(picture);
}

int ls_flame_row_height(GtkWidget *widget)
{
    return ls_line_height(widget) + ROW_PADDING;
}

static char *name_of(const LsCostTree *costs, const LsCallRow *row)
{
    if (!row->frame)
        return g_strdup(_("All"));
    g_autofree char *name = ls_format_function(costs->analysis->snapshot->symbols, row->frame);
    return ls_text_shorten(name, LONGEST_NAME);
}

char *ls_flame_picture_describe(const LsFlamePicture *picture, const LsFlameBox *box, const char *separator)
{
    const LsCostTree *costs = picture->rows->costs;
    const LsCallRow *row = box->row;
    g_autofree char *name = name_of(costs, row);
    g_autofree char *total = ls_cost_tree_format(costs, row->total);
    g_autofree char *share = ls_format_share(row->total, costs->whole);
    g_autofree char *self = ls_cost_tree_format(costs, row->self);
    g_autofree char *figures = row->self ? g_strdup_printf(_("%s (%s), %s in itself"), total, share, self)
                                         : g_strdup_printf("%s (%s)", total, share);
    if (!row->frame)
        return g_strjoin(separator, name, figures, NULL);
    g_autofree char *place = ls_format_place(costs->analysis->snapshot->symbols, row->frame, FALSE);
    return g_strjoin(separator, name, place, figures, NULL);
}

static guint choose_series(const LsCostTree *costs, const LsCallRow *row)
{
    if (!row->frame)
        return LS_N_SERIES_COLOURS;
    if (costs->matches)
        return costs->matches[row->function] ? SERIES_PURPLE : LS_N_SERIES_COLOURS;
    const LsFunction *function = ls_functions_get(costs->analysis->functions, row->function);
    gboolean odd = g_str_hash(function->name) & 1;
    if (function->role == LS_FRAME_OWN)
        return odd ? SERIES_ORANGE : SERIES_YELLOW;
    return odd ? SERIES_BLUE : SERIES_CYAN;
}

static void draw_label(const LsCostTree *costs, const LsCanvas *canvas, const LsCallRow *row,
                       const GdkRectangle *area)
{
    g_autofree char *name = name_of(costs, row);
    g_autofree char *total = ls_cost_tree_format(costs, row->total);
    g_autoptr(PangoAttrList) style = pango_attr_list_new();
    if (row->frame && ls_functions_get(costs->analysis->functions, row->function)->role != LS_FRAME_OWN)
        pango_attr_list_insert(style, pango_attr_style_new(PANGO_STYLE_ITALIC));
    if (row->frame && costs->matches && costs->matches[row->function])
        pango_attr_list_insert(style, pango_attr_weight_new(PANGO_WEIGHT_BOLD));

    double y = area->y + ROW_PADDING / 2.0 - 1;
    pango_layout_set_attributes(canvas->layout, style);
    ls_canvas_set_colour(canvas, &canvas->text, 1);
    int used = ls_canvas_text(canvas, name, area->x + 4, y, 0, area->width - 6);
    pango_layout_set_attributes(canvas->layout, NULL);
    if (area->width - used > 6 * canvas->line_height) {
        ls_canvas_set_colour(canvas, &canvas->text, 0.75);
        ls_canvas_text(canvas, total, area->x + area->width - 4, y, 1, -1);
    }
}

static GdkRectangle area_of(const LsCanvas *canvas, const LsFlameBox *box)
{
    int height = canvas->line_height + ROW_PADDING;
    int left = (int)lround(box->start * canvas->width);
    int width = (int)lround((box->start + box->width) * canvas->width) - left;
    return (GdkRectangle){left, (int)box->depth * height, width > 2 ? width - 1 : width, height - 1};
}

static void outline(const LsCanvas *canvas, const GdkRectangle *area, double line_width)
{
    ls_canvas_set_colour(canvas, &canvas->text, 1);
    cairo_set_line_width(canvas->cr, line_width);
    cairo_rectangle(canvas->cr, area->x + line_width / 2, area->y + line_width / 2, area->width - line_width,
                    area->height - line_width);
    cairo_stroke(canvas->cr);
}

static void draw_box(const LsFlamePicture *picture, const LsCanvas *canvas, const LsFlameBox *box,
                     const GdkRectangle *area)
{
    const LsCostTree *costs = picture->rows->costs;
    guint series = choose_series(costs, box->row);
    gdk_cairo_rectangle(canvas->cr, area);
    ls_canvas_fill_series(canvas, series);
    if (area->width >= LEAST_LABELLED_WIDTH)
        draw_label(costs, canvas, box->row, area);
    if (series == SERIES_PURPLE && area->width > 2)
        outline(canvas, area, 1);
    /* The callers of the zoomed box take the whole width, whatever their cost. */
    if (box->depth < picture->zoom_depth) {
        ls_canvas_set_colour(canvas, &canvas->base, 0.45);
        gdk_cairo_rectangle(canvas->cr, area);
        cairo_fill(canvas->cr);
    }
}

void ls_flame_picture_draw(const LsFlamePicture *picture, const LsCanvas *canvas, const LsFlameBox *selected)
{
    GdkRectangle clip;
    gdk_cairo_get_clip_rectangle(canvas->cr, &clip);
    for (guint i = 0; i < picture->boxes->len; i++) {
        const LsFlameBox *box = &g_array_index(picture->boxes, LsFlameBox, i);
        GdkRectangle area = area_of(canvas, box);
        if (area.y > clip.y + clip.height)
            break;
        if (gdk_rectangle_intersect(&area, &clip, NULL))
            draw_box(picture, canvas, box, &area);
    }
    GdkRectangle area = area_of(canvas, selected);
    outline(canvas, &area, 2);
}
