#include "explainer.h"

#include "background.h"
#include "explain/inquiry.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { POLL_MILLISECONDS = 200 };

/* Counted, since a call in the background may outlast the owner. */
struct LsExplainer {
    LsState *state;
    void (*changed)(gpointer owner); /* NULL once the owner has gone */
    gpointer owner;
    char *site;
    LsInquiry *inquiry;
    LsInquiryState progress;
    GCancellable *cancellable;
    LsSession *session; /* that is being watched; NULL once it has ended */
    GError *error;
    guint timer;

    LsApplication *application; /* the rest is for further runs */
    LsLaunch *launch;
    LsTerminalPane *terminal;
    guint n_runs;
};

LsExplainer *ls_explainer_new(LsState *state, LsStackId stack, void (*changed)(gpointer owner),
                              gpointer owner)
{
    LsAnalysis *analysis = ls_state_get_analysis(state);
    LsExplainer *self = g_rc_box_new(LsExplainer);
    *self = (LsExplainer){
        state,
        changed,
        owner,
        .site = ls_format_frame(analysis->snapshot->symbols, ls_analysis_site(analysis, stack)),
        .inquiry = ls_inquiry_new(analysis->snapshot),
        .cancellable = g_cancellable_new(),
    };
    ls_inquiry_ask(self->inquiry, analysis->process->status.id, stack);
    return self;
}

static void clear(gpointer data)
{
    LsExplainer *self = data;
    g_free(self->site);
    ls_inquiry_unref(self->inquiry);
    g_object_unref(self->cancellable);
    g_clear_error(&self->error);
    g_clear_pointer(&self->launch, ls_launch_unref);
}

void ls_explainer_free(LsExplainer *self)
{
    self->changed = NULL;
    g_clear_handle_id(&self->timer, g_source_remove);
    ls_explainer_cancel(self);
    g_rc_box_release_full(self, clear);
}

static gboolean poll_progress(gpointer data)
{
    LsExplainer *self = data;
    LsInquiryState progress = ls_inquiry_get_state(self->inquiry);
    if (progress == self->progress)
        return G_SOURCE_CONTINUE;
    self->progress = progress;
    /* The program may go on for long after the answer is in. */
    if (progress == LS_INQUIRY_SETTLED && self->n_runs)
        ls_state_add_inquiry(self->state, self->inquiry);
    self->changed(self->owner);
    return G_SOURCE_CONTINUE;
}

/* Takes `session`. The explainer lives until end_watch(). */
static void begin_watch(LsExplainer *self, LsSession *session)
{
    self->session = session;
    self->progress = LS_INQUIRY_WAITING;
    self->timer = g_timeout_add(POLL_MILLISECONDS, poll_progress, g_rc_box_acquire(self));
}

static void tell_owner(LsExplainer *self)
{
    if (self->error)
        ls_state_fail(self->state, _("Could not find where it was lost"), self->error);
    self->changed(self->owner);
}

/* `next` is called if the owner is still there. */
static void end_watch(LsExplainer *self, void (*next)(LsExplainer *self))
{
    g_clear_handle_id(&self->timer, g_source_remove);
    /* The last reference frees every table of the run. */
    ls_in_background(g_object_unref, NULL, g_steal_pointer(&self->session));
    if (self->changed) {
        next(self);
        tell_owner(self);
    }
    g_rc_box_release_full(self, clear);
}

static void explain_in_session(gpointer data)
{
    LsExplainer *self = data;
    ls_session_explain(self->session, self->inquiry, self->cancellable, NULL, NULL, &self->error);
}

static void refresh_state(LsExplainer *self)
{
    ls_state_refresh(self->state);
}

static void on_explained(gpointer self)
{
    end_watch(self, refresh_state);
}

void ls_explainer_wait(LsExplainer *self)
{
    begin_watch(self, g_object_ref(ls_state_get_session(self->state)));
    ls_in_background(explain_in_session, on_explained, self);
    tell_owner(self);
}

static void run_if_needed(LsExplainer *self);

static void on_run_finished(LsExplainer *self)
{
    g_signal_handlers_disconnect_by_data(self->session, self);
    ls_inquiry_end_run(self->inquiry);
    end_watch(self, run_if_needed);
}

static gboolean start_run(LsExplainer *self)
{
    g_autoptr(LsTerminal) terminal = ls_terminal_open(self->terminal, &self->error);
    LsSession *session = terminal ? ls_application_start(self->application, self->launch, self->inquiry,
                                                         terminal->slave_fd, &self->error)
                                  : NULL;
    if (!session)
        return FALSE;
    self->n_runs++;
    ls_terminal_pane_attach(self->terminal, g_steal_pointer(&terminal));
    g_signal_connect_swapped(session, "finished", G_CALLBACK(on_run_finished), self);
    begin_watch(self, session);
    return TRUE;
}

static void run_if_needed(LsExplainer *self)
{
    if (!g_cancellable_is_cancelled(self->cancellable) && ls_inquiry_needs_run(self->inquiry) &&
        start_run(self))
        return;
    if (self->n_runs || !self->error)
        ls_state_add_inquiry(self->state, self->inquiry);
}

void ls_explainer_rerun(LsExplainer *self, LsApplication *application, LsLaunch *launch,
                        LsTerminalPane *terminal)
{
    self->application = application;
    self->launch = ls_launch_ref(launch);
    self->terminal = terminal;
    run_if_needed(self);
    tell_owner(self);
}

void ls_explainer_cancel(LsExplainer *self)
{
    if (self->session && self->n_runs && !g_cancellable_is_cancelled(self->cancellable))
        ls_stop_in_background(g_object_ref(self->session));
    g_cancellable_cancel(self->cancellable);
}

char *ls_explainer_describe(const LsExplainer *self)
{
    if (!self->session)
        return NULL;
    if (g_cancellable_is_cancelled(self->cancellable))
        return g_strdup(_("Stopping…"));
    if (self->progress == LS_INQUIRY_SETTLED && self->n_runs)
        return g_strdup(_("The search has ended. The program that was started for it is still running."));
    g_autofree char *step =
        self->progress == LS_INQUIRY_WAITING
            ? g_strdup_printf(_("Waiting for the leak in %s to happen again. Repeat what caused it."),
                              self->site)
            : g_strdup_printf(_("Following a block from %s. Go on with what caused the leak."), self->site);
    return self->n_runs ? g_strdup_printf(_("Run %u of the program. %s"), self->n_runs + 1, step)
                        : g_steal_pointer(&step);
}

gboolean ls_explainer_is_busy(const LsExplainer *self)
{
    return self->session != NULL;
}

gboolean ls_explainer_has_rerun(const LsExplainer *self)
{
    return self->n_runs > 0;
}
