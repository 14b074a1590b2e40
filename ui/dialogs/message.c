#include "dialogs/message.h"

#include <glib/gi18n.h>

GtkDialog *ls_message_new(GtkWidget *parent, GtkMessageType type, const char *title, const char *message)
{
    g_autofree char *text = g_utf8_make_valid(message, -1);
    GtkWidget *dialog = gtk_message_dialog_new(GTK_WINDOW(gtk_widget_get_toplevel(parent)),
                                               GTK_DIALOG_MODAL | GTK_DIALOG_DESTROY_WITH_PARENT, type,
                                               GTK_BUTTONS_NONE, "%s", title);
    gtk_message_dialog_format_secondary_text(GTK_MESSAGE_DIALOG(dialog), "%s", text);
    g_signal_connect_after(dialog, "response", G_CALLBACK(gtk_widget_destroy), NULL);
    return GTK_DIALOG(dialog);
}

void ls_show_error(GtkWidget *parent, const char *title, const char *message)
{
    GtkDialog *dialog = ls_message_new(parent, GTK_MESSAGE_ERROR, title, message);
    gtk_dialog_add_button(dialog, _("_OK"), GTK_RESPONSE_OK);
    gtk_widget_show(GTK_WIDGET(dialog));
}
