/* Where memory, or in a time profile the time, goes: by function, by type, as trees and as a flame graph. */
#include "pages/pages.h"

#include "analysis/access.h"
#include "pages/call-tables.h"
#include "pages/check-request.h"
#include "pages/heap/block-tables.h"
#include "pages/heap/flame-graph.h"
#include "pages/heap/function-list.h"
#include "pages/heap/heap-filter.h"
#include "pages/heap/type-table.h"
#include "pages/site-list.h"
#include "template.h"
#include "widgets/split.h"
#include "worker.h"

#include <glib/gi18n.h>

G_DECLARE_FINAL_TYPE(LsHeapPage, ls_heap_page, LS, HEAP_PAGE, GtkBox)

struct _LsHeapPage {
    GtkBox parent_instance;
    GtkLabel *summary, *use_note;
    GtkComboBox *measure;
    LsHeapFilter *filter;
    GtkStack *content, *views;
    GtkPaned *paned;
    LsFunctionList *functions;
    LsRowTable *types, *top_down, *bottom_up, *sizes, *uses;
    LsFlameGraph *flame;
    GtkWidget *use_box;
    LsDetails *details;
    LsEmptyState *empty;

    LsState *state;
    LsWorker *worker;
    LsCheckRequest *request;          /* for types */
    LsCostTree *costs;                /* the latest, which the views share while it is current */
    gboolean prepared;                /* the measures and views are those of the analysis's profile */
    LsMeasure offered[LS_N_MEASURES]; /* by their place in the chooser */
};

G_DEFINE_FINAL_TYPE(LsHeapPage, ls_heap_page, GTK_TYPE_BOX)

static gboolean is_shown(LsHeapPage *self, gpointer view)
{
    return gtk_stack_get_visible_child(self->views) == view;
}

/* NULL if the visible view is no table of calls. */
static LsRowTable *visible_call_table(LsHeapPage *self)
{
    if (is_shown(self, self->functions))
        return ls_function_list_get_table(self->functions);
    if (is_shown(self, self->top_down))
        return self->top_down;
    return is_shown(self, self->bottom_up) ? self->bottom_up : NULL;
}

static void free_query(gpointer data)
{
    g_free(((LsCostQuery *)data)->filter);
    g_free(data);
}

static gpointer add_up(LsAnalysis *analysis, gpointer query)
{
    return ls_cost_tree_new(analysis, query);
}

static void explain_nothing(LsHeapPage *self, const LsCostTree *costs)
{
    const char *icon = "view-list-symbolic";
    const LsProcess *process = costs->analysis->process;
    if (costs->whole)
        ls_empty_state_set(self->empty, "edit-find-symbolic", _("No stack matches"),
                           _("Change the search text, or choose all threads under Filter."));
    else if (process->problem && !process->buckets->len)
        ls_empty_state_set(self->empty, "dialog-warning-symbolic", _("This process was not recorded"),
                           _("The line above gives the reason."));
    else if (costs->query.measure == LS_MEASURE_SAMPLES)
        ls_empty_state_set(self->empty, icon, _("No samples"),
                           _("Make the program do some work, or run it with a higher rate."));
    else if (costs->query.measure == LS_MEASURE_MAPPED_BYTES)
        ls_empty_state_set(self->empty, icon, _("No mappings of its own"),
                           _("The program holds no memory from mmap. The other measures show its heap."));
    else if (!process->status.heap.allocations)
        ls_empty_state_set(self->empty, icon, _("No allocations"),
                           _("Functions appear here once the program allocates memory."));
    else
        ls_empty_state_set(self->empty, icon, _("Nothing by this measure"),
                           _("Choose another, such as the bytes at the peak or the number of allocations."));
}

static void show_summary(LsHeapPage *self, const LsCostTree *costs)
{
    g_autofree char *whole = ls_cost_tree_format(costs, costs->whole);
    g_autofree char *part = ls_cost_tree_format(costs, costs->matching);
    g_autofree char *text = costs->matching == costs->whole ? g_strdup_printf(_("%s in all"), whole)
                                                            : g_strdup_printf(_("%s of %s"), part, whole);
    gtk_label_set_text(self->summary, text);
}

static void show_costs(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    LsHeapPage *self = owner;
    LsCostTree *costs = result;
    g_clear_pointer(&self->costs, ls_cost_tree_unref);
    self->costs = costs;
    show_summary(self, costs);
    if (!ls_call_tree_total(costs->tree)) {
        explain_nothing(self, costs);
        gtk_stack_set_visible_child(self->content, GTK_WIDGET(self->empty));
        return;
    }
    gtk_stack_set_visible_child(self->content, GTK_WIDGET(self->paned));
    if (is_shown(self, self->flame))
        ls_flame_graph_show(self->flame, costs);
    else
        ls_row_table_show(visible_call_table(self), ls_call_table_data(costs, LS_NO_FUNCTION));
}

