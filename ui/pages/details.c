#include "pages/details.h"

#include "pages/call-tables.h"
#include "pages/explanation-pane.h"
#include "pages/holders-pane.h"
#include "template.h"
#include "widgets/split.h"
#include "widgets/stack-pane.h"
#include "worker.h"

#include <glib/gi18n.h>

struct _LsDetails {
    GtkPaned parent_instance;
    LsSourcePane *source;
    GtkStack *tabs_stack;
    LsStackPane *stack;
    LsHoldersPane *holders;
    LsExplanationPane *explanation;
    GtkWidget *explain_button;

    LsDetailsTabs tabs;
    gboolean side_by_side;
    LsWorker *stack_worker, *lines_worker;
    LsAnalysis *analysis;
    LsCostTree *costs; /* NULL while a plain stack is shown */
    LsStackId shown_stack;
    guint64 shown_id;
    gboolean editor_wanted; /* once the stack that is being looked for is shown */
};

typedef struct {
    LsCostTree *costs;
    LsCallPath *path; /* to find a stack on, */
    guint64 id;
    char *file;      /* or else the file to find the costs of */
    LsStackId stack; /* that was found on the path */
} Query;

G_DEFINE_FINAL_TYPE(LsDetails, ls_details, GTK_TYPE_PANED)

static void free_query(gpointer data)
{
    Query *query = data;
    ls_cost_tree_unref(query->costs);
    g_clear_pointer(&query->path, ls_call_path_free);
    g_free(query->file);
    g_free(query);
}

static gpointer find_lines(LsAnalysis *analysis, gpointer input)
{
    const Query *query = input;
    g_autoptr(GArray) lines = ls_call_tree_list_lines(query->costs->tree, query->file);
    GArray *result = g_array_sized_new(FALSE, FALSE, sizeof(LsGutterCost), lines->len);
    for (guint i = 0; i < lines->len; i++) {
        const LsLineCost *line = &g_array_index(lines, LsLineCost, i);
        LsGutterCost cost = {line->line, (double)line->total / (double)MAX(query->costs->whole, 1)};
        g_autofree char *text = ls_cost_tree_format(query->costs, line->total);
        g_strlcpy(cost.text, text, sizeof cost.text);
        g_array_append_val(result, cost);
    }
    return result;
}

static void show_lines(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    g_autoptr(GArray) lines = result;
    ls_source_pane_set_costs(LS_DETAILS(owner)->source, lines);
}

static void request_lines(LsDetails *self)
{
    const char *file = ls_source_pane_get_file(self->source);
    if (!self->costs || !file) {
        ls_worker_cancel(self->lines_worker);
        ls_source_pane_set_costs(self->source, NULL);
        return;
    }
    Query *query = g_new(Query, 1);
    *query = (Query){.costs = ls_cost_tree_ref(self->costs), .file = g_strdup(file)};
    ls_worker_request(self->lines_worker, query);
}

static void file_changed(LsDetails *self)
{
    if (!self->lines_worker)
        return;
    ls_worker_cancel(self->lines_worker);
    request_lines(self);
}

static void divide(LsDetails *self)
{
    if (ls_source_pane_needs_room(self->source))
        ls_split(GTK_PANED(self), self->side_by_side ? GTK_ORIENTATION_HORIZONTAL : GTK_ORIENTATION_VERTICAL,
                 0.55);
    else
        ls_split_to_fit(GTK_PANED(self));
}

void ls_details_set_side_by_side(LsDetails *self, gboolean side_by_side)
{
    self->side_by_side = side_by_side;
    divide(self);
}

static void show_stack(LsDetails *self, LsAnalysis *analysis, LsStackId stack, guint64 address)
{
    LsMeasure measure = self->costs ? self->costs->query.measure : LS_MEASURE_LIVE_BYTES;
    gboolean blocks = measure != LS_MEASURE_SAMPLES && measure != LS_MEASURE_MAPPED_BYTES;
    ls_analysis_keep(&self->analysis, analysis);
    if (stack != self->shown_stack)
        ls_source_pane_begin_stack(self->source);
    self->shown_stack = stack;
    gtk_container_child_set(GTK_CONTAINER(self->tabs_stack), GTK_WIDGET(self->stack), "title",
                            self->costs ? _("Costliest Stack") : _("Stack"), NULL);
    ls_stack_pane_show(self->stack, analysis, stack);
    gtk_widget_set_visible(GTK_WIDGET(self->holders), blocks && self->tabs != LS_DETAILS_NO_HOLDERS);
    if (!gtk_stack_get_visible_child(self->tabs_stack))
        gtk_stack_set_visible_child(self->tabs_stack, GTK_WIDGET(self->stack));
    ls_holders_pane_show(self->holders, analysis, stack, address);
    ls_explanation_pane_set_subject(self->explanation,
                                    self->tabs == LS_DETAILS_GROWTH ? stack : LS_STACK_ROOT);
}

static gpointer find_example(LsAnalysis *analysis, gpointer input)
{
    Query *query = input;
    query->stack = LS_STACK_ROOT;
    ls_call_path_find_costliest(query->path, query->costs->tree, &query->stack);
    return query;
}

