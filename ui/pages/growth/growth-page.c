/* What stays behind from check to check, and what each holder retains. */
#include "pages/pages.h"

#include "actions.h"
#include "base/text-safe.h"
#include "pages/check-request.h"
#include "pages/growth/growth-tables.h"
#include "pages/site-list.h"
#include "template.h"
#include "widgets/row-table.h"
#include "widgets/split.h"

#include <glib/gi18n.h>

typedef enum { STEP_NONE, STEP_MARKED, STEP_COMPARED } Step;

G_DECLARE_FINAL_TYPE(LsGrowthPage, ls_growth_page, LS, GROWTH_PAGE, GtkBox)

struct _LsGrowthPage {
    GtkBox parent_instance;
    GtkLabel *hint;
    GtkWidget *spinner;
    GtkPaned *paned;
    GtkStack *views;
    LsRowTable *growing, *retained;
    LsDetails *details;

    LsState *state;
    LsCheckRequest *request;
    GSimpleActionGroup *actions;
};

G_DEFINE_FINAL_TYPE(LsGrowthPage, ls_growth_page, GTK_TYPE_BOX)

static gboolean shows_growth(LsGrowthPage *self)
{
    return gtk_stack_get_visible_child(self->views) == GTK_WIDGET(self->growing);
}

static Step current_step(const LsProcessStatus *status)
{
    if (!status->mark)
        return STEP_NONE;
    return status->n_checks > status->mark ? STEP_COMPARED : STEP_MARKED;
}

static void explain_no_growth(LsGrowthPage *self, const LsProcess *process, Step step)
{
    LsEmptyState *empty = ls_row_table_get_empty_state(self->growing);
    const char *icon = "network-cellular-signal-excellent-symbolic";
    gboolean live = ls_state_is_live(self->state);
    ls_empty_state_set_action(empty, NULL, NULL);
    if (process->growth->len) {
        ls_empty_state_set(empty, "edit-find-symbolic", _("No stack matches"), _("Change the search text."));
    } else if (step == STEP_COMPARED) {
        ls_empty_state_set(empty, "emblem-ok-symbolic", _("Nothing has grown since the mark"),
                           _("Nothing stays behind but small one-time gains of libraries. If the process "
                             "still grows, the resident memory on the Timeline page shows where."));
    } else if (!live) {
        ls_empty_state_set(
            empty, icon, _("No growth was seen"),
            _("Growth shows between checks. Run the program again, press Mark, repeat an action "
              "in it, and compare."));
    } else if (step == STEP_MARKED) {
        ls_empty_state_set(empty, icon, _("The mark is set"),
                           _("Now repeat the action in the program a few times, and then compare."));
        ls_empty_state_set_action(empty, _("Compare Now"), "growth.compare");
    } else {
        ls_empty_state_set(
            empty, icon, _("Find out what keeps growing"),
            _("Set a mark, repeat an action that should leave nothing behind, and compare. Sites "
              "that rise over several checks also appear here by themselves."));
        ls_empty_state_set_action(empty, _("Set a Mark"), "growth.mark");
    }
}

static char *summarize_growth(const LsProcess *process, Step step)
{
    guint count = process->growth->len;
    g_autofree char *size = ls_format_size(ls_process_gain(process));
    if (!count)
        return g_strdup("");
    if (step == STEP_NONE)
        return g_strdup_printf(ngettext("%s gained in %u finding", "%s gained in %u findings", count), size,
                               count);
    return g_strdup_printf(
        ngettext("%s in %u finding since the mark", "%s in %u findings since the mark", count), size, count);
}

static void show_growth(LsGrowthPage *self, LsAnalysis *analysis, Step step)
{
    g_autofree char *summary = summarize_growth(analysis->process, step);
    gtk_label_set_text(self->hint, summary);
    explain_no_growth(self, analysis->process, step);
    ls_row_table_show(self->growing,
                      ls_site_list_new(analysis, ls_state_get_search(self->state), LS_FILTER_ANYWHERE));
}

