/* A notes program with seven classic mistakes. "notes ACTION" does that action twice, sets a mark, and does
 * it ten times more. With a second argument, the mistakes are mended. */
#include <gtk/gtk.h>
#include <leakscope.h>

enum { WARM_UPS = 2, REPEATS = 10, PAUSE_MILLISECONDS = 40 };

G_DECLARE_FINAL_TYPE(Note, note, NOTES, NOTE, GObject)
G_DECLARE_FINAL_TYPE(Outline, outline, NOTES, OUTLINE, GObject)

struct _Note {
    GObject parent_instance;
    GtkTextBuffer *text;
    Outline *outline;
};

struct _Outline {
    GObject parent_instance;
    Note *note;
};

G_DEFINE_FINAL_TYPE(Note, note, G_TYPE_OBJECT)
G_DEFINE_FINAL_TYPE(Outline, outline, G_TYPE_OBJECT)

static GtkWidget *window, *box;
static gboolean is_mended;

static void dispose_note(GObject *object)
{
    g_clear_object(&NOTES_NOTE(object)->text);
    g_clear_object(&NOTES_NOTE(object)->outline);
    G_OBJECT_CLASS(note_parent_class)->dispose(object);
}

static void note_class_init(NoteClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose_note;
}

static void note_init(Note *note)
{
    note->text = gtk_text_buffer_new(NULL);
    gtk_text_buffer_set_text(note->text, "Buy milk", -1);
}

static void dispose_outline(GObject *object)
{
    g_clear_object(&NOTES_OUTLINE(object)->note);
    G_OBJECT_CLASS(outline_parent_class)->dispose(object);
}

static void outline_class_init(OutlineClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose_outline;
}

static void outline_init(Outline *outline)
{
}

/* A missing unref. */
static void list_recent(void)
{
    GtkListStore *store = gtk_list_store_new(1, G_TYPE_STRING);
    gtk_list_store_insert_with_values(store, NULL, -1, 0, "Shopping", -1);
    GtkWidget *view = gtk_tree_view_new_with_model(GTK_TREE_MODEL(store));
    gtk_container_add(GTK_CONTAINER(box), view);
    gtk_widget_show(view);
    gtk_widget_destroy(view);
    if (is_mended)
        g_object_unref(store);
}

/* An early return that skips an unref. */
static void count_words(void)
{
    g_autoptr(Note) note = g_object_new(note_get_type(), NULL);
    g_object_ref(note);
    if (gtk_text_buffer_get_char_count(note->text) < 100 && !is_mended)
        return;
    g_object_unref(note);
}

/* A cycle. */
static void show_outline(void)
{
    g_autoptr(Note) note = g_object_new(note_get_type(), NULL);
    note->outline = g_object_new(outline_get_type(), NULL);
    if (!is_mended)
        note->outline->note = g_object_ref(note);
}

static gboolean save_note(gpointer note)
{
    return G_SOURCE_CONTINUE;
}

/* A timeout that is never removed. */
static void start_saving(void)
{
    Note *note = g_object_new(note_get_type(), NULL);
    guint timeout = g_timeout_add_seconds_full(G_PRIORITY_DEFAULT, 3600, save_note, note, g_object_unref);
    if (is_mended)
        g_source_remove(timeout);
}

static void change_font(GtkSettings *settings, GParamSpec *property, Note *note)
{
}

static void release_note(gpointer note, GClosure *closure)
{
    g_object_unref(note);
}

/* A handler on an object that lives for ever. */
static void follow_font(void)
{
    Note *note = g_object_new(note_get_type(), NULL);
    gulong handler = g_signal_connect_data(gtk_settings_get_default(), "notify::gtk-font-name",
                                           G_CALLBACK(change_font), note, release_note, 0);
    if (is_mended)
        g_signal_handler_disconnect(gtk_settings_get_default(), handler);
}

static gboolean close_dialog(gpointer dialog)
{
    gtk_dialog_response(dialog, GTK_RESPONSE_CLOSE);
    return G_SOURCE_REMOVE;
}

/* A dialog that is hidden, and never destroyed. */
static void edit_preferences(void)
{
    GtkWidget *dialog = gtk_dialog_new_with_buttons("Preferences", GTK_WINDOW(window), GTK_DIALOG_MODAL,
                                                    "_Close", GTK_RESPONSE_CLOSE, NULL);
    GtkContainer *area = GTK_CONTAINER(gtk_dialog_get_content_area(GTK_DIALOG(dialog)));
    gtk_container_add(area, gtk_check_button_new_with_label("Wrap lines"));
    gtk_container_add(area, gtk_entry_new());
    gtk_widget_show_all(dialog);
    g_timeout_add(PAUSE_MILLISECONDS, close_dialog, dialog);
    gtk_dialog_run(GTK_DIALOG(dialog));
    if (is_mended)
        gtk_widget_destroy(dialog);
    else
        gtk_widget_hide(dialog);
}

/* A reference that was meant for moving a widget. */
static void close_tab(void)
{
    GtkWidget *tab = gtk_button_new_with_label("Shopping");
    gtk_container_add(GTK_CONTAINER(box), tab);
    gtk_widget_show(tab);
    if (!is_mended)
        g_object_ref(tab);
    gtk_container_remove(GTK_CONTAINER(box), tab);
}

/* No mistake of this program's, though GTK loses a reference to the section. */
static void show_menu(void)
{
    g_autoptr(GMenu) menu = g_menu_new(), section = g_menu_new();
    g_menu_append(section, "Quit", "app.quit");
    g_menu_append_section(menu, NULL, G_MENU_MODEL(section));
    gtk_widget_destroy(gtk_popover_new_from_model(box, G_MENU_MODEL(menu)));
}

static const struct {
    const char *name;
    void (*run)(void);
} actions[] = {
    {"list_recent", list_recent},   {"count_words", count_words}, {"show_outline", show_outline},
    {"start_saving", start_saving}, {"follow_font", follow_font}, {"edit_preferences", edit_preferences},
    {"close_tab", close_tab},
};

static gboolean take_step(gpointer wanted)
{
    static int step;
    if (step == 0)
        show_menu();
    if (step == WARM_UPS)
        leakscope_mark();
    if (step++ == WARM_UPS + REPEATS) {
        gtk_main_quit();
        return G_SOURCE_REMOVE;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (g_str_equal(wanted, actions[i].name) || g_str_equal(wanted, "all"))
            actions[i].run();
    }
    g_timeout_add_full(G_PRIORITY_LOW, PAUSE_MILLISECONDS, take_step, wanted, NULL);
    return G_SOURCE_REMOVE;
}

static gboolean on_first_frame(GtkWidget *widget, GdkFrameClock *clock, gpointer wanted)
{
    g_timeout_add_full(G_PRIORITY_LOW, PAUSE_MILLISECONDS, take_step, wanted, NULL);
    return G_SOURCE_REMOVE;
}

int main(int argc, char **argv)
{
    gtk_init(&argc, &argv);
    is_mended = argc > 2;
    window = gtk_window_new(GTK_WINDOW_TOPLEVEL);
    box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_container_add(GTK_CONTAINER(window), box);
    gtk_container_add(GTK_CONTAINER(box), gtk_button_new_with_label("New Note"));
    gtk_widget_add_tick_callback(window, on_first_frame, argv[1], NULL);
    gtk_widget_show_all(window);
    gtk_main();
    return 0;
}
