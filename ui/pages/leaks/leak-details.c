#include "pages/leaks/leak-details.h"

#include "actions.h"
#include "base/text-safe.h"
#include "dialogs/suppress-dialog.h"
#include "pages/explanation-pane.h"
#include "pages/holders-pane.h"
#include "pages/leaks/block-list.h"
#include "pages/leaks/check-words.h"
#include "report/report.h"
#include "template.h"
#include "widgets/split.h"
#include "widgets/stack-pane.h"

#include <glib/gi18n.h>

/* Of a row's stacks, the largest go into its copied text and its rules. */
enum { MOST_STACKS = 50 };

struct _LsLeakDetails {
    GtkBox parent_instance;
    GtkPaned *divider;
    LsSourcePane *source;
    GtkLabel *description;
    GtkWidget *stepper;
    GtkLabel *position;
    GtkStack *tabs;
    LsStackPane *stack;
    LsBlockList *blocks;
    LsHoldersPane *holders;
    LsExplanationPane *explanation;
    GtkWidget *explain_button;
    GMenuModel *menu;

    LsState *state;
    GSimpleActionGroup *actions;
    const LsLeakItem *item;
    guint index; /* into the item's leaks */
    LsStackId shown_stack;
    guint shown_depth;
};

G_DEFINE_FINAL_TYPE(LsLeakDetails, ls_leak_details, GTK_TYPE_BOX)

static void update_actions(LsLeakDetails *self)
{
    const LsLeakItem *item = self->item;
    GActionMap *actions = G_ACTION_MAP(self->actions);
    ls_action_enable(actions, "previous", item && self->index > 0);
    ls_action_enable(actions, "next", item && self->index + 1 < item->leaks->len);
    ls_action_enable(actions, "edit", item && item->row->frame->file);
    ls_action_enable(actions, "copy", item != NULL);
    ls_action_enable(actions, "holders", item != NULL);
    ls_action_enable(actions, "suppress",
                     item && item->verdict != LS_VERDICT_SUPPRESSED &&
                         !ls_frame_unrecorded_size(item->analysis->snapshot->symbols, item->row->frame));
}

static void select_frame_of_row(LsLeakDetails *self, const LsLeak *leak)
{
    const LsAnalysis *analysis = self->item->analysis;
    g_autoptr(GPtrArray) frames = ls_analysis_frames(analysis, leak->stack);
    guint index = ls_blame_find_site(analysis->blame, frames) + self->item->depth;
    while (index < frames->len &&
           ls_functions_of(analysis->functions, frames->pdata[index]) != self->item->row->function)
        index++;
    ls_stack_pane_select(self->stack, index);
}

static void divide(LsLeakDetails *self)
{
    if (ls_source_pane_needs_room(self->source))
        ls_split(self->divider, GTK_ORIENTATION_VERTICAL, 0.56);
    else
        ls_split_to_fit(self->divider);
}

static void show_leak(LsLeakDetails *self, guint index)
{
    const LsLeakItem *item = self->item;
    const LsLeak *leak = g_ptr_array_index(item->leaks, index);
    g_autofree char *description = ls_describe_leak(leak);
    g_autofree char *count = ls_format_count(item->leaks->len);
    g_autofree char *position = g_strdup_printf(_("%u of %s"), index + 1, count);
    g_object_set(self->description, "label", description, "tooltip-text", description, NULL);
    gtk_label_set_text(self->position, position);
    gtk_widget_set_visible(self->stepper, item->leaks->len > 1);

    if (leak->stack != self->shown_stack)
        ls_source_pane_begin_stack(self->source);
    ls_stack_pane_show(self->stack, item->analysis, leak->stack);
    if (leak->stack != self->shown_stack || item->depth != self->shown_depth)
        select_frame_of_row(self, leak);
    ls_block_list_show(self->blocks, leak);
    ls_holders_pane_show_leak(self->holders, item->analysis, leak, 0);
    ls_explanation_pane_set_subject(self->explanation,
                                    leak->verdict == LS_VERDICT_LOST ? leak->stack : LS_STACK_ROOT);
    self->index = index;
    self->shown_stack = leak->stack;
    self->shown_depth = item->depth;
    update_actions(self);
}

static gboolean has_stack(gconstpointer leak, gconstpointer stack)
{
    return ((const LsLeak *)leak)->stack == *(const LsStackId *)stack;
}

void ls_leak_details_show(LsLeakDetails *self, const LsLeakItem *item)
{
    if (item == self->item)
        return;
    self->item = item;
    if (item) {
        guint index = 0;
        /* After a new check, stay on a stack that the user stepped to; else show the largest. */
        if (self->index > 0 && item->depth == self->shown_depth)
            g_ptr_array_find_with_equal_func(item->leaks, &self->shown_stack, has_stack, &index);
        show_leak(self, index);
        return;
    }
    self->index = 0;
    self->shown_stack = LS_STACK_ROOT;
    ls_stack_pane_clear(self->stack);
    ls_block_list_clear(self->blocks);
    ls_holders_pane_clear(self->holders);
    ls_explanation_pane_set_subject(self->explanation, LS_STACK_ROOT);
    update_actions(self);
}

