#include "widgets/welcome-page.h"

#include "base/text-safe.h"
#include "launch.h"
#include "settings.h"
#include "template.h"

#include <glib/gi18n.h>

struct _LsWelcomePage {
    GtkScrolledWindow parent_instance;
    GtkWidget *recent_section;
    GtkContainer *recent;
};

G_DEFINE_FINAL_TYPE(LsWelcomePage, ls_welcome_page, GTK_TYPE_SCROLLED_WINDOW)

static void on_forget(GtkButton *button)
{
    g_autoptr(LsLaunch) launch = ls_launch_ref(g_object_get_data(G_OBJECT(button), "ls-launch"));
    ls_launch_forget(launch);
}

static GtkWidget *new_forget_button(LsLaunch *launch)
{
    GtkWidget *button = gtk_button_new_from_icon_name("window-close-symbolic", GTK_ICON_SIZE_BUTTON);
    g_object_set(button, "relief", GTK_RELIEF_NONE, "tooltip-text", _("Remove from the list"), NULL);
    atk_object_set_name(gtk_widget_get_accessible(button), _("Remove from the list"));
    g_object_set_data_full(G_OBJECT(button), "ls-launch", ls_launch_ref(launch),
                           (GDestroyNotify)ls_launch_unref);
    g_signal_connect(button, "clicked", G_CALLBACK(on_forget), NULL);
    return button;
}

static GtkWidget *new_label(const char *text, PangoEllipsizeMode ellipsize)
{
    return g_object_new(GTK_TYPE_LABEL, "label", text, "ellipsize", ellipsize, "xalign", 0.0,
                        "max-width-chars", 34, NULL);
}

static GtkWidget *new_row(LsLaunch *launch, guint index)
{
    g_autofree char *title = ls_command_title(launch->command);
    g_autofree char *folder = ls_text_safe(launch->directory);
    g_autofree char *command = ls_format_command(launch->command);
    GtkWidget *folder_label = new_label(folder, PANGO_ELLIPSIZE_START);
    gtk_style_context_add_class(gtk_widget_get_style_context(folder_label), GTK_STYLE_CLASS_DIM_LABEL);

    GtkBox *box = g_object_new(GTK_TYPE_BOX, "spacing", 12, "margin-start", 10, NULL);
    gtk_box_pack_start(box, new_label(title, PANGO_ELLIPSIZE_END), TRUE, TRUE, 0);
    gtk_box_pack_start(box, folder_label, FALSE, TRUE, 0);
    gtk_box_pack_start(box, new_forget_button(launch), FALSE, TRUE, 0);
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, "tooltip-text", command, NULL);
    atk_object_set_name(gtk_widget_get_accessible(row), title);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(row), "u", index);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "win.run-recent");
    gtk_widget_show_all(row);
    return row;
}

static void fill(LsWelcomePage *self)
{
    g_autoptr(GPtrArray) recent = ls_launch_list_recent();
    gtk_container_foreach(self->recent, (GtkCallback)(GCallback)gtk_widget_destroy, NULL);
    for (guint i = 0; i < recent->len; i++)
        gtk_container_add(self->recent, new_row(g_ptr_array_index(recent, i), i));
    gtk_widget_set_visible(self->recent_section, recent->len > 0);
}

static void ls_welcome_page_class_init(LsWelcomePageClass *class)
{
    LS_TEMPLATE(class, LsWelcomePage, "widgets/welcome-page.ui", recent_section, recent);
}

static void ls_welcome_page_init(LsWelcomePage *self)
{
    ls_template_init(self);
    g_signal_connect_object(ls_settings(), "changed::recent-programs", G_CALLBACK(fill), self,
                            G_CONNECT_SWAPPED);
    fill(self);
}
