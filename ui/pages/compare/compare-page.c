/* The shown run against another. */
#include "pages/pages.h"

#include "base/text-safe.h"
#include "dialogs/file-dialogs.h"
#include "pages/compare/diff-tables.h"
#include "pages/details.h"
#include "snapshot/capture.h"
#include "template.h"
#include "widgets/row-table.h"
#include "widgets/split.h"
#include "worker.h"

#include <glib/gi18n.h>

G_DECLARE_FINAL_TYPE(LsComparePage, ls_compare_page, LS, COMPARE_PAGE, GtkBox)

struct _LsComparePage {
    GtkBox parent_instance;
    GtkWidget *switcher, *spinner, *result;
    GtkLabel *baseline_label, *summary;
    GtkToggleButton *swap;
    GtkStack *content, *views;
    GtkLabel *peak, *allocations, *allocated, *lost;
    GtkPaned *paned;
    LsRowTable *leaks, *types, *sites;
    LsDetails *details;
    LsEmptyState *empty;

    LsState *state;
    LsWorker *load_worker, *diff_worker, *entry_worker;
    LsAnalysis *baseline; /* it outlives the run, so that the next can be compared with it too */
    char *baseline_name;  /* of its capture, or NULL for a kept run */
    guint64 shown_id;
};

/* The input of each job, and its result. */
typedef struct {
    char *text; /* a path, or the filter */
    LsAnalysis *analysis;
    gboolean swapped;
    LsComparison *comparison;
    const LsDiffEntry *entry; /* in `comparison` */
    GError *error;
} JobData;

G_DEFINE_FINAL_TYPE(LsComparePage, ls_compare_page, GTK_TYPE_BOX)

static JobData *pack(JobData job)
{
    return g_memdup2(&job, sizeof job);
}

static void free_job_data(gpointer data)
{
    JobData *job = data;
    g_free(job->text);
    g_clear_pointer(&job->analysis, ls_analysis_unref);
    g_clear_pointer(&job->comparison, ls_comparison_unref);
    g_clear_error(&job->error);
    g_free(job);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobData, free_job_data)

static void explain(LsComparePage *self, const char *icon, const char *title, const char *description)
{
    ls_empty_state_set(self->empty, icon, title, description);
    gtk_stack_set_visible_child(self->content, GTK_WIDGET(self->empty));
    gtk_widget_set_sensitive(self->switcher, FALSE);
}

static void show_total(GtkLabel *label, const char *name, char *(*format)(guint64), guint64 before,
                       guint64 after)
{
    g_autofree char *from = format(before);
    g_autofree char *to = format(after);
    g_autofree char *text = g_strdup_printf("%s → %s", from, to);
    g_autofree char *markup =
        g_markup_printf_escaped("<span alpha='60%%'>%s</span>\n%s", name, before == after ? from : text);
    gtk_label_set_markup(label, markup);
}

static void show_totals(LsComparePage *self, const LsDiff *diff)
{
    const LsDiffSide *before = &diff->before, *after = &diff->after;
    g_autofree char *summary = ls_diff_summary(diff);
    gtk_label_set_text(self->summary, summary);
    show_total(self->peak, _("Peak"), ls_format_size, before->peak_bytes, after->peak_bytes);
    show_total(self->allocations, _("Allocations"), ls_format_count, before->allocations, after->allocations);
    show_total(self->allocated, _("Bytes allocated"), ls_format_size, before->allocated_bytes,
               after->allocated_bytes);
    show_total(self->lost, _("Lost"), ls_format_size, before->lost.bytes, after->lost.bytes);
    /* An unchecked run must not read as one that lost nothing. */
    gtk_widget_set_visible(GTK_WIDGET(self->lost), diff->old_checked && diff->new_checked);
}

