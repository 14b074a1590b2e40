#include "state.h"

#include "background.h"
#include "explain/inquiry.h"
#include "snapshot/explained.h"

enum {
    SHORTEST_PAUSE_MS = 1000,
    /* A snapshot holds up the recording, so at most a tenth of the time goes to taking them. */
    PAUSE_PER_SNAPSHOT_TIME = 9,
};

typedef struct {
    LsState *state;
    LsSession *session; /* to ask, if there is no snapshot */
    LsSnapshot *snapshot;
    char **skip;
    GPtrArray *inquiries;
    LsRenamer *renamer;
    guint32 process_id;
    gint64 started_us;
    LsAnalysis *analysis;
} Load;

struct _LsState {
    GObject parent_instance;

    LsSession *session;
    LsSnapshot *capture;
    LsAnalysis *analysis;
    guint32 chosen_id; /* 0 until the user chooses */
    char **skip;
    char *search;
    GPtrArray *inquiries;   /* LsInquiry; replaced and not changed, since other threads read it */
    LsRenamer *renamer;     /* or NULL */
    gboolean has_new_names; /* which the analysis lacks */

    Load *loading; /* the only load whose result counts */
    gboolean load_again;
    gint64 last_took_ms;
    guint timer;
};

G_DEFINE_FINAL_TYPE(LsState, ls_state, G_TYPE_OBJECT)

enum { RESET, CHANGED, SEARCH_CHANGED, FAILED, N_SIGNALS };
static guint signals[N_SIGNALS];

static GPtrArray *new_inquiries(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ls_inquiry_unref);
}

LsSnapshot *ls_add_answers(LsSnapshot *snapshot, const GPtrArray *inquiries)
{
    for (guint i = 0; i < inquiries->len; i++) {
        g_autoptr(LsSnapshot) before = snapshot;
        snapshot = ls_inquiry_answer(inquiries->pdata[i], before);
    }
    return snapshot;
}

static void load_analysis(gpointer data)
{
    Load *load = data;
    if (!load->snapshot)
        load->snapshot = ls_session_snapshot(load->session);
    load->snapshot = ls_snapshot_rename(ls_add_answers(load->snapshot, load->inquiries), load->renamer);
    g_autoptr(LsSnapshot) shown = ls_snapshot_with_skip(load->snapshot, (const char *const *)load->skip);
    load->analysis = ls_analysis_new(shown, load->process_id);
}

static gboolean on_timeout(gpointer data)
{
    LsState *self = data;
    self->timer = 0;
    ls_state_refresh(self);
    return G_SOURCE_REMOVE;
}

static void publish(LsState *self, LsAnalysis *analysis, gint64 took_ms)
{
    self->loading = NULL;

    /* One slow snapshot does not count: it may just have loaded a new library's symbols. */
    gint64 pause_ms = MAX(SHORTEST_PAUSE_MS, MIN(took_ms, self->last_took_ms) * PAUSE_PER_SNAPSHOT_TIME);
    self->last_took_ms = took_ms;
    if (self->load_again)
        ls_state_refresh(self);
    else if (self->session && !analysis->snapshot->finished)
        self->timer = g_timeout_add(pause_ms, on_timeout, self);

    gboolean other = self->analysis && self->analysis->process->status.id != analysis->process->status.id;
    ls_analysis_keep(&self->analysis, analysis);
    if (other || self->has_new_names)
        g_signal_emit(self, signals[RESET], 0);
    self->has_new_names = FALSE;
    g_signal_emit(self, signals[CHANGED], 0);
}

static void on_loaded(gpointer data)
{
    Load *load = data;
    if (load == load->state->loading)
        publish(load->state, load->analysis, (g_get_monotonic_time() - load->started_us) / 1000);
    g_object_unref(load->state);
    g_clear_object(&load->session);
    ls_snapshot_unref(load->snapshot);
    ls_analysis_unref(load->analysis);
    g_strfreev(load->skip);
    g_ptr_array_unref(load->inquiries);
    g_clear_pointer(&load->renamer, ls_renamer_unref);
    g_free(load);
}