/* Selects the site instead, if the frame has no source file and the site has. */
static void select_frame(LsDetails *self, const LsFrame *frame)
{
    g_autoptr(GPtrArray) frames = ls_analysis_frames(self->analysis, self->shown_stack);
    if (!frames->len)
        return;
    guint index = ls_blame_find_site(self->analysis->blame, frames), found;
    const LsFrame *site = frames->pdata[index];
    if (frame && (frame->file || !site->file) && g_ptr_array_find(frames, frame, &found))
        index = found;
    ls_stack_pane_select(self->stack, index);
}

static void show_example(gpointer owner, LsAnalysis *unused, gpointer result)
{
    LsDetails *self = owner;
    Query *example = result;
    LsAnalysis *analysis = example->costs->analysis;
    gboolean same_row = self->costs && example->id == self->shown_id;
    /* In a running program the costliest stack keeps changing, which must not disturb someone reading it. */
    if (same_row && gtk_container_get_focus_child(GTK_CONTAINER(self)) &&
        example->costs->query.measure == self->costs->query.measure)
        example->stack = self->shown_stack;
    gboolean moved = !same_row || example->stack != self->shown_stack;

    g_clear_pointer(&self->costs, ls_cost_tree_unref);
    self->costs = ls_cost_tree_ref(example->costs);
    self->shown_id = example->id;
    show_stack(self, analysis, example->stack, 0);
    if (moved)
        select_frame(self, example->path->frame);
    request_lines(self);
    if (self->editor_wanted)
        ls_details_open_editor(self);
}

void ls_details_show_call(LsDetails *self, LsCostTree *costs, LsCallPath *path, guint64 id)
{
    Query *query = g_new(Query, 1);
    *query = (Query){ls_cost_tree_ref(costs), path, id};
    ls_worker_request(self->stack_worker, query);
}

void ls_details_show_row(LsDetails *self, const LsRow *row)
{
    if (row)
        ls_details_show_call(self, ls_call_table_costs(row), ls_call_table_path(row), row->id);
    else
        ls_details_clear(self);
}

static void forget_call(LsDetails *self)
{
    ls_worker_cancel(self->stack_worker);
    g_clear_pointer(&self->costs, ls_cost_tree_unref);
    self->editor_wanted = FALSE;
    request_lines(self);
}

void ls_details_show_stack(LsDetails *self, LsAnalysis *analysis, LsStackId stack, guint64 address)
{
    if (self->costs)
        ls_stack_pane_clear(self->stack);
    forget_call(self);
    show_stack(self, analysis, stack, address);
}

void ls_details_clear(LsDetails *self)
{
    if (!self->stack_worker)
        return;
    forget_call(self);
    g_clear_pointer(&self->analysis, ls_analysis_unref);
    ls_stack_pane_clear(self->stack);
    ls_holders_pane_clear(self->holders);
    ls_explanation_pane_set_subject(self->explanation, LS_STACK_ROOT);
}

void ls_details_open_editor(LsDetails *self)
{
    self->editor_wanted = ls_worker_is_busy(self->stack_worker);
    if (!self->editor_wanted)
        ls_source_pane_open_editor(self->source);
}

static void show_holder(LsDetails *self, guint stack)
{
    ls_source_pane_show(self->source, self->analysis, ls_analysis_site(self->analysis, stack),
                        _("allocated here"));
}

void ls_details_set_tabs(LsDetails *self, LsDetailsTabs tabs)
{
    if (tabs == self->tabs)
        return;
    self->tabs = tabs;
    gtk_widget_set_visible(GTK_WIDGET(self->holders), tabs != LS_DETAILS_NO_HOLDERS);
    gtk_stack_set_visible_child(self->tabs_stack, tabs == LS_DETAILS_GROWTH ? GTK_WIDGET(self->holders)
                                                                            : GTK_WIDGET(self->stack));
}

void ls_details_set_up(LsDetails *self, LsState *state)
{
    static const LsJob stack_job = {find_example, show_example, free_query};
    static const LsJob lines_job = {find_lines, show_lines, free_query, (GDestroyNotify)g_array_unref};
    self->stack_worker = ls_worker_new(state, &stack_job, self);
    self->lines_worker = ls_worker_new(state, &lines_job, self);
    ls_holders_pane_set_up(self->holders, state);
    ls_explanation_pane_set_up(self->explanation, state, self->source, self->explain_button);
    g_signal_connect_object(state, "reset", G_CALLBACK(ls_details_clear), self, G_CONNECT_SWAPPED);
}

static void dispose(GObject *object)
{
    LsDetails *self = LS_DETAILS(object);
    g_clear_pointer(&self->stack_worker, ls_worker_free);
    g_clear_pointer(&self->lines_worker, ls_worker_free);
    g_clear_pointer(&self->costs, ls_cost_tree_unref);
    g_clear_pointer(&self->analysis, ls_analysis_unref);
    G_OBJECT_CLASS(ls_details_parent_class)->dispose(object);
}

static void ls_details_class_init(LsDetailsClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    LS_TEMPLATE(class, LsDetails, "pages/details.ui", source, tabs_stack, stack, holders, explanation,
                explain_button);
    LS_TEMPLATE_CALLBACKS(class, file_changed, divide, show_holder);
}

static void ls_details_init(LsDetails *self)
{
    ls_template_init(self);
    ls_stack_pane_link(self->stack, self->source);
    divide(self);
}
