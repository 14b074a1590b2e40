/* Memory over time, and what is still live from a span of it. */
#include "pages/pages.h"

#include "pages/call-tables.h"
#include "pages/details.h"
#include "pages/timeline/resident-table.h"
#include "pages/timeline/timeline-chart.h"
#include "snapshot/wording.h"
#include "template.h"
#include "widgets/row-table.h"
#include "widgets/split.h"
#include "worker.h"

#include <glib/gi18n.h>
#include <math.h>

G_DECLARE_FINAL_TYPE(LsTimelinePage, ls_timeline_page, LS, TIMELINE_PAGE, GtkStack)

struct _LsTimelinePage {
    GtkStack parent_instance;
    GtkWidget *content;
    GtkToggleButton *by_site;
    GtkLabel *summary;
    GtkPaned *paned, *span_box;
    LsTimelineChart *chart;
    GtkStack *lower;
    LsRowTable *survivors, *parts;
    LsDetails *details;
    LsEmptyState *empty;

    LsState *state;
    LsWorker *plot_worker, *span_worker;
};

typedef struct {
    gboolean selected; /* otherwise it is the whole run */
    double from, to;
    char *filter;
    LsCostTree *costs;
    LsAmount sum;
} Span;

G_DEFINE_FINAL_TYPE(LsTimelinePage, ls_timeline_page, GTK_TYPE_STACK)

static void free_span(gpointer data)
{
    Span *span = data;
    g_clear_pointer(&span->costs, ls_cost_tree_unref);
    g_free(span->filter);
    g_free(span);
}

static gpointer find_survivors(LsAnalysis *analysis, gpointer input)
{
    Span *span = input;
    span->costs = ls_cost_tree_new_for_span(analysis, span->from, span->to, span->filter, &span->sum);
    return span;
}

static char *describe_span(const Span *span)
{
    g_autofree char *amount = ls_format_amount(span->sum);
    if (!span->selected)
        return g_strdup_printf(_("Still live: %s. Drag across the chart to choose a span."), amount);
    g_autofree char *from = ls_format_duration(span->from);
    g_autofree char *to = ls_format_duration(span->to);
    return g_strdup_printf(_("Allocated from %s to %s and still live: %s"), from, to, amount);
}

static void show_survivors(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    LsTimelinePage *self = owner;
    const Span *span = result;
    g_autofree char *title = describe_span(span);
    gtk_label_set_text(self->summary, title);
    gtk_widget_set_visible(GTK_WIDGET(self->details), span->costs->matching > 0);
    LsEmptyState *empty = ls_row_table_get_empty_state(self->survivors);
    if (span->sum.bytes)
        ls_empty_state_set(empty, NULL, _("No stack matches"), _("Change the search text."));
    else if (span->selected)
        ls_empty_state_set(empty, NULL, _("Nothing is left from this span"),
                           _("Drag across another span, or click the chart for the whole run."));
    else
        ls_empty_state_set(empty, NULL, _("Nothing is live"),
                           _("The Heap page shows what was live at the peak."));
    ls_row_table_show(self->survivors, ls_call_table_data(span->costs, LS_NO_FUNCTION));
}

static void request_span(LsTimelinePage *self)
{
    Span span = {0};
    span.selected = ls_timeline_chart_get_span(self->chart, &span.from, &span.to);
    if (!span.selected)
        span = (Span){.from = -INFINITY, .to = INFINITY};
    if (gtk_toggle_button_get_active(self->by_site)) {
        span.filter = g_strdup(ls_state_get_search(self->state));
        ls_worker_request(self->span_worker, g_memdup2(&span, sizeof span));
    } else {
        ls_worker_cancel(self->span_worker);
        ls_row_table_show(self->parts,
                          ls_resident_table_data(ls_state_get_analysis(self->state), span.from, span.to));
    }
}

static gpointer make_plot(LsAnalysis *analysis, gpointer resident)
{
    return ls_timeline_plot_new(analysis, GPOINTER_TO_INT(resident));
}