/* For a program that has ended, the first measure is the peak, as little is still live. */
static void prepare(LsHeapPage *self, const LsAnalysis *analysis)
{
    LsProfile profile = analysis->snapshot->profile;
    LsMeasure first = ls_state_is_live(self->state) ? LS_MEASURE_LIVE_BYTES : LS_MEASURE_PEAK_BYTES;
    int count = 0, active = 0;
    gtk_combo_box_text_remove_all(GTK_COMBO_BOX_TEXT(self->measure));
    for (LsMeasure measure = 0; measure < LS_N_MEASURES; measure++) {
        if (!ls_measure_applies(measure, profile))
            continue;
        gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(self->measure), ls_measure_name(measure));
        active = measure == first ? count : active;
        self->offered[count++] = measure;
    }
    gtk_combo_box_set_active(self->measure, active);
    gtk_widget_set_visible(GTK_WIDGET(self->measure), count > 1);
    gtk_widget_set_visible(GTK_WIDGET(self->sizes), !ls_profile_is_sampled(profile));
    gtk_widget_set_visible(GTK_WIDGET(self->types), !ls_profile_is_sampled(profile));
    gtk_widget_set_visible(self->use_box, profile == LS_PROFILE_ACCESS);
    if (profile == LS_PROFILE_ACCESS)
        gtk_stack_set_visible_child(self->views, self->use_box);
    else if (!gtk_stack_get_visible_child(self->views))
        gtk_stack_set_visible_child(self->views, GTK_WIDGET(self->functions));
    self->prepared = TRUE;
}

static void arrange(LsHeapPage *self, gboolean calls)
{
    gboolean wide = is_shown(self, self->flame) || is_shown(self, self->use_box);
    ls_split(self->paned, wide ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL, wide ? 0.66 : 0.56);
    ls_details_set_side_by_side(self->details, wide);
    gtk_widget_set_visible(GTK_WIDGET(self->details), !is_shown(self, self->sizes));
    gtk_widget_set_sensitive(GTK_WIDGET(self->measure), calls);
    gtk_widget_set_sensitive(GTK_WIDGET(self->filter), calls);
    if (!calls) {
        gtk_label_set_text(self->summary, "");
        gtk_stack_set_visible_child(self->content, GTK_WIDGET(self->paned));
    }
}

static void request_costs(LsHeapPage *self, LsAnalysis *analysis, LsCostQuery query)
{
    if (self->costs && ls_cost_tree_answers(self->costs, analysis, &query)) {
        ls_worker_cancel(self->worker);
        show_costs(self, analysis, ls_cost_tree_ref(self->costs));
        return;
    }
    if (!self->costs || !ls_cost_tree_answers(self->costs, self->costs->analysis, &query))
        gtk_label_set_text(self->summary, _("Adding up…"));
    query.filter = g_strdup(query.filter);
    ls_worker_request(self->worker, g_memdup2(&query, sizeof query));
}

static void refresh(LsHeapPage *self)
{
    if (!self->prepared)
        return;
    LsAnalysis *analysis = ls_state_get_analysis(self->state);
    gboolean calls = is_shown(self, self->flame) || visible_call_table(self);
    arrange(self, calls);
    ls_heap_filter_set_threads(self->filter, analysis->process->threads);
    ls_heap_filter_allow_folding(self->filter, analysis->functions->has_own);
    LsCostQuery query = {.measure = self->offered[gtk_combo_box_get_active(self->measure)],
                         .filter = (char *)ls_state_get_search(self->state),
                         .keep_others = is_shown(self, self->flame)};
    ls_heap_filter_read(self->filter, &query);

    if (calls) {
        request_costs(self, analysis, query);
    } else if (is_shown(self, self->types)) {
        g_autofree char *summary = ls_describe_types(analysis->process);
        gtk_label_set_text(self->summary, summary);
        ls_explain_no_types(ls_row_table_get_empty_state(self->types), self->state,
                            ls_check_request_is_busy(self->request) ? NULL : "types.find");
        ls_type_table_fit_columns(self->types, analysis->process);
        ls_row_table_show(self->types, ls_site_list_new(analysis, query.filter, query.filter_field));
    } else if (is_shown(self, self->sizes)) {
        ls_row_table_show(self->sizes, ls_analysis_ref(analysis));
    } else {
        gtk_label_set_text(self->use_note, ls_access_explain(analysis->process));
        ls_row_table_show(self->uses, ls_site_list_new(analysis, query.filter, query.filter_field));
    }
}

static void follow_state(gpointer page)
{
    LsHeapPage *self = page;
    if (!self->prepared)
        prepare(self, ls_state_get_analysis(self->state));
    refresh(self);
}

static void view_changed(LsHeapPage *self)
{
    if (!self->prepared)
        return;
    ls_worker_cancel(self->worker);
    refresh(self);
}