static void show_retained(LsGrowthPage *self, LsAnalysis *analysis)
{
    const GPtrArray *checks = analysis->process->checks;
    for (guint i = checks->len; i-- > 0;) {
        const LsCheck *check = checks->pdata[i];
        if (!check->retained->len)
            continue;
        g_autofree char *time = ls_format_duration(check->time);
        g_autofree char *hint = g_strdup_printf(_("As of the check at %s"), time);
        gtk_label_set_text(self->hint, hint);
        ls_row_table_show(self->retained, ls_retained_table_data(analysis, check));
        return;
    }
    gboolean live = ls_state_is_live(self->state);
    LsEmptyState *empty = ls_row_table_get_empty_state(self->retained);
    ls_empty_state_set(empty, "view-list-symbolic", _("No holders are known"),
                       live ? _("A check finds how much memory each global, thread and site keeps alive.")
                            : _("Run the program in this window, and check it while it holds the memory."));
    ls_empty_state_set_action(empty, _("Find the Holders"), live ? "growth.find-holders" : NULL);
    gtk_label_set_text(self->hint, "");
    ls_row_table_clear(self->retained);
}

static void refresh(gpointer page)
{
    LsGrowthPage *self = page;
    if (!self->request)
        return;
    LsAnalysis *analysis = ls_state_get_analysis(self->state);
    Step step = analysis ? current_step(&analysis->process->status) : STEP_NONE;
    gboolean busy = ls_check_request_is_busy(self->request);
    gboolean can_check = ls_state_is_live(self->state) && !busy;
    g_object_set(self->spinner, "active", busy, NULL);
    ls_action_enable(G_ACTION_MAP(self->actions), "mark", can_check);
    ls_action_enable(G_ACTION_MAP(self->actions), "find-holders", can_check);
    ls_action_enable(G_ACTION_MAP(self->actions), "compare", can_check && step != STEP_NONE);
    if (analysis && shows_growth(self))
        show_growth(self, analysis, step);
    else if (analysis)
        show_retained(self, analysis);
}

static void answered(gpointer owner, const GError *error, const LsChain *chain)
{
    refresh(owner);
}

static void ask(GSimpleAction *action, GVariant *parameter, gpointer page)
{
    LsGrowthPage *self = page;
    const char *name = g_action_get_name(G_ACTION(action));
    ls_check_request_ask(self->request, g_str_equal(name, "mark") ? LS_ASK_MARK : LS_ASK_CHECK, 0);
    if (!g_str_equal(name, "find-holders"))
        gtk_stack_set_visible_child(self->views, GTK_WIDGET(self->growing));
    refresh(self);
}

static void row_selected(LsGrowthPage *self, LsRowTable *table)
{
    if (GTK_WIDGET(table) != gtk_stack_get_visible_child(self->views))
        return;
    const LsRow *row = ls_row_table_get_selected(table);
    gtk_widget_set_visible(GTK_WIDGET(self->details), row != NULL);
    /* The retained tree is itself the chain of holders. */
    ls_details_set_tabs(self->details, table == self->growing ? LS_DETAILS_GROWTH : LS_DETAILS_NO_HOLDERS);
    if (table == self->growing)
        ls_site_list_fill_details(row, self->details);
    else
        ls_retained_table_fill_details(row, self->details);
}

GtkWidget *ls_growth_page_new(LsState *state)
{
    LsGrowthPage *self = g_object_new(ls_growth_page_get_type(), NULL);
    self->state = state;
    ls_row_table_set_up(self->growing, state, &ls_growth_table, _("Growing sites"));
    ls_row_table_set_up(self->retained, state, &ls_retained_table, _("Retained sizes"));
    ls_details_set_up(self->details, state);
    self->request = ls_check_request_new(state, answered, self);
    g_signal_connect_object(state, "reset", G_CALLBACK(refresh), self, G_CONNECT_SWAPPED);
    ls_state_watch(state, GTK_WIDGET(self), refresh);
    refresh(self);
    return GTK_WIDGET(self);
}

static void dispose(GObject *object)
{
    LsGrowthPage *self = LS_GROWTH_PAGE(object);
    g_clear_pointer(&self->request, ls_check_request_free);
    g_clear_object(&self->actions);
    G_OBJECT_CLASS(ls_growth_page_parent_class)->dispose(object);
}

static void ls_growth_page_class_init(LsGrowthPageClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    LS_TEMPLATE(class, LsGrowthPage, "pages/growth/growth-page.ui", hint, spinner, paned, views, growing,
                retained, details);
    LS_TEMPLATE_CALLBACKS(class, refresh, row_selected, ls_details_open_editor);
}

static void ls_growth_page_init(LsGrowthPage *self)
{
    static const GActionEntry entries[] = {{"mark", ask}, {"compare", ask}, {"find-holders", ask}};
    ls_template_init(self);
    ls_split(self->paned, GTK_ORIENTATION_HORIZONTAL, 0.65);
    self->actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(self->actions), entries, G_N_ELEMENTS(entries), self);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "growth", G_ACTION_GROUP(self->actions));
}
