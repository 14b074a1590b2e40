#include "widgets/source-pane.h"

#include "background.h"
#include "editor.h"
#include "settings.h"
#include "source-excerpt.h"
#include "symbols/debuginfod.h"
#include "template.h"
#include "toolkit.h"
#include "widgets/empty-state.h"
#include "widgets/source-gutter.h"
#include "widgets/source-notice.h"

#include <glib/gi18n.h>

typedef struct {
    char *file;
    guint line;
    gint64 built; /* when its module was, or 0 */
    char *directory;
    char *build_id; /* of its module, or NULL */
    gboolean is_marked;
} Place;

typedef struct {
    LsSourcePane *pane;
    Place *place;
    char **folders;
    LsExcerpt *excerpt;
} Reading;

struct _LsSourcePane {
    GtkBox parent_instance;
    GtkWidget *header;
    GtkLabel *title;
    GtkLabel *note;
    GtkWidget *editor_button;
    GtkWidget *changed_warning;
    GtkStack *stack;
    LsEmptyState *empty;
    LsSourceNotice *notice;
    GtkTextView *view;

    LsGutter *gutter;
    gboolean needs_room;
    gboolean has_shown_source; /* for the present stack */
    int view_height;
    guint scroll_idle;
    Place *place; /* NULL if the frame has no line */
    LsExcerpt *excerpt;
    Reading *reading; /* the only one whose result is shown */
};

G_DEFINE_FINAL_TYPE(LsSourcePane, ls_source_pane, GTK_TYPE_BOX)

static void free_place(gpointer data)
{
    Place *place = data;
    g_free(place->file);
    g_free(place->directory);
    g_free(place->build_id);
    g_free(place);
}

static Place *new_place(const char *file, guint line, gint64 built, const char *directory,
                        const char *build_id)
{
    Place *place = g_new(Place, 1);
    *place = (Place){g_strdup(file), line, built, g_strdup(directory), g_strdup(build_id)};
    return place;
}

static void set_need(LsSourcePane *self, gboolean needs_room)
{
    if (needs_room == self->needs_room)
        return;
    self->needs_room = needs_room;
    g_signal_emit_by_name(self, "need-changed");
}

void ls_source_pane_begin_stack(LsSourcePane *self)
{
    self->has_shown_source = FALSE;
}

gboolean ls_source_pane_needs_room(LsSourcePane *self)
{
    return self->needs_room;
}

static void hide_source(LsSourcePane *self, const char *page)
{
    g_clear_pointer(&self->excerpt, ls_excerpt_free);
    gtk_widget_hide(self->changed_warning);
    gtk_widget_hide(self->editor_button);
    gtk_stack_set_visible_child_name(self->stack, page);
}

/* The stack is not to jump under the pointer of someone who goes through its frames. */
static void show_notice(LsSourcePane *self)
{
    hide_source(self, "notice");
    set_need(self, self->has_shown_source);
}

static gboolean scroll_now(gpointer data)
{
    LsSourcePane *self = data;
    GtkTextMark *cursor = gtk_text_buffer_get_insert(gtk_text_view_get_buffer(self->view));
    gtk_text_view_scroll_to_mark(self->view, cursor, 0, TRUE, 1, 0.4);
    self->scroll_idle = 0;
    return G_SOURCE_REMOVE;
}

/* Only after GTK has laid out the new text or size. */
static void scroll_to_line(LsSourcePane *self)
{
    if (!self->scroll_idle)
        self->scroll_idle = g_idle_add(scroll_now, self);
}

/* A view that has no size yet cannot scroll, and one that shrinks could lose sight of the line. */
static void on_view_allocated(LsSourcePane *self, const GtkAllocation *allocation)
{
    if (allocation->height != self->view_height)
        scroll_to_line(self);
    self->view_height = allocation->height;
}

static void mark_line(LsSourcePane *self)
{
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(self->view);
    GtkTextIter start;
    GtkTextIter end;
    gtk_text_buffer_get_bounds(buffer, &start, &end);
    gtk_text_buffer_remove_tag_by_name(buffer, "marked", &start, &end);
    ls_gutter_set_lines(self->gutter, self->excerpt->first_line, self->excerpt->last_line,
                        self->place->is_marked ? self->place->line : 0);

    gboolean has_line = self->place->line <= self->excerpt->last_line;
    gboolean newer = self->place->built > 0 && self->excerpt->modified > self->place->built;
    gtk_widget_set_visible(self->changed_warning, newer || !has_line);
    if (!has_line)
        return;
    gtk_text_buffer_get_iter_at_line(buffer, &start, (int)(self->place->line - self->excerpt->first_line));
    end = start;
    gtk_text_iter_forward_line(&end);
    if (self->place->is_marked)
        gtk_text_buffer_apply_tag_by_name(buffer, "marked", &start, &end);
    /* GTK keeps a picture of the lines just out of sight, and a tag does not renew it. */
    gtk_widget_queue_draw(GTK_WIDGET(self->view));
    gtk_text_buffer_place_cursor(buffer, &start);
    scroll_to_line(self);
}