static void reset(LsHeapPage *self)
{
    self->prepared = FALSE;
    g_clear_pointer(&self->costs, ls_cost_tree_unref);
    ls_heap_filter_set_threads(self->filter, NULL);
    gtk_label_set_text(self->summary, "");
}

static void call_selected(LsHeapPage *self, LsRowTable *table)
{
    if (table == visible_call_table(self))
        ls_details_show_row(self->details, ls_row_table_get_selected(table));
}

static void flame_selected(LsHeapPage *self)
{
    if (is_shown(self, self->flame))
        ls_flame_graph_fill_details(self->flame, self->details);
}

static void type_selected(LsHeapPage *self)
{
    const LsRow *row = ls_row_table_get_selected(self->types);
    if (is_shown(self, self->types))
        ls_site_list_fill_details(
            row && ((const LsTypeTotal *)row->item)->stack >= LS_FIRST_STACK ? row : NULL, self->details);
}

static void find_types(GSimpleAction *action, GVariant *parameter, gpointer page)
{
    ls_check_request_ask(LS_HEAP_PAGE(page)->request, LS_ASK_CHECK, 0);
    refresh(page);
}

static void types_found(gpointer page, const GError *error, const LsChain *chain)
{
    refresh(page);
}

static void use_selected(LsHeapPage *self)
{
    if (is_shown(self, self->use_box))
        ls_site_list_fill_details(ls_row_table_get_selected(self->uses), self->details);
}

static void set_up_tables(LsHeapPage *self)
{
    ls_function_list_set_up(self->functions, self->state);
    LsRowTable *functions = ls_function_list_get_table(self->functions);
    g_signal_connect_swapped(functions, "selected", G_CALLBACK(call_selected), self);
    g_signal_connect_swapped(functions, "activated", G_CALLBACK(ls_details_open_editor), self->details);
    ls_row_table_set_up(self->types, self->state, &ls_type_table, _("Types"));
    ls_row_table_set_up(self->top_down, self->state, &ls_top_down_table, _("Top-down tree"));
    ls_row_table_set_up(self->bottom_up, self->state, &ls_bottom_up_table, _("Bottom-up tree"));
    ls_row_table_set_up(self->sizes, self->state, &ls_sizes_table, _("Block sizes"));
    ls_row_table_set_up(self->uses, self->state, &ls_use_table, _("Use of each site"));
    ls_empty_state_set(ls_row_table_get_empty_state(functions), NULL, _("Only folded frames match"),
                       _("Top Down and Bottom Up show the stacks that they belong to."));
    ls_empty_state_set(ls_row_table_get_empty_state(self->sizes), "view-list-symbolic", _("No allocations"),
                       _("Block sizes appear here once the program allocates memory."));
    ls_empty_state_set(ls_row_table_get_empty_state(self->uses), NULL, _("No sites"),
                       _("Sites appear here once the program allocates memory, if they match the search."));
}

GtkWidget *ls_heap_page_new(LsState *state)
{
    static const LsJob job = {add_up, show_costs, free_query, (GDestroyNotify)ls_cost_tree_unref};
    LsHeapPage *self = g_object_new(ls_heap_page_get_type(), NULL);
    self->state = state;
    self->worker = ls_worker_new(state, &job, self);
    self->request = ls_check_request_new(state, types_found, self);
    set_up_tables(self);
    ls_flame_graph_set_up(self->flame, state);
    ls_details_set_up(self->details, state);
    g_signal_connect_object(state, "reset", G_CALLBACK(reset), self, G_CONNECT_SWAPPED);
    ls_state_watch(state, GTK_WIDGET(self), follow_state);
    return GTK_WIDGET(self);
}

static void dispose(GObject *object)
{
    LsHeapPage *self = LS_HEAP_PAGE(object);
    self->prepared = FALSE;
    if (self->worker)
        g_signal_handlers_disconnect_by_data(self->state, self);
    g_clear_pointer(&self->worker, ls_worker_free);
    g_clear_pointer(&self->request, ls_check_request_free);
    g_clear_pointer(&self->costs, ls_cost_tree_unref);
    G_OBJECT_CLASS(ls_heap_page_parent_class)->dispose(object);
}

static void ls_heap_page_class_init(LsHeapPageClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    LS_TEMPLATE(class, LsHeapPage, "pages/heap/heap-page.ui", summary, use_note, measure, filter, content,
                views, paned, functions, types, top_down, bottom_up, sizes, uses, flame, use_box, details,
                empty);
    LS_TEMPLATE_CALLBACKS(class, refresh, view_changed, call_selected, flame_selected, type_selected,
                          use_selected, ls_details_open_editor);
}

static void ls_heap_page_init(LsHeapPage *self)
{
    ls_template_init(self);
    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(actions), &(GActionEntry){"find", find_types}, 1, self);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "types", G_ACTION_GROUP(actions));
}
