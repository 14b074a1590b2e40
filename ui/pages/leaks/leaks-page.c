/* The result of the last check: the leak tree, and the selected leak in detail. */
#include "pages/pages.h"

#include "pages/leaks/check-words.h"
#include "pages/leaks/leak-details.h"
#include "snapshot/wording.h"
#include "template.h"
#include "widgets/row-table.h"
#include "widgets/split.h"

#include <glib/gi18n.h>

G_DECLARE_FINAL_TYPE(LsLeaksPage, ls_leaks_page, LS, LEAKS_PAGE, GtkBox)

struct _LsLeaksPage {
    GtkBox parent_instance;
    GtkWidget *blind_spots;
    GtkPaned *paned;
    LsRowTable *table;
    GtkStack *side;
    LsEmptyState *empty;
    LsLeakDetails *details;
    GtkWidget *footer;
    GtkLabel *totals;
    GtkLabel *reliability;

    LsState *state;
    GtkWidget *menu;
    LsAnalysis *listed; /* whose check the table has */
    char *search;       /* likewise */
    gboolean folded;
};

G_DEFINE_FINAL_TYPE(LsLeaksPage, ls_leaks_page, GTK_TYPE_BOX)

static const LsLeakItem *selected_item(LsLeaksPage *self)
{
    const LsRow *row = ls_row_table_get_selected(self->table);
    return row ? row->item : NULL;
}

static void explain(LsLeaksPage *self, const LsAnalysis *analysis, const LsLeakItem *group)
{
    const LsCheck *check = ls_process_last_check(analysis->process);
    gboolean lost = check && check->totals[LS_VERDICT_LOST].blocks > 0;
    ls_empty_state_set_action(self->empty, NULL, NULL);
    if (group && group->verdict == LS_VERDICT_POSSIBLE)
        ls_empty_state_set(
            self->empty, "dialog-question-symbolic", ls_verdict_name(group->verdict),
            _("Only pointers into the middle of these blocks were found. Many programs keep such pointers on "
              "purpose. The rows inside say where the blocks were allocated."));
    else if (group && lost)
        ls_empty_state_set(self->empty, "view-conceal-symbolic", ls_verdict_name(group->verdict),
                           _("A suppression rule, or the program itself, asked not to count these blocks. "
                             "The rows inside say where they were allocated."));
    else if (lost || (!group && gtk_widget_get_visible(GTK_WIDGET(self->table))))
        ls_empty_state_set(self->empty, NULL, _("Listing the leaks…"), NULL);
    else
        ls_explain_no_leaks(self->empty, analysis, ls_state_is_live(self->state));
}

/* A table opens its only row by itself. For a clean program that is the suppressed group, which stays closed.
 */
static void fold_suppressed_once(LsLeaksPage *self, const LsLeakItem *item)
{
    if (self->folded || !item || !ls_leak_item_is_group(item) || item->verdict != LS_VERDICT_SUPPRESSED)
        return;
    g_autoptr(GtkTreePath) first = gtk_tree_path_new_first();
    GtkTreeView *view = ls_row_table_get_view(self->table);
    self->folded = TRUE;
    if (gtk_tree_model_iter_n_children(gtk_tree_view_get_model(view), NULL) == 1)
        gtk_tree_view_collapse_row(view, first);
}

static void show_selection(LsLeaksPage *self)
{
    const LsAnalysis *analysis = self->state ? ls_state_get_analysis(self->state) : NULL;
    const LsLeakItem *item = analysis ? selected_item(self) : NULL;
    gboolean detailed = item && !ls_leak_item_is_group(item);
    if (!analysis)
        return;
    fold_suppressed_once(self, item);
    ls_leak_details_show(self->details, detailed ? item : NULL);
    if (!detailed)
        explain(self, analysis, item);
    /* A search without a match is explained by the table, which then takes the whole page. */
    gtk_widget_set_visible(GTK_WIDGET(self->side), item || !*ls_state_get_search(self->state) ||
                                                       !gtk_widget_get_visible(GTK_WIDGET(self->table)));
    gtk_stack_set_visible_child_name(self->side, detailed ? "details" : "empty");
}

static void show_footer(LsLeaksPage *self, const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    g_autofree char *blind_spots = check ? ls_describe_blind_spots(check) : NULL;
    g_object_set(self->blind_spots, "label", blind_spots ? blind_spots : "", "visible", blind_spots != NULL,
                 NULL);
    gtk_widget_set_visible(self->footer, check != NULL);
    if (check) {
        g_autofree char *totals = ls_describe_totals(check);
        g_autofree char *reliability =
            process->is_walked ? g_strdup(ls_explain_walk()) : ls_describe_reliability(check);
        gtk_label_set_text(self->totals, totals);
        g_autofree char *whole =
            g_strjoin(" ", reliability, ls_explain_older_blocks(process->older_blocks), NULL);
        gtk_label_set_text(self->reliability, whole);
    }
}

static gboolean is_listed(LsLeaksPage *self, const LsAnalysis *analysis)
{
    return self->listed &&
           ls_process_last_check(self->listed->process) == ls_process_last_check(analysis->process) &&
           g_str_equal(self->search, ls_state_get_search(self->state)) &&
           g_strv_equal((const char *const *)self->listed->snapshot->skip,
                        (const char *const *)analysis->snapshot->skip);
}

