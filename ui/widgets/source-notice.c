#include "widgets/source-notice.h"

#include "background.h"
#include "base/text-safe.h"
#include "symbols/debug-package.h"
#include "symbols/debuginfod.h"
#include "template.h"

#include <glib/gi18n.h>

/* Finds a module's package, or downloads a source file. */
typedef struct {
    LsSourceNotice *notice;
    char *path, *build_id;
    GCancellable *cancellable;
    const LsDebugPackage *package;
    GError *error;
} Task;

struct _LsSourceNotice {
    GtkBox parent_instance;
    GtkLabel *title, *description;
    GtkWidget *symbols_button, *folder_button, *source_button, *cancel_button;

    char *file, *build_id;
    Task *task; /* the only one whose result is shown */
};

G_DEFINE_FINAL_TYPE(LsSourceNotice, ls_source_notice, GTK_TYPE_BOX)

static void free_task(Task *task)
{
    g_object_unref(task->notice);
    g_free(task->path);
    g_free(task->build_id);
    g_object_unref(task->cancellable);
    g_clear_error(&task->error);
    g_free(task);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, free_task)

static void start_task(LsSourceNotice *self, const char *path, void (*work)(gpointer), void (*done)(gpointer))
{
    self->task = g_new(Task, 1);
    *self->task = (Task){g_object_ref(self), g_strdup(path), g_strdup(self->build_id), g_cancellable_new()};
    ls_in_background(work, done, self->task);
}

/* Returns whether its result is still wanted. */
static gboolean end_task(Task *task)
{
    gboolean is_wanted = task->notice->task == task;
    if (is_wanted)
        task->notice->task = NULL;
    return is_wanted;
}

void ls_source_notice_clear(LsSourceNotice *self)
{
    if (self->task)
        g_cancellable_cancel(self->task->cancellable);
    self->task = NULL;
    g_clear_pointer(&self->file, g_free);
    g_clear_pointer(&self->build_id, g_free);
}

static void set_text(LsSourceNotice *self, const char *title, const char *description)
{
    gtk_label_set_text(self->title, title);
    gtk_label_set_text(self->description, description);
    GtkWidget *buttons[] = {self->symbols_button, self->folder_button, self->source_button,
                            self->cancel_button};
    for (gsize i = 0; i < G_N_ELEMENTS(buttons); i++)
        gtk_widget_hide(buttons[i]);
}

void ls_source_notice_show_no_stack(LsSourceNotice *self)
{
    set_text(self, _("No stack"), _("These blocks were allocated while Leakscope was not recording."));
}

static char *name_file(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return ls_text_safe(name);
}

static char *explain_missing_lines(const LsModule *module)
{
    if (!module)
        return g_strdup(_("This code belongs to no file. It was probably generated while the program ran."));
    g_autofree char *name = name_file(module->path), *path = ls_text_safe(module->path);
    if (module->names == LS_NAMES_MISSING)
        return g_strdup_printf(_("%s could not be read."), path);
    if (module->names == LS_NAMES_MISMATCH)
        return g_strdup_printf(_("%s was replaced while the program ran. Run the program again."), name);
    if (module->system && module->names == LS_NAMES_LINES)
        return g_strdup_printf(_("The debug symbols of %s have no line for this code."), name);
    if (module->system)
        return g_strdup_printf(_("Install the debug symbols for %s, and run again."), name);
    return g_strdup_printf(_("Build all of %s with -g, do not strip it, and run again."), name);
}

static void find_package(gpointer data)
{
    Task *task = data;
    task->package = ls_find_debug_package(task->path);
}

static void show_package(gpointer data)
{
    g_autoptr(Task) task = data;
    if (!end_task(task) || !task->package->name)
        return;
    g_autofree char *text = g_strdup_printf(
        task->package->is_listed
            ? _("Install the package %s, and run again.")
            : _("Install the package %s, from your distribution’s archive of debug packages, and run again."),
        task->package->name);
    gtk_label_set_text(task->notice->description, text);
}