static void explain_empty_tables(LsComparePage *self, const LsDiff *diff)
{
    LsEmptyState *leaks = ls_row_table_get_empty_state(self->leaks);
    LsEmptyState *sites = ls_row_table_get_empty_state(self->sites);
    LsEmptyState *types = ls_row_table_get_empty_state(self->types);
    if (diff->leaks->len || diff->growth->len || diff->possible->len)
        ls_empty_state_set(leaks, NULL, _("No stack matches"), _("Change the search text."));
    else if (diff->old_checked && diff->new_checked)
        ls_empty_state_set(leaks, NULL, _("Neither run lost memory"),
                           _("See Peak and Allocations for the rest."));
    else
        ls_empty_state_set(leaks, NULL, _("Leaks cannot be compared yet"),
                           _("Both runs need a complete check for leaks."));
    if (diff->types->len)
        ls_empty_state_set(types, NULL, _("No type matches"), _("Change the search text."));
    else if (diff->has_types)
        ls_empty_state_set(types, NULL, _("No differences"),
                           _("Both runs have the same live objects of each type."));
    else
        ls_empty_state_set(types, NULL, _("Types cannot be compared"),
                           _("Both runs need a complete check that found types."));
    if (diff->sites->len)
        ls_empty_state_set(sites, NULL, _("No stack matches"), _("Change the search text."));
    else
        ls_empty_state_set(sites, NULL, _("No differences"),
                           _("Every site allocated the same in both runs."));
}

static gpointer compare(LsAnalysis *analysis, gpointer input)
{
    const JobData *asked = input;
    JobData *answer = pack((JobData){0});
    answer->comparison =
        ls_comparison_new(asked->swapped ? analysis : asked->analysis,
                          asked->swapped ? asked->analysis : analysis, asked->text, &answer->error);
    return answer;
}

static void show_comparison(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    LsComparePage *self = owner;
    g_autoptr(JobData) answer = result;
    if (answer->error) {
        explain(self, "dialog-warning-symbolic", _("These runs cannot be compared"), answer->error->message);
        return;
    }
    show_totals(self, answer->comparison->diff);
    explain_empty_tables(self, answer->comparison->diff);
    ls_row_table_show(self->leaks, ls_comparison_ref(answer->comparison));
    ls_row_table_show(self->types, ls_comparison_ref(answer->comparison));
    ls_row_table_show(self->sites, ls_comparison_ref(answer->comparison));
    gtk_stack_set_visible_child(self->content, self->result);
    gtk_widget_set_sensitive(self->switcher, TRUE);
}

static char *describe_direction(const char *capture, gboolean swapped)
{
    if (!capture)
        return g_strdup(swapped ? _("From this run to the kept run") : _("From the kept run to this run"));
    return g_strdup_printf(swapped ? _("From this run to %s") : _("From %s to this run"), capture);
}

static void refresh(gpointer page)
{
    LsComparePage *self = page;
    gboolean swapped = gtk_toggle_button_get_active(self->swap);
    gtk_widget_set_sensitive(GTK_WIDGET(self->swap), self->baseline != NULL);
    g_object_set(self->spinner, "active", ls_worker_is_busy(self->load_worker), NULL);
    if (!self->baseline) {
        explain(self, "edit-copy-symbolic", _("Compare with another run"),
                _("Choose the capture of an earlier run to see new, grown and fixed leaks. Or keep this run, "
                  "change the program, and run it again."));
        return;
    }
    g_autofree char *label = describe_direction(self->baseline_name, swapped);
    gtk_label_set_text(self->baseline_label, label);
    if (ls_state_get_analysis(self->state))
        ls_worker_request(self->diff_worker, pack((JobData){g_strdup(ls_state_get_search(self->state)),
                                                            ls_analysis_ref(self->baseline), swapped}));
}

static void set_baseline(LsComparePage *self, LsAnalysis *analysis, char *name)
{
    ls_analysis_keep(&self->baseline, analysis);
    g_free(self->baseline_name);
    self->baseline_name = name;
    ls_row_table_forget_choice(self->leaks);
    ls_row_table_forget_choice(self->types);
    ls_row_table_forget_choice(self->sites);
    self->shown_id = 0;
    refresh(self);
}

static void keep_this_run(LsComparePage *self)
{
    if (ls_state_get_analysis(self->state))
        set_baseline(self, ls_state_get_analysis(self->state), NULL);
}

static gpointer load(LsAnalysis *analysis, gpointer path)
{
    JobData *answer = pack((JobData){g_filename_display_basename(path)});
    g_autoptr(LsSnapshot) snapshot = ls_capture_load(path, &answer->error);
    if (snapshot)
        answer->analysis = ls_analysis_new(snapshot, 0);
    return answer;
}

static void take_capture(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    LsComparePage *self = owner;
    g_autoptr(JobData) answer = result;
    if (answer->analysis) {
        set_baseline(self, answer->analysis, g_steal_pointer(&answer->text));
        return;
    }
    refresh(self);
    ls_state_fail(self->state, _("Could not open the capture"), answer->error);
}

