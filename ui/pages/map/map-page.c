/* The heap's address space as a picture. */
#include "pages/pages.h"

#include "base/text-safe.h"
#include "pages/details.h"
#include "pages/map/map-view.h"
#include "template.h"
#include "widgets/empty-state.h"
#include "widgets/split.h"
#include "worker.h"

#include <glib/gi18n.h>

G_DECLARE_FINAL_TYPE(LsMapPage, ls_map_page, LS, MAP_PAGE, GtkStack)

struct _LsMapPage {
    GtkStack parent_instance;
    GtkWidget *content, *caveat, *out_button, *fit_button, *in_button;
    GtkLabel *summary, *status;
    GtkPaned *paned;
    LsMapView *map;
    LsDetails *details;
    LsEmptyState *empty;

    LsState *state;
    LsWorker *worker;
};

G_DEFINE_FINAL_TYPE(LsMapPage, ls_map_page, GTK_TYPE_STACK)

static gpointer make_grid(LsAnalysis *analysis, gpointer unused)
{
    return ls_map_grid_new(analysis->process->map);
}

static char *summarize(const LsMapTotals *totals, gboolean checked)
{
    g_autofree char *used = ls_format_size(totals->used_bytes);
    g_autofree char *unused = ls_format_size(totals->free_bytes);
    g_autofree char *share = ls_format_share(totals->free_bytes, totals->free_bytes + totals->used_bytes);
    g_autofree char *lost = ls_format_size(totals->lost_bytes);
    if (!checked)
        return g_strdup_printf(_("%s used · %s free between blocks (%s) · not checked for leaks"), used,
                               unused, share);
    return g_strdup_printf(_("%s used · %s free between blocks (%s) · %s lost"), used, unused, share, lost);
}

static void show_grid(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    LsMapPage *self = owner;
    g_autoptr(LsMapGrid) grid = result;
    if (!analysis->process->map->len) {
        ls_empty_state_set(self->empty, "view-grid-symbolic", _("No live blocks to map"),
                           ls_state_is_live(self->state)
                               ? _("Blocks appear here once the program holds some memory.")
                               : _("None were left at the end. Look here while the program runs."));
        gtk_stack_set_visible_child(GTK_STACK(self), GTK_WIDGET(self->empty));
        return;
    }
    g_autofree char *summary = summarize(ls_map_grid_totals(grid), analysis->process->checks->len > 0);
    gtk_label_set_text(self->summary, summary);
    gtk_widget_set_visible(self->caveat, analysis->snapshot->leak_check && !analysis->process->is_walked);
    gtk_stack_set_visible_child(GTK_STACK(self), self->content);
    ls_map_view_show(self->map, analysis, g_steal_pointer(&grid));
}

static void map_changed(LsMapPage *self)
{
    LsMapCell cell = ls_map_view_get_chosen(self->map);
    g_autofree char *status = ls_map_view_describe(self->map, &cell);
    g_object_set(self->status, "label", status, "tooltip-text", status, NULL);
    gtk_widget_set_sensitive(self->out_button, ls_map_view_can_zoom(self->map, LS_ZOOM_OUT));
    gtk_widget_set_sensitive(self->fit_button, ls_map_view_can_zoom(self->map, LS_ZOOM_FIT));
    gtk_widget_set_sensitive(self->in_button, ls_map_view_can_zoom(self->map, LS_ZOOM_IN));
    if (cell.run)
        ls_details_show_stack(self->details, ls_map_view_get_analysis(self->map), cell.run->stack,
                              cell.run->blocks == 1 ? cell.run->address : 0);
    else
        ls_details_clear(self->details);
}

static void zoom(LsMapPage *self, GtkWidget *button)
{
    ls_map_view_zoom(self->map, button == self->in_button    ? LS_ZOOM_IN
                                : button == self->out_button ? LS_ZOOM_OUT
                                                             : LS_ZOOM_FIT);
}

static void refresh(gpointer page)
{
    ls_worker_request(LS_MAP_PAGE(page)->worker, NULL);
}

static void reset(LsMapPage *self)
{
    ls_map_view_clear(self->map);
    ls_empty_state_set(self->empty, NULL, "", NULL);
    gtk_stack_set_visible_child(GTK_STACK(self), GTK_WIDGET(self->empty));
}

GtkWidget *ls_map_page_new(LsState *state)
{
    static const LsJob job = {make_grid, show_grid, NULL, (GDestroyNotify)ls_map_grid_free};
    LsMapPage *self = g_object_new(ls_map_page_get_type(), NULL);
    self->state = state;
    self->worker = ls_worker_new(state, &job, self);
    ls_details_set_up(self->details, state);
    g_signal_connect_object(state, "reset", G_CALLBACK(reset), self, G_CONNECT_SWAPPED);
    ls_state_watch(state, GTK_WIDGET(self), refresh);
    reset(self);
    return GTK_WIDGET(self);
}

static void dispose(GObject *object)
{
    g_clear_pointer(&LS_MAP_PAGE(object)->worker, ls_worker_free);
    G_OBJECT_CLASS(ls_map_page_parent_class)->dispose(object);
}

static void ls_map_page_class_init(LsMapPageClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    LS_TEMPLATE(class, LsMapPage, "pages/map/map-page.ui", content, caveat, out_button, fit_button, in_button,
                summary, status, paned, map, details, empty);
    LS_TEMPLATE_CALLBACKS(class, map_changed, zoom);
}

static void ls_map_page_init(LsMapPage *self)
{
    ls_template_init(self);
    ls_split(self->paned, GTK_ORIENTATION_HORIZONTAL, 0.6);
}