static void show_excerpt(LsSourcePane *self, LsExcerpt *excerpt)
{
    GtkSourceBuffer *buffer = GTK_SOURCE_BUFFER(gtk_text_view_get_buffer(self->view));
    if (!self->excerpt || !g_str_equal(self->excerpt->text, excerpt->text)) {
        /* A header may be of either language, and C++ covers both. */
        const char *name = g_str_has_suffix(excerpt->path, ".h") ? "header.cpp" : excerpt->path;
        g_autofree char *valid_name = g_filename_display_basename(name);
        gtk_text_buffer_set_text(GTK_TEXT_BUFFER(buffer), excerpt->text, -1);
        gtk_source_buffer_set_language(
            buffer, gtk_source_language_manager_guess_language(gtk_source_language_manager_get_default(),
                                                               valid_name, NULL));
    }
    g_clear_pointer(&self->excerpt, ls_excerpt_free);
    self->excerpt = excerpt;
    gtk_widget_show(self->editor_button);
    gtk_stack_set_visible_child_name(self->stack, "source");
    self->has_shown_source = TRUE;
    set_need(self, TRUE);
    mark_line(self);
}

static Reading *new_reading(LsSourcePane *self)
{
    const Place *place = self->place;
    Reading *reading = g_new0(Reading, 1);
    reading->pane = g_object_ref(self);
    reading->place = new_place(place->file, place->line, place->built, place->directory, place->build_id);
    reading->folders = g_settings_get_strv(ls_settings(), "source-folders");
    return reading;
}

static void free_reading(Reading *reading)
{
    g_object_unref(reading->pane);
    free_place(reading->place);
    g_strfreev(reading->folders);
    g_clear_pointer(&reading->excerpt, ls_excerpt_free);
    g_free(reading);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reading, free_reading)

static void read_excerpt(gpointer data)
{
    Reading *reading = data;
    const Place *place = reading->place;
    reading->excerpt =
        ls_excerpt_read(place->file, place->line, place->directory, (const char *const *)reading->folders);
    const char *downloaded = reading->excerpt ? NULL : ls_downloaded_source(place->build_id, place->file);
    if (downloaded)
        reading->excerpt = ls_excerpt_read(downloaded, place->line, NULL, (const char *[]){NULL});
    /* A server has the very file that the module was built from. */
    if (downloaded && reading->excerpt)
        reading->excerpt->modified = 0;
}

static void on_read(gpointer data)
{
    g_autoptr(Reading) reading = data;
    LsSourcePane *self = reading->pane;
    if (reading != self->reading)
        return;
    self->reading = NULL;
    if (reading->excerpt) {
        show_excerpt(self, g_steal_pointer(&reading->excerpt));
        return;
    }
    ls_source_notice_show_no_file(self->notice, self->place->file, self->place->build_id);
    show_notice(self);
}

static void start_reading(LsSourcePane *self)
{
    self->reading = self->place ? new_reading(self) : NULL;
    if (self->reading)
        ls_in_background(read_excerpt, on_read, self->reading);
}

static void set_place(LsSourcePane *self, Place *place)
{
    gboolean other_file = g_strcmp0(place ? place->file : NULL, ls_source_pane_get_file(self)) != 0;
    g_clear_pointer(&self->place, free_place);
    self->place = place;
    ls_source_notice_clear(self->notice);
    start_reading(self);
    if (other_file) {
        ls_gutter_set_costs(self->gutter, NULL);
        g_signal_emit_by_name(self, "file-changed");
    }
}

const char *ls_source_pane_get_file(LsSourcePane *self)
{
    return self->place ? self->place->file : NULL;
}

static void show_frame(LsSourcePane *self, LsAnalysis *analysis, const LsFrame *frame, const char *note,
                       gboolean is_marked)
{
    const LsModule *module = ls_frame_module(analysis->snapshot->symbols, frame);
    gboolean has_line = frame->file && frame->line > 0;
    gtk_widget_set_visible(self->header, has_line);
    if (ls_frame_unrecorded_size(analysis->snapshot->symbols, frame)) {
        set_place(self, NULL);
        ls_source_notice_show_no_stack(self->notice);
        show_notice(self);
        return;
    }
    if (!has_line) {
        set_place(self, NULL);
        ls_source_notice_show_no_lines(self->notice, module);
        show_notice(self);
        return;
    }
    gtk_label_set_text(self->note, note ? note : "");
    gint64 built = module ? module->modified : 0;
    const Place *old = self->place;
    if (old && old->line == frame->line && old->built == built && old->is_marked == is_marked &&
        g_str_equal(old->file, frame->file)) {
        self->has_shown_source |= self->excerpt != NULL;
        return;
    }
    g_autofree char *name = g_filename_display_basename(frame->file);
    g_autofree char *title = is_marked ? g_strdup_printf("%s:%u", name, frame->line) : g_strdup(name);
    g_autofree char *path = g_filename_display_name(frame->file);
    g_object_set(self->title, "label", title, "tooltip-text", path, NULL);
    Place *place = new_place(frame->file, frame->line, built, analysis->snapshot->directory,
                             module ? module->build_id : NULL);
    place->is_marked = is_marked;
    set_place(self, place);
}