static void capture_chosen(GtkWindow *parent, const char *path, gpointer page)
{
    LsComparePage *self = page;
    ls_worker_request(self->load_worker, g_strdup(path));
    g_object_set(self->spinner, "active", TRUE, NULL);
}

static void choose_capture(GSimpleAction *action, GVariant *parameter, gpointer page)
{
    ls_ask_for_capture(GTK_WINDOW(gtk_widget_get_toplevel(page)), capture_chosen, page);
}

/* An entry may belong to either run, and to any of its processes. */
static gpointer find_analysis(LsAnalysis *analysis, gpointer input)
{
    const JobData *asked = input;
    return pack((JobData){
        .analysis = ls_analysis_new((LsSnapshot *)asked->entry->snapshot, asked->entry->process->status.id),
        .comparison = ls_comparison_ref(asked->comparison),
        .entry = asked->entry,
    });
}

static void show_entry(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    g_autoptr(JobData) answer = result;
    ls_details_show_stack(LS_COMPARE_PAGE(owner)->details, answer->analysis, answer->entry->stack, 0);
}

static void show_selection(LsComparePage *self)
{
    if (!self->entry_worker)
        return;
    LsRowTable *table = LS_ROW_TABLE(gtk_stack_get_visible_child(self->views));
    const LsRow *row = table == self->types ? NULL : ls_row_table_get_selected(table);
    gtk_widget_set_visible(GTK_WIDGET(self->details), row != NULL);
    /* Stack numbers of different runs may be equal by chance. */
    if (!row || row->id != self->shown_id) {
        ls_worker_cancel(self->entry_worker);
        ls_details_clear(self->details);
    }
    self->shown_id = row ? row->id : 0;
    if (row)
        ls_worker_request(
            self->entry_worker,
            pack((JobData){.comparison = ls_comparison_ref(row->listing->source->data), .entry = row->item}));
}

GtkWidget *ls_compare_page_new(LsState *state)
{
    static const LsJob load_job = {load, take_capture, g_free, free_job_data};
    static const LsJob diff_job = {compare, show_comparison, free_job_data, free_job_data};
    static const LsJob entry_job = {find_analysis, show_entry, free_job_data, free_job_data};
    LsComparePage *self = g_object_new(ls_compare_page_get_type(), NULL);
    self->state = state;
    self->load_worker = ls_worker_new(state, &load_job, self);
    self->diff_worker = ls_worker_new(state, &diff_job, self);
    self->entry_worker = ls_worker_new(state, &entry_job, self);
    ls_row_table_set_up(self->leaks, state, &ls_leak_changes_table, _("Changes in lost memory"));
    ls_row_table_set_up(self->types, state, &ls_type_changes_table, _("Changes in live objects"));
    ls_row_table_set_up(self->sites, state, &ls_site_changes_table, _("Changes at each site"));
    ls_details_set_up(self->details, state);
    ls_details_set_tabs(self->details, LS_DETAILS_NO_HOLDERS);
    ls_state_watch(state, GTK_WIDGET(self), refresh);
    refresh(self);
    return GTK_WIDGET(self);
}

static void dispose(GObject *object)
{
    LsComparePage *self = LS_COMPARE_PAGE(object);
    g_clear_pointer(&self->load_worker, ls_worker_free);
    g_clear_pointer(&self->diff_worker, ls_worker_free);
    g_clear_pointer(&self->entry_worker, ls_worker_free);
    g_clear_pointer(&self->baseline, ls_analysis_unref);
    g_clear_pointer(&self->baseline_name, g_free);
    G_OBJECT_CLASS(ls_compare_page_parent_class)->dispose(object);
}

static void ls_compare_page_class_init(LsComparePageClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    LS_TEMPLATE(class, LsComparePage, "pages/compare/compare-page.ui", switcher, spinner, result,
                baseline_label, summary, swap, content, views, peak, allocations, allocated, lost, paned,
                leaks, types, sites, details, empty);
    LS_TEMPLATE_CALLBACKS(class, refresh, keep_this_run, show_selection, ls_details_open_editor);
}

static void ls_compare_page_init(LsComparePage *self)
{
    static const GActionEntry entries[] = {{"choose", choose_capture}};
    ls_template_init(self);
    ls_split(self->paned, GTK_ORIENTATION_HORIZONTAL, 0.6);
    ls_empty_state_set_action(self->empty, _("Choose a Capture…"), "compare.choose");
    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(actions), entries, G_N_ELEMENTS(entries), self);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "compare", G_ACTION_GROUP(actions));
}