static void show_plot(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    LsTimelinePage *self = owner;
    LsTimelinePlot *plot = result;
    if (plot->resident) {
        g_autofree char *summary = ls_format_bookkeeping(analysis->process);
        gtk_label_set_text(self->summary, plot->most ? summary : _("Resident memory was never measured."));
    }
    ls_timeline_chart_show(self->chart, plot);
}

static void refresh(gpointer page)
{
    LsTimelinePage *self = page;
    if (ls_state_get_analysis(self->state)->process->timeline->len < 2) {
        gboolean live = ls_state_is_live(self->state);
        ls_empty_state_set(self->empty, "document-open-recent-symbolic",
                           live ? _("No timeline yet") : _("Too brief for a timeline"),
                           live ? _("It begins once the program has run for a moment.")
                                : _("The Heap page shows what this process allocated."));
        gtk_stack_set_visible_child(GTK_STACK(self), GTK_WIDGET(self->empty));
        return;
    }
    gboolean resident = !gtk_toggle_button_get_active(self->by_site);
    gtk_stack_set_visible_child(GTK_STACK(self), self->content);
    gtk_stack_set_visible_child(self->lower, resident ? GTK_WIDGET(self->parts) : GTK_WIDGET(self->span_box));
    ls_worker_request(self->plot_worker, GINT_TO_POINTER(resident));
    request_span(self);
}

static void reset(LsTimelinePage *self)
{
    ls_timeline_chart_show(self->chart, NULL);
    ls_empty_state_set(self->empty, NULL, "", NULL);
    gtk_stack_set_visible_child(GTK_STACK(self), GTK_WIDGET(self->empty));
}

static void survivor_selected(LsTimelinePage *self)
{
    ls_details_show_row(self->details, ls_row_table_get_selected(self->survivors));
}

GtkWidget *ls_timeline_page_new(LsState *state)
{
    static const LsJob plot_job = {make_plot, show_plot, NULL, (GDestroyNotify)ls_timeline_plot_free};
    static const LsJob span_job = {find_survivors, show_survivors, free_span};
    LsTimelinePage *self = g_object_new(ls_timeline_page_get_type(), NULL);
    self->state = state;
    self->plot_worker = ls_worker_new(state, &plot_job, self);
    self->span_worker = ls_worker_new(state, &span_job, self);
    ls_row_table_set_up(self->survivors, state, &ls_bottom_up_table, _("Still live"));
    ls_row_table_set_up(self->parts, state, &ls_resident_table, _("Resident parts"));
    ls_details_set_up(self->details, state);
    g_signal_connect_object(state, "reset", G_CALLBACK(reset), self, G_CONNECT_SWAPPED);
    ls_state_watch(state, GTK_WIDGET(self), refresh);
    reset(self);
    return GTK_WIDGET(self);
}

static void dispose(GObject *object)
{
    LsTimelinePage *self = LS_TIMELINE_PAGE(object);
    g_clear_pointer(&self->plot_worker, ls_worker_free);
    g_clear_pointer(&self->span_worker, ls_worker_free);
    G_OBJECT_CLASS(ls_timeline_page_parent_class)->dispose(object);
}

static void ls_timeline_page_class_init(LsTimelinePageClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    LS_TEMPLATE(class, LsTimelinePage, "pages/timeline/timeline-page.ui", content, by_site, summary, paned,
                span_box, chart, lower, survivors, parts, details, empty);
    LS_TEMPLATE_CALLBACKS(class, refresh, request_span, survivor_selected, ls_details_open_editor);
}

static void ls_timeline_page_init(LsTimelinePage *self)
{
    ls_template_init(self);
    ls_split(self->paned, GTK_ORIENTATION_VERTICAL, 0.52);
    ls_split(self->span_box, GTK_ORIENTATION_HORIZONTAL, 0.36);
    ls_details_set_side_by_side(self->details, TRUE);
}
