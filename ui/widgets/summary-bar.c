#include "widgets/summary-bar.h"

#include "launch.h"
#include "snapshot/wording.h"
#include "template.h"
#include "widgets/process-list.h"
#include "widgets/usage-bar.h"

#include <glib/gi18n.h>

enum { POLL_MS = 250 };

struct _LsSummaryBar {
    GtkBox parent_instance;
    GtkImage *icon;
    GtkLabel *sentence;
    GtkWidget *activity;
    GtkLabel *activity_label;
    GtkProgressBar *progress;
    GtkToggleButton *process_button;
    GtkLabel *command;
    GtkLabel *process_count;
    LsProcessList *processes;
    GtkLabel *figures;
    LsUsageBar *usage;
    GtkWidget *problem;

    LsState *state;
    const char *awaited;
    guint timer;
};

G_DEFINE_FINAL_TYPE(LsSummaryBar, ls_summary_bar, GTK_TYPE_BOX)

static void set_text(GtkLabel *label, const char *text)
{
    if (!g_str_equal(gtk_label_get_text(label), text))
        gtk_label_set_text(label, text);
}

static char *describe_heap(const LsProcessStatus *status)
{
    g_autofree char *live = ls_format_amount((LsAmount){status->heap.live_bytes, status->heap.live_blocks});
    g_autofree char *peak = ls_format_size(status->heap.peak_bytes);
    /* Translators: as in "18.2 MB in 91,306 blocks · peak 21.0 MB" */
    return g_strdup_printf(_("%s · peak %s"), live, peak);
}

static char *describe_samples(const LsProcessStatus *status)
{
    g_autofree char *count = ls_format_count(status->samples);
    return g_strdup_printf(ngettext("%s sample", "%s samples", status->samples), count);
}

static void show_figures(LsSummaryBar *self, const LsProcessStatus *status, LsProfile profile)
{
    gboolean sampled = ls_profile_is_sampled(profile);
    g_autofree char *state = ls_format_process_state(status);
    g_autofree char *duration = ls_format_duration(status->end_time - status->start_time);
    g_autofree char *amounts = sampled ? describe_samples(status) : describe_heap(status);
    gboolean paused = status->paused && status->state == LS_PROCESS_RUNNING;
    g_autofree char *text = g_strjoin(" · ", paused ? _("profile paused") : state, duration, amounts, NULL);
    set_text(self->figures, text);
    gtk_widget_set_visible(GTK_WIDGET(self->usage), !sampled);
    ls_usage_bar_set(self->usage, status);
}

static void show_activity(LsSummaryBar *self)
{
    LsSession *session = ls_state_get_session(self->state);
    double progress = session ? ls_session_get_check_progress(session) : -1;
    gtk_widget_set_visible(self->activity, self->awaited || progress >= 0);
    set_text(self->activity_label, self->awaited ? self->awaited : _("Checking for leaks…"));
    if (progress >= 0)
        gtk_progress_bar_set_fraction(self->progress, progress);
    else if (self->awaited)
        gtk_progress_bar_pulse(self->progress);
}

static gboolean poll_statuses(gpointer data)
{
    LsSummaryBar *self = data;
    const LsAnalysis *analysis = ls_state_get_analysis(self->state);
    g_autoptr(GArray) statuses = ls_state_get_statuses(self->state);
    for (guint i = 0; analysis && i < statuses->len; i++) {
        const LsProcessStatus *status = &g_array_index(statuses, LsProcessStatus, i);
        if (status->id == analysis->process->status.id)
            show_figures(self, status, analysis->snapshot->profile);
    }
    g_autofree char *count =
        g_strdup_printf(ngettext("%u process", "%u processes", statuses->len), statuses->len);
    set_text(self->process_count, count);
    gtk_widget_set_visible(GTK_WIDGET(self->process_count), statuses->len > 1);
    show_activity(self);
    if (analysis && !analysis->snapshot->finished && ls_state_get_session(self->state))
        return G_SOURCE_CONTINUE;
    self->timer = 0;
    return G_SOURCE_REMOVE;
}

static void show_diagnosis(LsSummaryBar *self, const LsDiagnosis *diagnosis)
{
    const char *icon = "dialog-information-symbolic";
    const char *tone = "";
    if (diagnosis->kind == LS_DIAGNOSIS_LOST) {
        icon = "dialog-error-symbolic";
        tone = "bad";
    } else if (diagnosis->kind == LS_DIAGNOSIS_NO_LEAKS) {
        icon = "emblem-ok-symbolic";
        tone = "good";
    } else if (diagnosis->kind <= LS_DIAGNOSIS_NOT_RECORDED || diagnosis->kind == LS_DIAGNOSIS_POSSIBLE) {
        icon = "dialog-warning-symbolic";
        tone = "doubtful";
    }
    g_object_set(self->icon, "icon-name", icon, "name", tone, NULL);
    set_text(self->sentence, diagnosis->sentence);
}

static char *describe_problem(const LsAnalysis *analysis)
{
    const LsProcess *process = analysis->process;
    int signal = process->status.state == LS_PROCESS_KILLED ? process->status.status : 0;
    if (process->problem)
        return ls_text_safe(process->problem);
    if (signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGILL || signal == SIGFPE)
        return g_strdup_printf(_("The program crashed (%s). These are the results up to that moment."),
                               g_strsignal(signal));
    return NULL;
}

static void on_changed(LsSummaryBar *self)
{
    const LsAnalysis *analysis = ls_state_get_analysis(self->state);
    g_autofree char *command = ls_command_title(ls_process_command(analysis->process));
    g_autofree char *problem = describe_problem(analysis);
    show_diagnosis(self, analysis->diagnosis);
    set_text(self->command, command);
    g_object_set(self->problem, "label", problem ? problem : "", "visible", problem != NULL, NULL);
    g_clear_handle_id(&self->timer, g_source_remove);
    if (poll_statuses(self))
        self->timer = g_timeout_add(POLL_MS, poll_statuses, self);
}

void ls_summary_bar_set_state(LsSummaryBar *self, LsState *state)
{
    self->state = g_object_ref(state);
    ls_process_list_set_state(self->processes, state);
    g_signal_connect_object(state, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
}

void ls_summary_bar_set_activity(LsSummaryBar *self, const char *text)
{
    self->awaited = text;
    show_activity(self);
}

void ls_summary_bar_show_processes(LsSummaryBar *self)
{
    gtk_toggle_button_set_active(self->process_button, TRUE);
}

static void destroy(GtkWidget *widget)
{
    LsSummaryBar *self = LS_SUMMARY_BAR(widget);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_clear_object(&self->state);
    GTK_WIDGET_CLASS(ls_summary_bar_parent_class)->destroy(widget);
}

static void ls_summary_bar_class_init(LsSummaryBarClass *class)
{
    GTK_WIDGET_CLASS(class)->destroy = destroy;
    LS_TEMPLATE(class, LsSummaryBar, "widgets/summary-bar.ui", icon, sentence, activity, activity_label,
                progress, process_button, command, process_count, processes, figures, usage, problem);
}

static void ls_summary_bar_init(LsSummaryBar *self)
{
    ls_template_init(self);
}