/* Replaces any load that is under way. Without `snapshot`, it takes a new one. */
static void start_load(LsState *self, LsSnapshot *snapshot)
{
    Load *load = g_new0(Load, 1);
    load->state = g_object_ref(self);
    load->session = snapshot ? NULL : g_object_ref(self->session);
    load->snapshot = snapshot ? ls_snapshot_ref(snapshot) : NULL;
    load->skip = g_strdupv(self->skip);
    load->inquiries = ls_state_ref_inquiries(self);
    load->renamer = ls_state_ref_renamer(self);
    load->process_id = self->chosen_id;
    load->started_us = g_get_monotonic_time();

    g_clear_handle_id(&self->timer, g_source_remove);
    self->loading = load;
    ls_in_background(load_analysis, on_loaded, load);
}

void ls_state_refresh(LsState *self)
{
    self->load_again = self->loading != NULL;
    if (!self->loading && (self->session || self->capture))
        start_load(self, self->capture);
}

static void forget(LsState *self)
{
    if (self->session)
        g_signal_handlers_disconnect_by_func(self->session, ls_state_refresh, self);
    g_clear_object(&self->session);
    g_clear_pointer(&self->capture, ls_snapshot_unref);
    g_clear_pointer(&self->analysis, ls_analysis_unref);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_ptr_array_unref(self->inquiries);
    self->inquiries = new_inquiries();
    self->loading = NULL;
    self->chosen_id = 0;
    self->last_took_ms = 0;
}

void ls_state_clear(LsState *self)
{
    forget(self);
    g_signal_emit(self, signals[RESET], 0);
}

void ls_state_show_session(LsState *self, LsSession *session)
{
    forget(self);
    self->session = g_object_ref(session);
    g_signal_connect_swapped(session, "checked", G_CALLBACK(ls_state_refresh), self);
    g_signal_connect_swapped(session, "program-ended", G_CALLBACK(ls_state_refresh), self);
    g_signal_connect_swapped(session, "finished", G_CALLBACK(ls_state_refresh), self);
    g_signal_emit(self, signals[RESET], 0);
    ls_state_refresh(self);
}

void ls_state_show_capture(LsState *self, LsSnapshot *snapshot)
{
    forget(self);
    self->capture = ls_snapshot_ref(snapshot);
    g_signal_emit(self, signals[RESET], 0);
    ls_state_refresh(self);
}

void ls_state_choose_process(LsState *self, guint32 process_id)
{
    self->chosen_id = process_id;
    if (!self->analysis || !ls_snapshot_find_process(self->analysis->snapshot, process_id)) {
        ls_state_refresh(self);
        return;
    }
    /* The current snapshot is used at once. A newer one that was loading is requested again. */
    self->load_again |= self->loading != NULL;
    start_load(self, self->analysis->snapshot);
}

void ls_state_set_skip(LsState *self, const char *const *skip)
{
    g_strfreev(self->skip);
    self->skip = g_strdupv((char **)skip);
    ls_state_refresh(self);
}

void ls_state_name_again(LsState *self)
{
    g_clear_pointer(&self->renamer, ls_renamer_unref);
    self->renamer = ls_renamer_new(NULL);
    self->has_new_names = TRUE;
    start_load(self, self->capture);
}

LsRenamer *ls_state_ref_renamer(LsState *self)
{
    return self->renamer ? ls_renamer_ref(self->renamer) : NULL;
}

void ls_state_add_inquiry(LsState *self, LsInquiry *inquiry)
{
    g_autoptr(GPtrArray) before = self->inquiries;
    self->inquiries = new_inquiries();
    for (guint i = 0; i < before->len; i++) {
        if (before->pdata[i] != inquiry)
            g_ptr_array_add(self->inquiries, ls_inquiry_ref(before->pdata[i]));
    }
    g_ptr_array_add(self->inquiries, ls_inquiry_ref(inquiry));
    ls_state_refresh(self);
}

GPtrArray *ls_state_ref_inquiries(LsState *self)
{
    return g_ptr_array_ref(self->inquiries);
}

