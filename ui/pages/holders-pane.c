#include "pages/holders-pane.h"

#include "base/text-safe.h"
#include "config.h"
#include "pages/inquiry.h"
#include "widgets/chain-view.h"
#include "widgets/empty-state.h"

#include <glib/gi18n.h>

struct _LsHoldersPane {
    GtkStack parent_instance;
    GtkWidget *known, *unknown, *again;
    LsEmptyState *empty;
    LsChainView *chain;
    GtkLabel *age;

    LsState *state;
    LsInquiry *inquiry;
    GSimpleAction *ask;
    LsSubject *subject;
    LsStackId stack;
    guint64 address;
    guint64 asked_address;
    LsChain block_chain; /* to the block at `asked_address`, once it has steps */
};

G_DEFINE_FINAL_TYPE(LsHoldersPane, ls_holders_pane, GTK_TYPE_STACK)

static guint stack_activated;

static void explain(LsHoldersPane *self, const char *title, const char *description, gboolean offer)
{
    ls_empty_state_set(self->empty, NULL, title, description);
    ls_empty_state_set_action(self->empty, _("Find the Holders"), offer ? "holders.ask" : NULL);
    gtk_stack_set_visible_child(GTK_STACK(self), self->unknown);
}

static void show_chain(LsHoldersPane *self, const LsChain *chain, const char *age)
{
    ls_chain_view_show(self->chain, self->subject, chain);
    gtk_label_set_text(self->age, age);
    gtk_stack_set_visible_child(GTK_STACK(self), self->known);
}

static gboolean show_block_chain(LsHoldersPane *self)
{
    if (!self->address || self->address != self->asked_address || !self->block_chain.steps ||
        !ls_subject_knows_chain(self->subject, &self->block_chain))
        return FALSE;
    g_autofree char *age =
        g_strdup_printf(_("The holders of the block at %#lx"), (unsigned long)self->asked_address);
    show_chain(self, &self->block_chain, age);
    return TRUE;
}

static gboolean show_site_chain(LsHoldersPane *self)
{
    const LsProcess *process = self->subject->process;
    for (guint i = process->checks->len; i-- > 0;) {
        const LsCheck *check = process->checks->pdata[i];
        const LsChain *chain = ls_check_find_chain(check, self->stack);
        if (chain) {
            g_autofree char *time = ls_format_duration(check->time);
            g_autofree char *age = g_strdup_printf(_("How most of these blocks were held at %s"), time);
            show_chain(self, chain, age);
            return TRUE;
        }
    }
    for (guint i = 0; i < process->growth->len; i++) {
        const LsGrowth *growth = &g_array_index(process->growth, LsGrowth, i);
        if (growth->stack == self->stack && growth->held_by->len) {
            show_chain(self, &(LsChain){.stack = self->stack, .steps = growth->held_by},
                       _("How these blocks were held while they grew"));
            return TRUE;
        }
    }
    return FALSE;
}

static void explain_no_chain(LsHoldersPane *self, gboolean can_ask)
{
    const LsCheck *last = ls_process_last_check(self->subject->process);
    if (!self->subject->snapshot->leak_check)
        explain(self, _("Holders are not known"), _("Run the program with leak checks to find them."), FALSE);
    else if (!(self->address && can_ask) && last && last->chains->len)
        explain(self, _("The last check has no chain for this stack"),
                _("It had no live blocks then, or was among the smallest."), can_ask);
    else if (can_ask)
        explain(self, _("Not looked for yet"), _("A check follows the pointers that lead here."), TRUE);
    else
        explain(self, _("Holders are not known"), _("Run the program again, and ask while it runs."), FALSE);
}

