#include "dialogs/setting-list.h"

#include "settings.h"

#include <glib/gi18n.h>

static void on_remove(GtkWidget *button, const char *key)
{
    GtkLabel *label = g_object_get_data(G_OBJECT(button), "ls-label");
    g_autofree char *text = g_strdup(gtk_label_get_text(label));
    ls_settings_remove(key, text);
}

static GtkWidget *new_row(const char *key, const char *text)
{
    g_autofree char *name = g_strdup_printf(_("Remove %s"), text);
    GtkWidget *label =
        g_object_new(GTK_TYPE_LABEL, "label", text, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "xalign", 0.0,
                     "hexpand", TRUE, "margin-start", 10, "max-width-chars", 40, NULL);
    GtkWidget *button = gtk_button_new_from_icon_name("list-remove-symbolic", GTK_ICON_SIZE_BUTTON);
    g_object_set(button, "relief", GTK_RELIEF_NONE, "tooltip-text", name, NULL);
    atk_object_set_name(gtk_widget_get_accessible(button), name);
    g_object_set_data(G_OBJECT(button), "ls-label", label);
    g_signal_connect(button, "clicked", G_CALLBACK(on_remove), (gpointer)key);

    GtkWidget *box = g_object_new(GTK_TYPE_BOX, "child", label, NULL);
    gtk_container_add(GTK_CONTAINER(box), button);
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", FALSE, NULL);
    gtk_widget_show_all(row);
    return row;
}

static void fill(GtkContainer *list, const char *key)
{
    g_auto(GStrv) values = g_settings_get_strv(ls_settings(), key);
    gtk_container_foreach(list, (GtkCallback)(GCallback)gtk_widget_destroy, NULL);
    for (char **value = values; *value; value++)
        gtk_container_add(list, new_row(g_intern_string(key), *value));
}

void ls_setting_list_bind(GtkListBox *list, const char *key, const char *placeholder)
{
    g_autofree char *changed = g_strconcat("changed::", key, NULL);
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", placeholder, "visible", TRUE, "margin", 8, NULL);
    gtk_style_context_add_class(gtk_widget_get_style_context(label), GTK_STYLE_CLASS_DIM_LABEL);
    gtk_list_box_set_placeholder(list, label);
    g_signal_connect_object(ls_settings(), changed, G_CALLBACK(fill), list, G_CONNECT_SWAPPED);
    fill(GTK_CONTAINER(list), key);
}
