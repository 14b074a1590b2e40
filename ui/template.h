/* Widgets that are laid out in a .ui file. GtkBuilder finds the types of our own widgets by name. */
#pragma once

#include "config.h"

#include <gtk/gtk.h>

/* For class_init. `path` is below ui/. Each of the rest is a field of `Type`, and the id of its object. */
#define LS_TEMPLATE(class, Type, path, ...)                                                                  \
    gtk_widget_class_set_template_from_resource(GTK_WIDGET_CLASS(class), LS_RESOURCES "/" path);             \
    LS_RESCAN(LS_FOR_EACH(LS_BIND_CHILD, class, Type, __VA_ARGS__))
#define LS_TEMPLATE_CALLBACKS(class, ...) LS_RESCAN(LS_FOR_EACH(LS_BIND_CALLBACK, class, , __VA_ARGS__))

#define LS_BIND_CHILD(class, Type, name)                                                                     \
    gtk_widget_class_bind_template_child(GTK_WIDGET_CLASS(class), Type, name)
#define LS_BIND_CALLBACK(class, Type, name)                                                                  \
    gtk_widget_class_bind_template_callback(GTK_WIDGET_CLASS(class), name)

/* A macro cannot call itself, so each rescan takes one more name. Too many names do not compile. */
// clang-format off
#define LS_FOR_EACH(bind, class, Type, name, ...) \
    bind(class, Type, name) __VA_OPT__(; LS_FOR_NEXT LS_PARENTHESES (bind, class, Type, __VA_ARGS__))
// clang-format on
#define LS_FOR_NEXT() LS_FOR_EACH
#define LS_PARENTHESES ()
#define LS_RESCAN(...) LS_SCANS(LS_SCANS(LS_SCANS(LS_SCANS(__VA_ARGS__))))
#define LS_SCANS(...) LS_SCAN(LS_SCAN(LS_SCAN(LS_SCAN(__VA_ARGS__))))
#define LS_SCAN(...) __VA_ARGS__

static inline void ls_template_show_child(GtkWidget *child, gpointer unused)
{
    gtk_widget_show_all(child);
    /* The template around this one must not show what the widget goes on to hide. */
    gtk_widget_set_no_show_all(child, TRUE);
}

/* Makes the children and shows them. What is marked no-show-all, and what lies in that or in a popup, is
 * shown only if it is marked visible. */
static inline void ls_template_init(gpointer widget)
{
    gtk_widget_init_template(widget);
    gtk_container_foreach(widget, ls_template_show_child, NULL);
}
