#include "shortcuts.h"

#include <glib/gi18n.h>

enum { N_PAGE_KEYS = 6 };

/* An entry without keys starts a group. One without an action is only listed. */
static const struct {
    const char *title;
    const char *keys; /* separated by spaces */
    const char *action;
} shortcuts[] = {
    {N_("Running")},
    {N_("Run a program"), "<Primary>r", "win.run"},
    {N_("Run again"), "F5", "win.run-again"},
    {N_("Stop"), "<Shift>F5", "win.stop"},
    {N_("Check for leaks"), "F7 <Primary>l", "win.check"},
    {N_("Pause or resume the profile"), "<Primary><Shift>p", "win.pause"},
    {N_("Files")},
    {N_("Open a capture"), "<Primary>o", "win.open"},
    {N_("Save a capture or a report"), "<Primary>s", "win.save"},
    {N_("Compare with another run"), "<Primary>d", "win.compare"},
    {N_("Leaks")},
    {N_("Copy the leak as text"), "<Primary>c"},
    {N_("Show the leak’s menu"), "<Shift>F10 Menu"},
    {N_("Open the line in the editor"), "Return"},
    {N_("View")},
    {N_("Go to a page"), "<Alt>1...6"},
    {N_("Search"), "<Primary>f", "win.search"},
    {N_("List the processes"), "<Primary>p", "win.processes"},
    {N_("Show or hide the terminal"), "F9", "win.terminal"},
    {N_("Copy or paste in the terminal"), "<Primary><Shift>c <Primary><Shift>v"},
    {N_("Charts")},
    {N_("Zoom the flame graph in or out"), "Return BackSpace"},
    {N_("Select a span of the timeline"), "<Shift>Left <Shift>Right"},
    {N_("Zoom the map in or out"), "plus minus"},
    {N_("General")},
    {N_("New window"), "<Primary>n", "app.new-window"},
    {N_("Show the menu"), "F10", "win.menu"},
    {N_("Preferences"), "<Primary>comma", "win.preferences"},
    {N_("Keyboard shortcuts"), "<Primary>question", "win.shortcuts"},
    {N_("Close the window"), "<Primary>w", "win.close"},
    {N_("Quit"), "<Primary>q", "app.quit"},
};

void ls_shortcuts_install(GtkApplication *application)
{
    for (gsize i = 0; i < G_N_ELEMENTS(shortcuts); i++) {
        if (!shortcuts[i].action)
            continue;
        g_auto(GStrv) keys = g_strsplit(shortcuts[i].keys, " ", 0);
        gtk_application_set_accels_for_action(application, shortcuts[i].action, (const char *const *)keys);
    }
    for (int page = 0; page < N_PAGE_KEYS; page++) {
        g_autofree char *action = g_strdup_printf("win.page(%d)", page);
        g_autofree char *key = g_strdup_printf("<Alt>%d", page + 1);
        gtk_application_set_accels_for_action(application, action, (const char *const[]){key, NULL});
    }
}

static GtkWidget *new_window(void)
{
    GtkContainer *section = g_object_new(GTK_TYPE_SHORTCUTS_SECTION, "visible", TRUE, "max-height", 15, NULL);
    GtkContainer *group = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(shortcuts); i++) {
        const char *title = _(shortcuts[i].title);
        if (shortcuts[i].keys) {
            gtk_container_add(group, g_object_new(GTK_TYPE_SHORTCUTS_SHORTCUT, "visible", TRUE, "title",
                                                  title, "accelerator", shortcuts[i].keys, NULL));
        } else {
            group = g_object_new(GTK_TYPE_SHORTCUTS_GROUP, "visible", TRUE, "title", title, NULL);
            gtk_container_add(section, GTK_WIDGET(group));
        }
    }
    /* This distributes the groups over columns, now that they have their heights. */
    g_object_set(section, "max-height", 16, NULL);
    GtkWidget *window = g_object_new(GTK_TYPE_SHORTCUTS_WINDOW, "modal", TRUE, NULL);
    gtk_container_add(GTK_CONTAINER(window), GTK_WIDGET(section));
    g_signal_connect(window, "delete-event", G_CALLBACK(gtk_widget_hide_on_delete), NULL);
    return window;
}

void ls_shortcuts_show(GtkWindow *parent)
{
    /* Never destroyed: GTK 3 fails in that while a screen reader is connected. */
    static GtkWidget *window;
    if (!window)
        window = new_window();
    gtk_window_set_transient_for(GTK_WINDOW(window), parent);
    gtk_widget_show_all(window);
}