GArray *ls_state_get_statuses(LsState *self)
{
    if (self->session)
        return ls_session_get_statuses(self->session);
    GArray *statuses = g_array_new(FALSE, FALSE, sizeof(LsProcessStatus));
    for (guint i = 0; self->capture && i < self->capture->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(self->capture->processes, i);
        g_array_append_val(statuses, process->status);
    }
    return statuses;
}

char **ls_state_get_command(LsState *self, guint32 process_id)
{
    return self->session ? ls_session_get_command(self->session, process_id)
                         : g_strdupv(ls_snapshot_find_process(self->capture, process_id)->command);
}

LsAnalysis *ls_state_get_analysis(LsState *self)
{
    return self->analysis;
}

LsSession *ls_state_get_session(LsState *self)
{
    return self->session;
}

gboolean ls_state_is_live(LsState *self)
{
    return self->session && self->analysis && self->analysis->process->status.state == LS_PROCESS_RUNNING;
}

const char *ls_state_get_search(LsState *self)
{
    return self->search;
}

void ls_state_set_search(LsState *self, const char *text)
{
    if (g_str_equal(self->search, text))
        return;
    g_free(self->search);
    self->search = g_strdup(text);
    g_signal_emit(self, signals[SEARCH_CHANGED], 0);
}

void ls_state_fail(LsState *self, const char *title, const GError *error)
{
    g_signal_emit(self, signals[FAILED], 0, title, error->message);
}

typedef struct {
    LsState *state;
    GtkWidget *page;
    void (*refresh)(gpointer page);
    gboolean behind;
} Watch;

static void catch_up(Watch *watch)
{
    if (watch->behind && watch->state->analysis && gtk_widget_get_mapped(watch->page)) {
        watch->behind = FALSE;
        watch->refresh(watch->page);
    }
}

static void fall_behind(Watch *watch)
{
    watch->behind = TRUE;
    catch_up(watch);
}

static void end_watch(Watch *watch)
{
    g_signal_handlers_disconnect_by_data(watch->state, watch);
    g_signal_handlers_disconnect_by_data(watch->page, watch);
    g_object_unref(watch->state);
    g_free(watch);
}

void ls_state_watch(LsState *self, GtkWidget *page, void (*refresh)(gpointer page))
{
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){g_object_ref(self), page, refresh, TRUE};
    g_signal_connect_swapped(self, "changed", G_CALLBACK(fall_behind), watch);
    g_signal_connect_swapped(self, "search-changed", G_CALLBACK(fall_behind), watch);
    g_signal_connect_swapped(page, "map", G_CALLBACK(catch_up), watch);
    g_signal_connect_swapped(page, "destroy", G_CALLBACK(end_watch), watch);
}

static void ls_state_dispose(GObject *object)
{
    forget(LS_STATE(object));
    G_OBJECT_CLASS(ls_state_parent_class)->dispose(object);
}

static void ls_state_finalize(GObject *object)
{
    LsState *self = LS_STATE(object);
    g_strfreev(self->skip);
    g_free(self->search);
    g_ptr_array_unref(self->inquiries);
    g_clear_pointer(&self->renamer, ls_renamer_unref);
    G_OBJECT_CLASS(ls_state_parent_class)->finalize(object);
}

static guint add_signal(const char *name, guint n_strings)
{
    return g_signal_new(name, LS_TYPE_STATE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, n_strings,
                        G_TYPE_STRING, G_TYPE_STRING);
}

static void ls_state_class_init(LsStateClass *class)
{
    G_OBJECT_CLASS(class)->dispose = ls_state_dispose;
    G_OBJECT_CLASS(class)->finalize = ls_state_finalize;
    signals[RESET] = add_signal("reset", 0);
    signals[CHANGED] = add_signal("changed", 0);
    signals[SEARCH_CHANGED] = add_signal("search-changed", 0);
    signals[FAILED] = add_signal("failed", 2);
}

static void ls_state_init(LsState *self)
{
    self->skip = g_new0(char *, 1);
    self->search = g_strdup("");
    self->inquiries = new_inquiries();
}

LsState *ls_state_new(void)
{
    return g_object_new(LS_TYPE_STATE, NULL);
}