static void update(LsHoldersPane *self)
{
    gboolean busy = ls_inquiry_is_busy(self->inquiry);
    /* After its end, the session still has the pointers of a process's last check. */
    gboolean can_ask =
        self->subject && self->subject->snapshot->leak_check &&
        (ls_state_is_live(self->state) ||
         (self->address && ls_state_get_session(self->state) && self->subject->process->checks->len));
    g_simple_action_set_enabled(self->ask, can_ask && !busy);
    gtk_widget_set_visible(self->again, ls_state_is_live(self->state));

    if (!self->subject)
        explain(self, _("Nothing selected"), NULL, FALSE);
    else if (show_block_chain(self) || (!(self->address && can_ask) && show_site_chain(self)))
        return;
    else if (busy)
        explain(self, _("Following the pointers…"), NULL, TRUE);
    else
        explain_no_chain(self, can_ask);
}

static void answered(gpointer owner, gboolean succeeded, const LsChain *chain)
{
    LsHoldersPane *self = owner;
    if (chain) {
        self->block_chain = *chain;
        g_array_ref(chain->steps);
    }
    update(self);
}

static void ask(LsHoldersPane *self)
{
    g_clear_pointer(&self->block_chain.steps, g_array_unref);
    self->asked_address = self->address;
    if (self->address)
        ls_inquiry_find_block(self->inquiry, self->address);
    else
        ls_inquiry_find_holders(self->inquiry);
    update(self);
}

void ls_holders_pane_show(LsHoldersPane *self, LsSubject *subject, LsStackId stack, guint64 address)
{
    ls_subject_keep(&self->subject, subject);
    if (stack != self->stack)
        self->asked_address = 0;
    self->stack = stack;
    self->address = address;
    update(self);
}

void ls_holders_pane_clear(LsHoldersPane *self)
{
    ls_holders_pane_show(self, NULL, LS_STACK_ROOT, 0);
}

void ls_holders_pane_set_up(LsHoldersPane *self, LsState *state)
{
    self->state = state;
    self->inquiry = ls_inquiry_new(state, answered, self);
    update(self);
}

static void pass_on_stack(LsHoldersPane *self, guint stack)
{
    g_signal_emit(self, stack_activated, 0, stack);
}

static void dispose(GObject *object)
{
    LsHoldersPane *self = LS_HOLDERS_PANE(object);
    g_clear_pointer(&self->inquiry, ls_inquiry_free);
    g_clear_pointer(&self->subject, ls_subject_unref);
    g_clear_pointer(&self->block_chain.steps, g_array_unref);
    g_clear_object(&self->ask);
    G_OBJECT_CLASS(ls_holders_pane_parent_class)->dispose(object);
}

static void ls_holders_pane_class_init(LsHoldersPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    stack_activated = g_signal_new("stack-activated", LS_TYPE_HOLDERS_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
    g_type_ensure(LS_TYPE_CHAIN_VIEW);
    g_type_ensure(LS_TYPE_EMPTY_STATE);
    gtk_widget_class_set_template_from_resource(widget_class, LS_RESOURCES "/pages/holders-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, LsHoldersPane, known);
    gtk_widget_class_bind_template_child(widget_class, LsHoldersPane, unknown);
    gtk_widget_class_bind_template_child(widget_class, LsHoldersPane, again);
    gtk_widget_class_bind_template_child(widget_class, LsHoldersPane, empty);
    gtk_widget_class_bind_template_child(widget_class, LsHoldersPane, chain);
    gtk_widget_class_bind_template_child(widget_class, LsHoldersPane, age);
}

static void ls_holders_pane_init(LsHoldersPane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    g_signal_connect_swapped(self->chain, "stack-activated", G_CALLBACK(pass_on_stack), self);

    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
    self->ask = g_simple_action_new("ask", NULL);
    g_signal_connect_swapped(self->ask, "activate", G_CALLBACK(ask), self);
    g_action_map_add_action(G_ACTION_MAP(actions), G_ACTION(self->ask));
    gtk_widget_insert_action_group(GTK_WIDGET(self), "holders", G_ACTION_GROUP(actions));
}