void ls_source_pane_show(LsSourcePane *self, LsAnalysis *analysis, const LsFrame *frame, const char *note)
{
    show_frame(self, analysis, frame, note, TRUE);
}

void ls_source_pane_show_near(LsSourcePane *self, LsAnalysis *analysis, const LsFrame *frame,
                              const char *note)
{
    show_frame(self, analysis, frame, note, FALSE);
}

void ls_source_pane_clear(LsSourcePane *self)
{
    set_place(self, NULL);
    gtk_widget_hide(self->header);
    hide_source(self, "empty");
    set_need(self, TRUE);
}

void ls_source_pane_set_costs(LsSourcePane *self, GArray *costs)
{
    ls_gutter_set_costs(self->gutter, costs);
}

static void on_read_for_editor(gpointer data)
{
    g_autoptr(Reading) reading = data;
    if (reading->excerpt && gtk_widget_get_realized(GTK_WIDGET(reading->pane)))
        ls_editor_open(GTK_WIDGET(reading->pane), reading->excerpt->path, reading->place->line);
}

/* It looks for the file afresh: after a double click, the shown excerpt may still be the one before. */
void ls_source_pane_open_editor(LsSourcePane *self)
{
    if (self->place)
        ls_in_background(read_excerpt, on_read_for_editor, new_reading(self));
}

static void match_theme(LsSourcePane *self)
{
    GtkStyleContext *style = gtk_widget_get_style_context(GTK_WIDGET(self));
    GdkRGBA text;
    gtk_style_context_get_color(style, gtk_style_context_get_state(style), &text);
    const char *name = text.red + text.green + text.blue > 1.5 ? "oblivion" : "tango";
    gtk_source_buffer_set_style_scheme(
        GTK_SOURCE_BUFFER(gtk_text_view_get_buffer(self->view)),
        gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(), name));
}

static void ls_source_pane_dispose(GObject *object)
{
    LsSourcePane *self = LS_SOURCE_PANE(object);
    self->reading = NULL;
    g_clear_handle_id(&self->scroll_idle, g_source_remove);
    g_clear_pointer(&self->place, free_place);
    g_clear_pointer(&self->excerpt, ls_excerpt_free);
    G_OBJECT_CLASS(ls_source_pane_parent_class)->dispose(object);
}

static void ls_source_pane_class_init(LsSourcePaneClass *class)
{
    G_OBJECT_CLASS(class)->dispose = ls_source_pane_dispose;
    g_signal_new("file-changed", LS_TYPE_SOURCE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    g_signal_new("need-changed", LS_TYPE_SOURCE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    g_type_ensure(GTK_SOURCE_TYPE_VIEW);
    LS_TEMPLATE(class, LsSourcePane, "widgets/source-pane.ui", header, title, note, editor_button,
                changed_warning, stack, empty, notice, view);
    LS_TEMPLATE_CALLBACKS(class, ls_source_pane_open_editor, start_reading);
}

static void ls_source_pane_init(LsSourcePane *self)
{
    self->needs_room = TRUE;
    ls_template_init(self);
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(self->view);
    g_object_set(buffer, "max-undo-levels", 0, "highlight-matching-brackets", FALSE, NULL);
    gtk_text_buffer_create_tag(buffer, "marked", "paragraph-background", "rgba(246,211,45,0.22)", NULL);
    self->gutter = ls_gutter_new(GTK_SOURCE_VIEW(self->view));
    ls_text_view_set_up(self->view, _("Source code"));
    g_signal_connect_swapped(self->view, "size-allocate", G_CALLBACK(on_view_allocated), self);
    g_signal_connect(self, "style-updated", G_CALLBACK(match_theme), NULL);
    g_signal_connect_object(ls_settings(), "changed::source-folders", G_CALLBACK(start_reading), self,
                            G_CONNECT_SWAPPED);
    ls_empty_state_set(self->empty, NULL, _("Nothing selected"), _("Select a row to see its source code."));
    ls_source_pane_clear(self);
}