void ls_leak_details_open_editor(LsLeakDetails *self)
{
    ls_source_pane_open_editor(self->source);
}

static void previous(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    show_leak(self, LS_LEAK_DETAILS(self)->index - 1);
}

static void next(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    show_leak(self, LS_LEAK_DETAILS(self)->index + 1);
}

static void edit(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    ls_leak_details_open_editor(self);
}

static void show_block_holders(LsLeakDetails *self, guint64 address)
{
    ls_holders_pane_show_leak(self->holders, self->item->analysis, self->item->leaks->pdata[self->index],
                              address);
    gtk_stack_set_visible_child(self->tabs, GTK_WIDGET(self->holders));
}

static void show_holders(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    show_block_holders(self, 0);
}

static void show_holder_source(LsLeakDetails *self, guint stack)
{
    LsAnalysis *analysis = self->item->analysis;
    ls_source_pane_show(self->source, analysis, ls_analysis_site(analysis, stack), _("allocated here"));
}

static void append_left_out(GString *text, const LsLeakItem *item)
{
    if (item->leaks->len <= MOST_STACKS)
        return;
    guint count = item->leaks->len - MOST_STACKS;
    g_string_append(text, "# ");
    g_string_append_printf(
        text, ngettext("%u smaller stack is left out.", "%u smaller stacks are left out.", count), count);
    g_string_append_c(text, '\n');
}

static void copy(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    const LsLeakItem *item = LS_LEAK_DETAILS(self)->item;
    /* The item's own analysis may be older than the explanations. */
    const LsAnalysis *latest = ls_state_get_analysis(LS_LEAK_DETAILS(self)->state);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(item->leaks->len, MOST_STACKS); i++) {
        g_autofree char *one = ls_report_leak_text(latest->snapshot, latest->process, item->leaks->pdata[i]);
        g_string_append_printf(text, i > 0 ? "\n%s" : "%s", one);
    }
    append_left_out(text, item);
    gtk_clipboard_set_text(gtk_widget_get_clipboard(self, GDK_SELECTION_CLIPBOARD), text->str, -1);
}

static void suppress(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    const LsLeakItem *item = LS_LEAK_DETAILS(self)->item;
    g_autoptr(GString) rules = g_string_new(NULL);
    for (guint i = 0; i < MIN(item->leaks->len, MOST_STACKS); i++) {
        const LsLeak *leak = g_ptr_array_index(item->leaks, i);
        g_autoptr(GPtrArray) frames = ls_analysis_frames(item->analysis, leak->stack);
        g_autofree char *rule = ls_suppression_write(item->analysis->snapshot->symbols, item->analysis->blame,
                                                     frames, leak->call);
        if (!strstr(rules->str, rule))
            g_string_append(rules, rule);
    }
    append_left_out(rules, item);
    ls_suppress_dialog_show(GTK_WINDOW(gtk_widget_get_toplevel(self)), LS_LEAK_DETAILS(self)->state,
                            rules->str);
}

void ls_leak_details_set_state(LsLeakDetails *self, LsState *state)
{
    self->state = state;
    ls_block_list_set_state(self->blocks, state);
    ls_holders_pane_set_up(self->holders, state);
    ls_explanation_pane_set_up(self->explanation, state, self->source, self->explain_button);
}

GMenuModel *ls_leak_details_get_menu(LsLeakDetails *self)
{
    return self->menu;
}

GActionGroup *ls_leak_details_get_actions(LsLeakDetails *self)
{
    return G_ACTION_GROUP(self->actions);
}

static void finalize(GObject *object)
{
    g_object_unref(LS_LEAK_DETAILS(object)->actions);
    G_OBJECT_CLASS(ls_leak_details_parent_class)->finalize(object);
}

static void ls_leak_details_class_init(LsLeakDetailsClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    LS_TEMPLATE(class, LsLeakDetails, "pages/leaks/leak-details.ui", divider, source, description, stepper,
                position, tabs, stack, blocks, holders, explanation, explain_button, menu);
    LS_TEMPLATE_CALLBACKS(class, divide, show_block_holders, show_holder_source);
}

static void ls_leak_details_init(LsLeakDetails *self)
{
    static const GActionEntry entries[] = {
        {"previous", previous},    {"next", next},         {"edit", edit}, {"copy", copy},
        {"holders", show_holders}, {"suppress", suppress},
    };
    ls_template_init(self);
    ls_stack_pane_link(self->stack, self->source);
    divide(self);
    self->actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(self->actions), entries, G_N_ELEMENTS(entries), self);
    update_actions(self);
}
