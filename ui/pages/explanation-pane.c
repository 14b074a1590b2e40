#include "pages/explanation-pane.h"

#include "analysis/explanation-text.h"
#include "template.h"

#include <glib/gi18n.h>

enum { COLUMN_ROW, COLUMN_LABEL, COLUMN_TEXT, COLUMN_PLACE, COLUMN_TOOLTIP };
enum { MOST_CALLERS = 4 };

struct _LsExplanationPane {
    GtkBox parent_instance;
    GtkLabel *notes;
    GtkTreeView *view;
    GtkListStore *store;

    LsState *state;
    LsSourcePane *source;
    GtkWidget *button;
    LsStackId subject;
    LsAnalysis *analysis; /* whose frames `text` has */
    LsExplanationText *text;
};

G_DEFINE_FINAL_TYPE(LsExplanationPane, ls_explanation_pane, GTK_TYPE_BOX)

static const LsExplanationRow *row_at(LsExplanationPane *self, GtkTreePath *path)
{
    GtkTreeIter iter;
    const LsExplanationRow *row = NULL;
    if (self->text && path && gtk_tree_model_get_iter(GTK_TREE_MODEL(self->store), &iter, path))
        gtk_tree_model_get(GTK_TREE_MODEL(self->store), &iter, COLUMN_ROW, &row, -1);
    return row;
}

static void show_source(LsExplanationPane *self)
{
    g_autoptr(GtkTreePath) path = NULL;
    gtk_tree_view_get_cursor(self->view, &path, NULL);
    const LsExplanationRow *row = row_at(self, path);
    if (!row || !row->frame)
        return;
    g_autofree char *remark =
        row->precision == LS_IN_FUNCTION  ? g_strdup_printf(_("somewhere in %s"), row->function)
        : row->precision == LS_IN_CALL    ? g_strdup_printf(_("in the call at line %u"), row->frame->line)
        : row->precision == LS_AFTER_LINE ? g_strdup_printf(_("after line %u"), row->frame->line)
                                          : g_strdup(row->remark);
    g_autofree char *note = g_strjoin(": ", row->label, *remark ? remark : NULL, NULL);
    if (row->precision == LS_AT_LINE)
        ls_source_pane_show(self->source, self->analysis, row->frame, note);
    else
        ls_source_pane_show_near(self->source, self->analysis, row->frame, note);
}

static void on_row_activated(LsExplanationPane *self, GtkTreePath *path)
{
    const LsExplanationRow *row = row_at(self, path);
    if (row && row->frame)
        ls_source_pane_open_editor(self->source);
}

static void add_rows(LsExplanationPane *self, const GArray *rows, guint answer)
{
    for (guint i = 0; i < rows->len; i++) {
        const LsExplanationRow *row = &g_array_index(rows, LsExplanationRow, i);
        const char *gap = !*row->function ? ""
                          : i == answer   ? "\n"
                                          : "  ",
                   *weight = i == answer ? "bold" : "normal";
        g_autofree char *label =
            g_markup_printf_escaped("<span weight='%s' alpha='%d%%'>%s%s</span>", weight,
                                    i == answer ? 100 : 65, row->is_caller ? "   " : "", row->label);
        g_autofree char *text = g_markup_printf_escaped("<span weight='%s'>%s</span>%s<i>%s</i>", weight,
                                                        row->function, gap, row->remark);
        gtk_list_store_insert_with_values(self->store, NULL, -1, COLUMN_ROW, row, COLUMN_LABEL, label,
                                          COLUMN_TEXT, text, COLUMN_PLACE, row->place, COLUMN_TOOLTIP, text,
                                          -1);
    }
}

static void fill(LsExplanationPane *self)
{
    const LsExplanationText *text = self->text;
    g_autoptr(GString) notes = g_string_new(NULL);
    for (guint i = 0; i < text->notes->len; i++)
        g_string_append_printf(notes, i ? " %s" : "%s", (const char *)text->notes->pdata[i]);
    g_object_set(self->notes, "label", notes->str, "visible", notes->len > 0, NULL);
    add_rows(self, text->summary, text->answer);
    if (!text->history->len)
        return;
    g_autofree char *heading = g_markup_printf_escaped("<b>%s</b>", _("History"));
    gtk_list_store_insert_with_values(self->store, NULL, -1, COLUMN_LABEL, heading, -1);
    add_rows(self, text->history, LS_NO_ROW);
}

