#include "pages/holders-pane.h"

#include "base/text-safe.h"
#include "pages/check-request.h"
#include "template.h"
#include "widgets/chain-view.h"
#include "widgets/empty-state.h"

#include <glib/gi18n.h>

struct _LsHoldersPane {
    GtkStack parent_instance;
    GtkWidget *known, *unknown, *footer, *again;
    LsEmptyState *empty;
    LsChainView *chain;
    GtkLabel *caption, *age;

    LsState *state;
    LsCheckRequest *request;
    GSimpleAction *ask;
    LsAnalysis *analysis;
    gboolean of_leak; /* the answer is from the last check, and is given unasked */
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
    ls_chain_view_show(self->chain, self->analysis, chain);
    gtk_label_set_text(self->age, age);
    gtk_stack_set_visible_child(GTK_STACK(self), self->known);
}

static gboolean show_block_chain(LsHoldersPane *self)
{
    if (!self->address || self->address != self->asked_address || !self->block_chain.steps ||
        !ls_analysis_knows_chain(self->analysis, &self->block_chain))
        return FALSE;
    g_autofree char *age =
        g_strdup_printf(_("The holders of the block at %#lx"), (unsigned long)self->asked_address);
    show_chain(self, &self->block_chain, age);
    return TRUE;
}

static gboolean show_site_chain(LsHoldersPane *self)
{
    const LsProcess *process = self->analysis->process;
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
    const LsCheck *last = ls_process_last_check(self->analysis->process);
    if (!self->analysis->snapshot->leak_check)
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
    gboolean busy = ls_check_request_is_busy(self->request);
    /* After its end, the session still has the pointers of a process's last check. */
    gboolean can_ask =
        self->analysis && self->analysis->snapshot->leak_check &&
        (ls_state_is_live(self->state) ||
         (self->address && ls_state_get_session(self->state) && self->analysis->process->checks->len));
    g_simple_action_set_enabled(self->ask, can_ask && !busy);
    gtk_widget_set_visible(self->again, ls_state_is_live(self->state));

    if (!self->analysis)
        explain(self, _("Nothing selected"), NULL, FALSE);
    else if (show_block_chain(self) || (!(self->address && can_ask) && show_site_chain(self)))
        return;
    else if (busy)
        explain(self, _("Following the pointers…"), NULL, TRUE);
    else
        explain_no_chain(self, can_ask);
}

static gboolean has_root(const LsChain *chain)
{
    return chain->steps->len > 0 && g_array_index(chain->steps, LsHolder, 0).kind != LS_HOLDER_BLOCK;
}

static void show_caption(LsHoldersPane *self, const char *text, const LsChain *chain)
{
    g_object_set(self->caption, "label", text, "visible", TRUE, NULL);
    gtk_widget_hide(self->footer);
    if (chain)
        ls_chain_view_show(self->chain, self->analysis, chain);
    else
        ls_chain_view_clear(self->chain);
    gtk_stack_set_visible_child(GTK_STACK(self), self->known);
}

static void show_leak_chain(LsHoldersPane *self, const LsChain *chain)
{
    if (chain->cycle)
        show_caption(self, _("These blocks point to each other in a ring:"), chain);
    else if (has_root(chain))
        show_caption(self, _("The shortest chain of pointers that leads to it:"), chain);
    else if (chain->steps->len > 1)
        show_caption(self, _("Only other lost blocks point to it:"), chain);
    else
        show_caption(
            self, _("Nothing points to it any more: the last pointer was overwritten, or went out of scope."),
            NULL);
}

static void answered(gpointer owner, const GError *error, const LsChain *chain)
{
    LsHoldersPane *self = owner;
    if (!self->of_leak) {
        if (chain)
            self->block_chain = (LsChain){chain->stack, chain->cycle, g_array_ref(chain->steps)};
        update(self);
    } else if (error) {
        g_autofree char *problem = ls_text_safe(error->message);
        show_caption(self, problem, NULL);
    } else if (chain && ls_analysis_knows_chain(self->analysis, chain)) {
        /* Otherwise a check has overtaken the snapshot, and the next snapshot asks again. */
        show_leak_chain(self, chain);
    }
}

