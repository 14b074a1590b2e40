#include "application.h"

#include "config.h"
#include "explain/inquiry.h"
#include "record/control.h"
#include "shortcuts.h"

#include <glib/gi18n.h>
#include <gtksourceview/gtksource.h>

struct _LsApplication {
    GtkApplication parent_instance;
    const LsCommandLine *command_line;
    LsControl *control;
};

G_DEFINE_FINAL_TYPE(LsApplication, ls_application, GTK_TYPE_APPLICATION)

gboolean ls_application_downloads_symbols(LsApplication *self)
{
    return self->command_line->downloads_symbols;
}

LsLaunch *ls_application_new_launch(LsApplication *self, char *const *command)
{
    g_autoptr(LsRunOptions) defaults = ls_command_line_run_options(self->command_line, NULL);
    return ls_launch_new(command, defaults);
}

LsLaunch *ls_application_new_attaching(LsApplication *self, int pid)
{
    g_autoptr(LsRunOptions) defaults = ls_command_line_run_options(self->command_line, NULL);
    return ls_launch_new_for_process(pid, defaults);
}

LsSession *ls_application_start(LsApplication *self, const LsLaunch *launch, LsInquiry *inquiry,
                                int terminal_fd, GError **error)
{
    g_autoptr(LsRunOptions) options = ls_command_line_run_options(self->command_line, error);
    if (!options || !ls_launch_apply(launch, options, error))
        return NULL;
    options->terminal_fd = terminal_fd;
    options->inquiry = inquiry ? ls_inquiry_ref(inquiry) : NULL;
    LsSession *session =
        launch->pid ? ls_session_attach(options, launch->pid, error) : ls_session_start(options, error);
    if (session && self->control)
        ls_control_add_session(self->control, session);
    return session;
}

/* Each window decides for itself, as it may have something to ask. */
static void quit(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    for (GList *item = gtk_application_get_windows(self); item; item = item->next)
        gtk_window_close(item->data);
}

static void about(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    gtk_show_about_dialog(gtk_application_get_active_window(self), "version", PACKAGE_VERSION, "comments",
                          _("Find the memory that a program loses, and the line that allocated it."),
                          "logo-icon-name", LS_APPLICATION_ID, "license-type", GTK_LICENSE_GPL_3_0,
                          "translator-credits", _("translator-credits"), NULL);
}

static void load_style(void)
{
    g_autoptr(GtkCssProvider) style = gtk_css_provider_new();
    gtk_css_provider_load_from_resource(style, LS_RESOURCES "/style.css");
    gtk_style_context_add_provider_for_screen(gdk_screen_get_default(), GTK_STYLE_PROVIDER(style),
                                              GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

static void startup(GApplication *application)
{
    static const GActionEntry actions[] = {{"about", about}, {"quit", quit}};
    LsApplication *self = LS_APPLICATION(application);
    G_APPLICATION_CLASS(ls_application_parent_class)->startup(application);
    gtk_source_init();
    g_set_application_name("Leakscope");
    gtk_window_set_default_icon_name(LS_APPLICATION_ID);
    load_style();
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    ls_shortcuts_install(GTK_APPLICATION(self));

    g_autoptr(GError) error = NULL;
    self->control = ls_control_new(&error);
    if (self->control)
        ls_control_serve(self->control);
    else
        g_printerr(_("“leakscope-cli check” cannot reach this window: %s\n"), error->message);
}

static void shut_down(GApplication *application)
{
    g_clear_pointer(&LS_APPLICATION(application)->control, ls_control_free);
    G_APPLICATION_CLASS(ls_application_parent_class)->shutdown(application);
}

static void ls_application_class_init(LsApplicationClass *class)
{
    G_APPLICATION_CLASS(class)->startup = startup;
    G_APPLICATION_CLASS(class)->shutdown = shut_down;
}

static void ls_application_init(LsApplication *self)
{
}

LsApplication *ls_application_new(const LsCommandLine *command_line)
{
    LsApplication *self = g_object_new(LS_TYPE_APPLICATION, "application-id", LS_APPLICATION_ID, "flags",
                                       G_APPLICATION_NON_UNIQUE, NULL);
    self->command_line = command_line;
    return self;
}
