#include "pages/compare/compare-page.h"

#include "base/text-safe.h"
#include "config.h"
#include "dialogs/file-dialogs.h"
#include "pages/compare/diff-tables.h"
#include "pages/details.h"
#include "snapshot/capture.h"
#include "widgets/row-table.h"
#include "widgets/split.h"
#include "worker.h"

#include <glib/gi18n.h>

struct _LsComparePage {
    GtkBox parent_instance;
    GtkWidget *switcher, *spinner, *result;
    GtkLabel *baseline_label, *summary;
    GtkToggleButton *swap;
    GtkStack *content, *views;
    GtkLabel *peak, *allocations, *allocated, *lost;
    GtkPaned *paned;
    LsRowTable *leaks, *sites;
    LsDetails *details;
    LsEmptyState *empty;

    LsState *state;
    LsWorker *load_worker, *diff_worker, *entry_worker;
    LsSubject *baseline; /* it outlives the run, so that the next can be compared with it too */
    char *baseline_name; /* of its capture, or NULL for a kept run */
    guint64 shown_id;
};

/* The input of each job, and its result. */
typedef struct {
    char *text; /* a path, or the filter */
    LsSubject *subject;
    gboolean swapped;
    LsComparison *comparison;
    const LsDiffEntry *entry; /* in `comparison` */
    GError *error;
} Parcel;

G_DEFINE_FINAL_TYPE(LsComparePage, ls_compare_page, GTK_TYPE_BOX)

static Parcel *pack(Parcel parcel)
{
    return g_memdup2(&parcel, sizeof parcel);
}

static void free_parcel(gpointer data)
{
    Parcel *parcel = data;
    g_free(parcel->text);
    g_clear_pointer(&parcel->subject, ls_subject_unref);
    g_clear_pointer(&parcel->comparison, ls_comparison_unref);
    g_clear_error(&parcel->error);
    g_free(parcel);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Parcel, free_parcel)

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
    if (diff->leaks->len)
        ls_empty_state_set(leaks, NULL, _("No stack matches"), _("Change the search text."));
    else if (diff->old_checked && diff->new_checked)
        ls_empty_state_set(leaks, NULL, _("Neither run lost memory"),
                           _("See Peak and Allocations for the rest."));
    else
        ls_empty_state_set(leaks, NULL, _("Leaks cannot be compared yet"),
                           _("Both runs need a complete check for leaks."));
    if (diff->sites->len)
        ls_empty_state_set(sites, NULL, _("No stack matches"), _("Change the search text."));
    else
        ls_empty_state_set(sites, NULL, _("No differences"),
                           _("Every site allocated the same in both runs."));
}

static gpointer compare(LsSubject *subject, gpointer input)
{
    const Parcel *asked = input;
    Parcel *answer = pack((Parcel){0});
    answer->comparison =
        ls_comparison_new(asked->swapped ? subject : asked->subject,
                          asked->swapped ? asked->subject : subject, asked->text, &answer->error);
    return answer;
}

static void show_comparison(gpointer owner, LsSubject *subject, gpointer result)
{
    LsComparePage *self = owner;
    g_autoptr(Parcel) answer = result;
    if (answer->error) {
        explain(self, "dialog-warning-symbolic", _("These runs cannot be compared"), answer->error->message);
        return;
    }
    show_totals(self, answer->comparison->diff);
    explain_empty_tables(self, answer->comparison->diff);
    ls_row_table_show(self->leaks, ls_comparison_ref(answer->comparison));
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
    if (ls_state_get_subject(self->state))
        ls_worker_request(self->diff_worker, pack((Parcel){g_strdup(ls_state_get_search(self->state)),
                                                           ls_subject_ref(self->baseline), swapped}));
}

static void set_baseline(LsComparePage *self, LsSubject *subject, char *name)
{
    ls_subject_keep(&self->baseline, subject);
    g_free(self->baseline_name);
    self->baseline_name = name;
    ls_row_table_forget_choice(self->leaks);
    ls_row_table_forget_choice(self->sites);
    self->shown_id = 0;
    refresh(self);
}

static void keep_this_run(LsComparePage *self)
{
    if (ls_state_get_subject(self->state))
        set_baseline(self, ls_state_get_subject(self->state), NULL);
}

