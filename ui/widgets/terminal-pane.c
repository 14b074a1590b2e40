#include "widgets/terminal-pane.h"

#include "template.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>

enum { SCROLLBACK_LINES = 10000, FIRST_ROWS = 24, FIRST_COLUMNS = 100 };

struct _LsTerminalPane {
    GtkBox parent_instance;
    GtkImage *arrow;
    GtkWidget *body;
    GtkRange *scrollbar;
    GtkMenu *menu;

    VteTerminal *view;
    LsTerminal *terminal;
    gboolean toggled; /* by the user, whose choice then stands */
};

G_DEFINE_FINAL_TYPE(LsTerminalPane, ls_terminal_pane, GTK_TYPE_BOX)

LsTerminal *ls_terminal_open(LsTerminalPane *pane, GError **error)
{
    g_autoptr(VtePty) pty = vte_pty_new_sync(VTE_PTY_DEFAULT, NULL, error);
    gboolean shown = pane->view && gtk_widget_get_mapped(GTK_WIDGET(pane->view));
    if (!pty ||
        !vte_pty_set_size(pty, shown ? (int)vte_terminal_get_row_count(pane->view) : FIRST_ROWS,
                          shown ? (int)vte_terminal_get_column_count(pane->view) : FIRST_COLUMNS, error))
        return NULL;
    int slave_fd = open(ptsname(vte_pty_get_fd(pty)), O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (slave_fd < 0) {
        g_set_error(error, G_IO_ERROR, g_io_error_from_errno(errno), _("Could not open a terminal: %s"),
                    g_strerror(errno));
        return NULL;
    }
    LsTerminal *terminal = g_new(LsTerminal, 1);
    *terminal = (LsTerminal){g_steal_pointer(&pty), slave_fd};
    return terminal;
}

void ls_terminal_free(LsTerminal *terminal)
{
    close(terminal->slave_fd);
    g_object_unref(terminal->pty);
    g_free(terminal);
}

static void set_open(LsTerminalPane *self, gboolean open)
{
    gtk_widget_set_visible(self->body, open);
    g_object_set(self->arrow, "icon-name", open ? "pan-down-symbolic" : "pan-end-symbolic", NULL);
    /* The divider above goes back to giving the pane just what it needs. */
    g_object_set(gtk_widget_get_parent(GTK_WIDGET(self)), "position-set", FALSE, NULL);
}

void ls_terminal_pane_toggle(LsTerminalPane *self)
{
    self->toggled = TRUE;
    set_open(self, !gtk_widget_get_visible(self->body));
    if (gtk_widget_get_visible(self->body))
        gtk_widget_grab_focus(GTK_WIDGET(self->view));
}

static void on_output(LsTerminalPane *self)
{
    glong column = 0;
    glong row = 0;
    vte_terminal_get_cursor_position(self->view, &column, &row);
    if ((column > 0 || row > 0) && !self->toggled && !gtk_widget_get_visible(self->body))
        set_open(self, TRUE);
}

gboolean ls_terminal_pane_wants_key(LsTerminalPane *self, const GdkEventKey *event)
{
    gboolean function_key = event->keyval >= GDK_KEY_F1 && event->keyval <= GDK_KEY_F12;
    gboolean control_only = (event->state & gtk_accelerator_get_default_mod_mask()) == GDK_CONTROL_MASK;
    return self->view && gtk_widget_is_focus(GTK_WIDGET(self->view)) && control_only && !function_key;
}

static void copy_text(LsTerminalPane *self)
{
    vte_terminal_copy_clipboard_format(self->view, VTE_FORMAT_TEXT);
}

static void paste_text(LsTerminalPane *self)
{
    vte_terminal_paste_clipboard(self->view);
}

static gboolean on_key_press(LsTerminalPane *self, const GdkEventKey *event)
{
    guint key = gdk_keyval_to_lower(event->keyval);
    if ((event->state & gtk_accelerator_get_default_mod_mask()) != (GDK_CONTROL_MASK | GDK_SHIFT_MASK))
        return GDK_EVENT_PROPAGATE;
    if (key == GDK_KEY_c)
        copy_text(self);
    else if (key == GDK_KEY_v)
        paste_text(self);
    return key == GDK_KEY_c || key == GDK_KEY_v;
}

static gboolean on_button_press(LsTerminalPane *self, const GdkEvent *event)
{
    if (!gdk_event_triggers_context_menu(event))
        return GDK_EVENT_PROPAGATE;
    gtk_menu_popup_at_pointer(self->menu, event);
    return GDK_EVENT_STOP;
}

static void match_theme(VteTerminal *view)
{
    GtkStyleContext *style = gtk_widget_get_style_context(GTK_WIDGET(view));
    GdkRGBA text;
    GdkRGBA base;
    /* Black and white aside, these can be read on a light and on a dark background. */
    static const char *const colours[] = {"#3d3846", "#e5484d", "#26a269", "#b5890a",
                                          "#3584e4", "#b45fc9", "#1f9bb0", "#c0bfbc"};
    GdkRGBA palette[G_N_ELEMENTS(colours)];
    for (gsize i = 0; i < G_N_ELEMENTS(colours); i++)
        gdk_rgba_parse(&palette[i], colours[i]);
    if (gtk_style_context_lookup_color(style, "theme_text_color", &text) &&
        gtk_style_context_lookup_color(style, "theme_base_color", &base))
        vte_terminal_set_colors(view, &text, &base, palette, G_N_ELEMENTS(palette));
}

/* Each run gets a new widget, so that no mode or leftover of the last program affects the next. */
void ls_terminal_pane_attach(LsTerminalPane *self, LsTerminal *terminal)
{
    gboolean had_focus = self->view && gtk_widget_is_focus(GTK_WIDGET(self->view));
    if (self->view)
        gtk_widget_destroy(GTK_WIDGET(self->view));
    g_clear_pointer(&self->terminal, ls_terminal_free);
    self->terminal = terminal;

    int rows = FIRST_ROWS;
    int columns = FIRST_COLUMNS;
    vte_pty_get_size(terminal->pty, &rows, &columns, NULL);
    self->view = g_object_new(VTE_TYPE_TERMINAL, "visible", TRUE, "hexpand", TRUE, "margin-start", 8,
                              "scrollback-lines", SCROLLBACK_LINES, "audible-bell", FALSE, NULL);
    vte_terminal_set_size(self->view, columns, rows);
    vte_terminal_set_pty(self->view, terminal->pty);
    atk_object_set_name(gtk_widget_get_accessible(GTK_WIDGET(self->view)), _("Program’s terminal"));
    g_signal_connect(self->view, "style-updated", G_CALLBACK(match_theme), NULL);
    g_signal_connect_swapped(self->view, "contents-changed", G_CALLBACK(on_output), self);
    g_signal_connect_swapped(self->view, "key-press-event", G_CALLBACK(on_key_press), self);
    g_signal_connect_swapped(self->view, "button-press-event", G_CALLBACK(on_button_press), self);
    gtk_range_set_adjustment(self->scrollbar, gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->view)));
    gtk_container_add(GTK_CONTAINER(self->body), GTK_WIDGET(self->view));
    if (had_focus)
        gtk_widget_grab_focus(GTK_WIDGET(self->view));
}

static void destroy(GtkWidget *widget)
{
    LsTerminalPane *self = LS_TERMINAL_PANE(widget);
    g_clear_pointer(&self->terminal, ls_terminal_free);
    if (self->menu)
        gtk_widget_destroy(GTK_WIDGET(g_steal_pointer(&self->menu)));
    GTK_WIDGET_CLASS(ls_terminal_pane_parent_class)->destroy(widget);
}

static void ls_terminal_pane_class_init(LsTerminalPaneClass *class)
{
    GTK_WIDGET_CLASS(class)->destroy = destroy;
    LS_TEMPLATE(class, LsTerminalPane, "widgets/terminal-pane.ui", arrow, body, scrollbar, menu);
    LS_TEMPLATE_CALLBACKS(class, copy_text, paste_text);
}

static void ls_terminal_pane_init(LsTerminalPane *self)
{
    ls_template_init(self);
}