static void forget_listing(LsLeaksPage *self)
{
    g_clear_pointer(&self->listed, ls_analysis_unref);
    g_clear_pointer(&self->search, g_free);
}

static void refresh(gpointer page)
{
    LsLeaksPage *self = page;
    LsAnalysis *analysis = ls_state_get_analysis(self->state);
    const LsCheck *check = ls_process_last_check(analysis->process);
    if (!is_listed(self, analysis)) {
        gboolean has_rows = check && check->leaks->len > 0;
        forget_listing(self);
        self->listed = ls_analysis_ref(analysis);
        self->search = g_strdup(ls_state_get_search(self->state));
        show_footer(self, analysis->process);
        gtk_widget_set_visible(GTK_WIDGET(self->table), has_rows);
        gtk_tree_view_column_set_visible(
            gtk_tree_view_get_column(ls_row_table_get_view(self->table), LS_LEAK_COLUMN_NEW),
            has_rows && check->number > 1);
        if (has_rows)
            ls_row_table_show(self->table, ls_leak_rows_new(analysis, self->search));
        else
            ls_row_table_clear(self->table);
    }
    show_selection(self);
}

static void on_reset(LsLeaksPage *self)
{
    forget_listing(self);
    self->folded = FALSE;
    ls_leak_details_show(self->details, NULL);
}

static gboolean show_menu(LsLeaksPage *self)
{
    gtk_menu_popup_at_widget(GTK_MENU(self->menu), GTK_WIDGET(self->table), GDK_GRAVITY_CENTER,
                             GDK_GRAVITY_CENTER, NULL);
    return GDK_EVENT_STOP;
}

static gboolean on_button_press(LsLeaksPage *self, GdkEventButton *event, GtkWidget *view)
{
    if (!gdk_event_triggers_context_menu((GdkEvent *)event))
        return GDK_EVENT_PROPAGATE;
    gtk_widget_grab_focus(view);
    g_autoptr(GtkTreePath) path = NULL;
    if (gtk_tree_view_get_path_at_pos(GTK_TREE_VIEW(view), (int)event->x, (int)event->y, &path, NULL, NULL,
                                      NULL)) {
        gtk_tree_view_set_cursor(GTK_TREE_VIEW(view), path, NULL, FALSE);
        gtk_menu_popup_at_pointer(GTK_MENU(self->menu), (GdkEvent *)event);
    }
    return GDK_EVENT_STOP;
}

static gboolean on_key_press(LsLeaksPage *self, const GdkEventKey *event)
{
    gboolean copying = gdk_keyval_to_lower(event->keyval) == GDK_KEY_c && (event->state & GDK_CONTROL_MASK);
    if (copying)
        g_action_group_activate_action(ls_leak_details_get_actions(self->details), "copy", NULL);
    return copying;
}

static void destroy(GtkWidget *widget)
{
    LsLeaksPage *self = LS_LEAKS_PAGE(widget);
    forget_listing(self);
    g_clear_object(&self->state);
    GTK_WIDGET_CLASS(ls_leaks_page_parent_class)->destroy(widget);
}

static void ls_leaks_page_class_init(LsLeaksPageClass *class)
{
    GTK_WIDGET_CLASS(class)->destroy = destroy;
    LS_TEMPLATE(class, LsLeaksPage, "pages/leaks/leaks-page.ui", blind_spots, paned, table, side, empty,
                details, footer, totals, reliability);
    LS_TEMPLATE_CALLBACKS(class, show_selection, ls_leak_details_open_editor);
}

static void ls_leaks_page_init(LsLeaksPage *self)
{
    ls_template_init(self);
    ls_split(self->paned, GTK_ORIENTATION_HORIZONTAL, 0.47);
    GtkWidget *view = GTK_WIDGET(ls_row_table_get_view(self->table));
    gtk_widget_insert_action_group(GTK_WIDGET(self), "leak", ls_leak_details_get_actions(self->details));
    self->menu = gtk_menu_new_from_model(ls_leak_details_get_menu(self->details));
    gtk_menu_attach_to_widget(GTK_MENU(self->menu), view, NULL);
    g_signal_connect_swapped(view, "popup-menu", G_CALLBACK(show_menu), self);
    g_signal_connect_swapped(view, "button-press-event", G_CALLBACK(on_button_press), self);
    g_signal_connect_swapped(view, "key-press-event", G_CALLBACK(on_key_press), self);
    ls_empty_state_set(ls_row_table_get_empty_state(self->table), "edit-find-symbolic", _("No leak matches"),
                       _("The search looks at the functions, files and modules of the whole stack."));
}

GtkWidget *ls_leaks_page_new(LsState *state)
{
    LsLeaksPage *self = g_object_new(ls_leaks_page_get_type(), NULL);
    self->state = g_object_ref(state);
    g_signal_connect_object(state, "reset", G_CALLBACK(on_reset), self, G_CONNECT_SWAPPED);
    ls_row_table_set_up(self->table, state, &ls_leak_table_kind, _("Leak tree"));
    ls_leak_details_set_state(self->details, state);
    ls_state_watch(state, GTK_WIDGET(self), refresh);
    return GTK_WIDGET(self);
}