static gpointer load(LsSubject *subject, gpointer path)
{
    Parcel *answer = pack((Parcel){g_filename_display_basename(path)});
    g_autoptr(LsSnapshot) snapshot = ls_capture_load(path, &answer->error);
    if (snapshot)
        answer->subject = ls_subject_new(snapshot, 0);
    return answer;
}

static void take_capture(gpointer owner, LsSubject *subject, gpointer result)
{
    LsComparePage *self = owner;
    g_autoptr(Parcel) answer = result;
    if (answer->subject) {
        set_baseline(self, answer->subject, g_steal_pointer(&answer->text));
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
static gpointer find_subject(LsSubject *subject, gpointer input)
{
    const Parcel *asked = input;
    return pack((Parcel){
        .subject = ls_subject_new((LsSnapshot *)asked->entry->snapshot, asked->entry->process->status.id),
        .comparison = ls_comparison_ref(asked->comparison),
        .entry = asked->entry,
    });
}

static void show_entry(gpointer owner, LsSubject *subject, gpointer result)
{
    g_autoptr(Parcel) answer = result;
    ls_details_show_stack(LS_COMPARE_PAGE(owner)->details, answer->subject, answer->entry->stack, 0);
}

static void show_selection(LsComparePage *self)
{
    if (!self->entry_worker)
        return;
    const LsRow *row = ls_row_table_get_selected(LS_ROW_TABLE(gtk_stack_get_visible_child(self->views)));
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
            pack((Parcel){.comparison = ls_comparison_ref(row->listing->source->data), .entry = row->item}));
}

static void open_editor(LsComparePage *self)
{
    ls_details_open_editor(self->details);
}

GtkWidget *ls_compare_page_new(LsState *state)
{
    static const LsJob load_job = {load, take_capture, g_free, free_parcel};
    static const LsJob diff_job = {compare, show_comparison, free_parcel, free_parcel};
    static const LsJob entry_job = {find_subject, show_entry, free_parcel, free_parcel};
    LsComparePage *self = g_object_new(LS_TYPE_COMPARE_PAGE, NULL);
    self->state = state;
    self->load_worker = ls_worker_new(state, &load_job, self);
    self->diff_worker = ls_worker_new(state, &diff_job, self);
    self->entry_worker = ls_worker_new(state, &entry_job, self);
    ls_row_table_set_up(self->leaks, state, &ls_leak_changes_table, _("Changes in lost memory"));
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
    g_clear_pointer(&self->baseline, ls_subject_unref);
    g_clear_pointer(&self->baseline_name, g_free);
    G_OBJECT_CLASS(ls_compare_page_parent_class)->dispose(object);
}

static void ls_compare_page_class_init(LsComparePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    g_type_ensure(LS_TYPE_DETAILS);
    g_type_ensure(LS_TYPE_EMPTY_STATE);
    g_type_ensure(LS_TYPE_ROW_TABLE);
    gtk_widget_class_set_template_from_resource(widget_class, LS_RESOURCES "/pages/compare/compare-page.ui");
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, switcher);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, spinner);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, result);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, baseline_label);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, summary);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, swap);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, content);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, views);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, peak);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, allocations);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, allocated);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, lost);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, paned);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, leaks);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, sites);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, details);
    gtk_widget_class_bind_template_child(widget_class, LsComparePage, empty);
    gtk_widget_class_bind_template_callback(widget_class, refresh);
    gtk_widget_class_bind_template_callback(widget_class, keep_this_run);
    gtk_widget_class_bind_template_callback(widget_class, show_selection);
    gtk_widget_class_bind_template_callback(widget_class, open_editor);
}

static void ls_compare_page_init(LsComparePage *self)
{
    static const GActionEntry entries[] = {{"choose", choose_capture}};
    gtk_widget_init_template(GTK_WIDGET(self));
    ls_split(self->paned, GTK_ORIENTATION_HORIZONTAL, 0.6);
    ls_empty_state_set_action(self->empty, _("Choose a Capture…"), "compare.choose");
    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(actions), entries, G_N_ELEMENTS(entries), self);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "compare", G_ACTION_GROUP(actions));
}