void ls_holders_pane_show_leak(LsHoldersPane *self, LsAnalysis *analysis, const LsLeak *leak, guint64 address)
{
    const LsChain *chain = ls_check_find_chain(ls_process_last_check(analysis->process), leak->stack);
    ls_analysis_keep(&self->analysis, analysis);
    self->of_leak = TRUE;
    ls_check_request_cancel(self->request);
    /* A stack's chain is that of most of its blocks, which need not be the lost ones. */
    if (!address && leak->cycle && leak->cycle->len) {
        show_leak_chain(self, &(LsChain){leak->stack, TRUE, leak->cycle});
    } else if (!address && chain && leak->verdict == LS_VERDICT_LOST && !has_root(chain)) {
        show_leak_chain(self, chain);
    } else if (ls_state_get_session(self->state) && leak->blocks->len > 0) {
        show_caption(self, _("Looking for pointers…"), NULL);
        address = address ? address : g_array_index(leak->blocks, LsListedBlock, 0).address;
        ls_check_request_ask(self->request, LS_ASK_LAST_CHECK, address);
    } else if (chain && leak->verdict != LS_VERDICT_LOST) {
        show_leak_chain(self, chain);
    } else {
        show_caption(self, _("This capture does not say what pointed to these blocks."), NULL);
    }
}

static void ask(LsHoldersPane *self)
{
    g_clear_pointer(&self->block_chain.steps, g_array_unref);
    self->asked_address = self->address;
    ls_check_request_ask(self->request, LS_ASK_CHECK, self->address);
    update(self);
}

void ls_holders_pane_show(LsHoldersPane *self, LsAnalysis *analysis, LsStackId stack, guint64 address)
{
    ls_analysis_keep(&self->analysis, analysis);
    if (stack != self->stack)
        self->asked_address = 0;
    self->stack = stack;
    self->address = address;
    update(self);
}

void ls_holders_pane_clear(LsHoldersPane *self)
{
    if (self->of_leak)
        ls_check_request_cancel(self->request);
    ls_holders_pane_show(self, NULL, LS_STACK_ROOT, 0);
}

void ls_holders_pane_set_up(LsHoldersPane *self, LsState *state)
{
    self->state = state;
    self->request = ls_check_request_new(state, answered, self);
    update(self);
}

static void pass_on_stack(LsHoldersPane *self, guint stack)
{
    g_signal_emit(self, stack_activated, 0, stack);
}

static void dispose(GObject *object)
{
    LsHoldersPane *self = LS_HOLDERS_PANE(object);
    g_clear_pointer(&self->request, ls_check_request_free);
    g_clear_pointer(&self->analysis, ls_analysis_unref);
    g_clear_pointer(&self->block_chain.steps, g_array_unref);
    g_clear_object(&self->ask);
    G_OBJECT_CLASS(ls_holders_pane_parent_class)->dispose(object);
}

static void ls_holders_pane_class_init(LsHoldersPaneClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    stack_activated = g_signal_new("stack-activated", LS_TYPE_HOLDERS_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
    LS_TEMPLATE(class, LsHoldersPane, "pages/holders-pane.ui", known, unknown, footer, again, caption, empty,
                chain, age);
}

static void ls_holders_pane_init(LsHoldersPane *self)
{
    ls_template_init(self);
    g_signal_connect_swapped(self->chain, "stack-activated", G_CALLBACK(pass_on_stack), self);

    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
    self->ask = g_simple_action_new("ask", NULL);
    g_signal_connect_swapped(self->ask, "activate", G_CALLBACK(ask), self);
    g_action_map_add_action(G_ACTION_MAP(actions), G_ACTION(self->ask));
    gtk_widget_insert_action_group(GTK_WIDGET(self), "holders", G_ACTION_GROUP(actions));
}