static gboolean same_rows(const GArray *one, const GArray *other)
{
    for (guint i = 0; i < MIN(one->len, other->len); i++) {
        const LsExplanationRow *a = &g_array_index(one, LsExplanationRow, i);
        const LsExplanationRow *b = &g_array_index(other, LsExplanationRow, i);
        if (!g_str_equal(a->label, b->label) || !g_str_equal(a->function, b->function) ||
            !g_str_equal(a->place, b->place) || !g_str_equal(a->remark, b->remark))
            return FALSE;
    }
    return one->len == other->len;
}

static gboolean same_text(const LsExplanationText *a, const LsExplanationText *b)
{
    if (!a || !b || a->notes->len != b->notes->len)
        return a == b;
    for (guint i = 0; i < a->notes->len; i++) {
        if (!g_str_equal(a->notes->pdata[i], b->notes->pdata[i]))
            return FALSE;
    }
    return same_rows(a->summary, b->summary) && same_rows(a->history, b->history);
}

static void forget(LsExplanationPane *self)
{
    g_clear_pointer(&self->text, ls_explanation_text_free);
    g_clear_pointer(&self->analysis, ls_analysis_unref);
}

static void come_to_front(LsExplanationPane *self)
{
    gtk_stack_set_visible_child(GTK_STACK(gtk_widget_get_parent(GTK_WIDGET(self))), GTK_WIDGET(self));
    if (self->text->answer == LS_NO_ROW)
        return;
    g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)self->text->answer, -1);
    gtk_tree_view_set_cursor(self->view, path, NULL, FALSE);
    g_autoptr(GtkTreePath) first = gtk_tree_path_new_first();
    gtk_tree_view_scroll_to_cell(self->view, first, NULL, TRUE, 0, 0);
}

/* Each snapshot has its own copy of an explanation, so the words tell whether it is a new one. */
static void refresh(LsExplanationPane *self)
{
    LsAnalysis *analysis = self->subject != LS_STACK_ROOT ? ls_state_get_analysis(self->state) : NULL;
    const LsExplanation *explanation =
        analysis
            ? ls_snapshot_find_explanation(analysis->snapshot, analysis->process->status.id, self->subject)
            : NULL;
    g_autoptr(LsExplanationText) text =
        explanation
            ? ls_explanation_text_new(analysis->functions, analysis->process, explanation, MOST_CALLERS)
            : NULL;
    gboolean has_stack =
        analysis && self->subject < analysis->process->stacks->len &&
        !ls_frame_unrecorded_size(analysis->snapshot->symbols, ls_analysis_site(analysis, self->subject));
    gtk_widget_set_visible(self->button, has_stack && (!explanation || explanation->outcome != LS_EXPLAINED));
    gtk_widget_set_visible(GTK_WIDGET(self), text != NULL);
    if (same_text(text, self->text))
        return;
    forget(self);
    gtk_list_store_clear(self->store);
    if (!text)
        return;
    self->text = g_steal_pointer(&text);
    self->analysis = ls_analysis_ref(analysis);
    fill(self);
    come_to_front(self);
}

void ls_explanation_pane_set_subject(LsExplanationPane *self, LsStackId subject)
{
    if (subject == self->subject || !self->state)
        return;
    self->subject = subject;
    forget(self);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(self->button), "u", subject);
    refresh(self);
}

static void reset(LsExplanationPane *self)
{
    ls_explanation_pane_set_subject(self, LS_STACK_ROOT);
}

void ls_explanation_pane_set_up(LsExplanationPane *self, LsState *state, LsSourcePane *source,
                                GtkWidget *button)
{
    self->state = state;
    self->source = source;
    self->button = button;
    gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "u", LS_STACK_ROOT);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "win.explain");
    g_signal_connect_swapped(state, "changed", G_CALLBACK(refresh), self);
    g_signal_connect_swapped(state, "reset", G_CALLBACK(reset), self);
    g_object_add_weak_pointer(G_OBJECT(state), (gpointer *)&self->state);
    refresh(self);
}

static void dispose(GObject *object)
{
    LsExplanationPane *self = LS_EXPLANATION_PANE(object);
    if (self->state)
        g_signal_handlers_disconnect_by_data(self->state, self);
    g_clear_weak_pointer(&self->state);
    forget(self);
    G_OBJECT_CLASS(ls_explanation_pane_parent_class)->dispose(object);
}

static void ls_explanation_pane_class_init(LsExplanationPaneClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    LS_TEMPLATE(class, LsExplanationPane, "pages/explanation-pane.ui", notes, view, store);
    LS_TEMPLATE_CALLBACKS(class, show_source, on_row_activated);
}

static void ls_explanation_pane_init(LsExplanationPane *self)
{
    ls_template_init(self);
}