void ls_source_notice_show_no_lines(LsSourceNotice *self, const LsModule *module)
{
    ls_source_notice_clear(self);
    g_autofree char *description = explain_missing_lines(module);
    set_text(self, _("No debug information"), description);
    if (!module || module->names == LS_NAMES_LINES)
        return;
    /* A server of the user's own may have the symbols of a release. */
    gtk_widget_set_visible(self->symbols_button,
                           module->build_id && (module->system || ls_debuginfod_get_servers()));
    if (module->system && module->names < LS_NAMES_MISSING)
        start_task(self, module->path, find_package, show_package);
}

/* `failure` is that of a download, or NULL. */
static void offer_remedies(LsSourceNotice *self, const GError *failure)
{
    g_autofree char *file = ls_text_safe(self->file);
    g_autofree char *fact = g_strdup_printf(_("The code was built from %s, which is not here."), file);
    g_autofree char *description = g_strjoin(" ", fact, failure ? failure->message : NULL, NULL);
    set_text(self, _("Source file not found"), description);
    gtk_widget_show(self->folder_button);
    gtk_widget_set_visible(self->source_button,
                           ls_debuginfod_get_servers() &&
                               ls_debuginfod_can_name_source(self->build_id, self->file));
}

static gboolean is_still_wanted(guint64 bytes, guint64 total, gpointer cancellable)
{
    return !g_cancellable_is_cancelled(cancellable);
}

static void download(gpointer data)
{
    Task *task = data;
    g_autoptr(LsDebuginfod) client = ls_debuginfod_new(is_still_wanted, task->cancellable, &task->error);
    if (client)
        ls_debuginfod_fetch_source(client, task->build_id, task->path, &task->error);
}

static void on_downloaded(gpointer data)
{
    g_autoptr(Task) task = data;
    if (!end_task(task))
        return;
    if (task->error)
        offer_remedies(task->notice, task->error);
    else
        g_signal_emit_by_name(task->notice, "downloaded");
}

static void start_download(LsSourceNotice *self)
{
    g_autofree char *file = ls_text_safe(self->file);
    set_text(self, _("Downloading the source file…"), file);
    gtk_widget_show(self->cancel_button);
    start_task(self, self->file, download, on_downloaded);
}

static void cancel_download(LsSourceNotice *self)
{
    if (self->task)
        g_cancellable_cancel(self->task->cancellable);
    self->task = NULL;
    offer_remedies(self, NULL);
}

void ls_source_notice_show_no_file(LsSourceNotice *self, const char *file, const char *build_id)
{
    ls_source_notice_clear(self);
    self->file = g_strdup(file);
    self->build_id = g_strdup(build_id);
    if (ls_downloaded_debug_file(build_id) && ls_debuginfod_can_name_source(build_id, file) &&
        !ls_downloaded_source(build_id, file))
        start_download(self);
    else
        offer_remedies(self, NULL);
}

static void ls_source_notice_dispose(GObject *object)
{
    ls_source_notice_clear(LS_SOURCE_NOTICE(object));
    G_OBJECT_CLASS(ls_source_notice_parent_class)->dispose(object);
}

static void ls_source_notice_class_init(LsSourceNoticeClass *class)
{
    G_OBJECT_CLASS(class)->dispose = ls_source_notice_dispose;
    g_signal_new("downloaded", LS_TYPE_SOURCE_NOTICE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    LS_TEMPLATE(class, LsSourceNotice, "widgets/source-notice.ui", title, description, symbols_button,
                folder_button, source_button, cancel_button);
    LS_TEMPLATE_CALLBACKS(class, start_download, cancel_download);
}

static void ls_source_notice_init(LsSourceNotice *self)
{
    ls_template_init(self);
    const char *servers = ls_debuginfod_get_servers();
    g_autofree char *safe = ls_text_safe(servers);
    g_autofree char *tooltip = servers ? g_strdup_printf(_("From %s"), safe) : NULL;
    gtk_widget_set_tooltip_text(self->symbols_button, tooltip);
    gtk_widget_set_tooltip_text(self->source_button, tooltip);
}
