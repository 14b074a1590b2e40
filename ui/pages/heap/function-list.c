#include "pages/heap/function-list.h"

#include "pages/call-tables.h"
#include "template.h"
#include "widgets/split.h"

#include <glib/gi18n.h>

struct _LsFunctionList {
    GtkPaned parent_instance;
    LsRowTable *functions, *callers, *callees;
    guint64 shown_id;
};

G_DEFINE_FINAL_TYPE(LsFunctionList, ls_function_list, GTK_TYPE_PANED)

static void show_calls(LsFunctionList *self, LsRowTable *table, const LsRow *row)
{
    if (!row) {
        ls_row_table_clear(table);
        return;
    }
    if (row->id != self->shown_id)
        ls_row_table_forget_choice(table);
    const LsFunctionCost *cost = row->item;
    ls_row_table_show(table, ls_call_table_data(ls_call_table_costs(row), cost->function));
}

static void function_selected(LsFunctionList *self)
{
    const LsRow *row = ls_row_table_get_selected(self->functions);
    show_calls(self, self->callers, row);
    show_calls(self, self->callees, row);
    self->shown_id = row ? row->id : 0;
}

static void follow_call(LsFunctionList *self, LsRowTable *table)
{
    const LsRow *row = ls_row_table_get_selected(table);
    const LsFunctionCost *cost = row->item;
    ls_row_table_choose(self->functions,
                        ls_function_key(ls_call_table_costs(row)->analysis->functions, cost->function));
}

void ls_function_list_set_up(LsFunctionList *self, LsState *state)
{
    ls_row_table_set_up(self->functions, state, &ls_functions_table, _("Functions"));
    ls_row_table_set_up(self->callers, state, &ls_callers_table, _("Callers"));
    ls_row_table_set_up(self->callees, state, &ls_callees_table, _("Callees"));
    ls_empty_state_set(ls_row_table_get_empty_state(self->callers), NULL, _("No callers"),
                       _("Stacks begin here."));
    ls_empty_state_set(ls_row_table_get_empty_state(self->callees), NULL, _("No callees"),
                       _("All of its cost is its own."));
}

LsRowTable *ls_function_list_get_table(LsFunctionList *self)
{
    return self->functions;
}

static void ls_function_list_class_init(LsFunctionListClass *class)
{
    LS_TEMPLATE(class, LsFunctionList, "pages/heap/function-list.ui", functions, callers, callees);
    LS_TEMPLATE_CALLBACKS(class, function_selected, follow_call);
}

static void ls_function_list_init(LsFunctionList *self)
{
    ls_template_init(self);
    ls_split(GTK_PANED(self), GTK_ORIENTATION_VERTICAL, 0.65);
}
