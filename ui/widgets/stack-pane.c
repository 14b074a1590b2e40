#include "widgets/stack-pane.h"

#include "snapshot/wording.h"
#include "template.h"

#include <glib/gi18n.h>

enum { COLUMN_FRAME, COLUMN_NAME, COLUMN_PLACE, COLUMN_TOOLTIP };
enum { NO_FRAME = -1 };

struct _LsStackPane {
    GtkBox parent_instance;
    GtkTreeView *view;
    GtkTreeStore *store;

    LsSourcePane *source;
    LsAnalysis *analysis;
    LsStackId stack;
    GPtrArray *frames;
    guint site;
    int view_height;
};

G_DEFINE_FINAL_TYPE(LsStackPane, ls_stack_pane, GTK_TYPE_BOX)

/* In a stack with none of the user's own code, library frames are not folded. */
static gboolean is_minor(LsStackPane *self, guint index)
{
    const LsBlame *blame = self->analysis->blame;
    LsFrameRole role = ls_blame_role(blame, g_ptr_array_index(self->frames, index));
    return role < ls_blame_role(blame, g_ptr_array_index(self->frames, self->site));
}

static char *describe_in_full(const LsSymbols *symbols, const LsFrame *frame)
{
    g_autofree char *label = ls_format_whole_function(symbols, frame);
    const LsModule *module = ls_frame_module(symbols, frame);
    g_autoptr(GString) text = g_string_new(label);
    if (frame->file)
        g_string_append_printf(text, "\n%s:%u", frame->file, frame->line);
    if (module)
        g_string_append_printf(text, "\n%s", module->path);
    g_autofree char *valid = g_utf8_make_valid(text->str, -1);
    return g_markup_escape_text(valid, -1);
}

static void add_frame(LsStackPane *self, GtkTreeIter *parent, guint index)
{
    const LsSymbols *symbols = self->analysis->snapshot->symbols;
    const LsFrame *frame = g_ptr_array_index(self->frames, index);
    g_autofree char *label = ls_format_function(symbols, frame);
    g_autofree char *place = frame->function || frame->file ? ls_format_place(symbols, frame, FALSE) : NULL;
    g_autofree char *tooltip = describe_in_full(symbols, frame);
    g_autofree char *name = g_markup_printf_escaped(
        "<span weight='%s' alpha='%d%%'>%s</span>  <span alpha='60%%'><i>%s</i></span>",
        index == self->site ? "bold" : "normal", is_minor(self, index) ? 60 : 100, label,
        ls_frame_is_inlined(symbols, frame) ? _("inlined") : "");
    gtk_tree_store_insert_with_values(self->store, NULL, parent, -1, COLUMN_FRAME, index, COLUMN_NAME, name,
                                      COLUMN_PLACE, place, COLUMN_TOOLTIP, tooltip, -1);
}

static void add_remark(LsStackPane *self, GtkTreeIter *row, const char *text)
{
    g_autofree char *markup = g_markup_printf_escaped("<span alpha='60%%'>%s</span>", text);
    gtk_tree_store_insert_with_values(self->store, row, NULL, -1, COLUMN_FRAME, NO_FRAME, COLUMN_NAME, markup,
                                      -1);
}

/* By the function that was called, unless the frames only start the program or its thread. */
static char *name_fold(LsStackPane *self, guint first, guint end)
{
    guint count = end - first;
    const LsFrame *outermost = g_ptr_array_index(self->frames, end - 1);
    if (end == self->frames->len || !outermost->function)
        return g_strdup_printf(ngettext("%u library frame", "%u library frames", count), count);
    g_autofree char *name = ls_format_function(self->analysis->snapshot->symbols, outermost);
    g_autofree char *folded = ls_format_folded_frames(count - 1);
    return g_strdup_printf("%s (%s)", name, folded);
}

static void fill(LsStackPane *self)
{
    for (guint first = 0, end = 0; first < self->frames->len; first = end) {
        while (end < self->frames->len && is_minor(self, end))
            end++;
        guint count = end - first;
        if (count < 2) {
            end = first + 1;
            add_frame(self, NULL, first);
            continue;
        }
        GtkTreeIter fold;
        g_autofree char *text = name_fold(self, first, end);
        g_autofree char *tooltip =
            describe_in_full(self->analysis->snapshot->symbols, self->frames->pdata[end - 1]);
        add_remark(self, &fold, text);
        gtk_tree_store_set(self->store, &fold, COLUMN_TOOLTIP, end < self->frames->len ? tooltip : NULL, -1);
        for (guint i = first; i < end; i++)
            add_frame(self, &fold, i);
    }
    if (ls_stack_is_cut(self->analysis->process->stacks, self->stack))
        add_remark(self, NULL, _("… the outer frames were not recorded"));
}

void ls_stack_pane_show(LsStackPane *self, LsAnalysis *analysis, LsStackId stack)
{
    g_autoptr(GPtrArray) frames = ls_analysis_frames(analysis, stack);
    guint site = frames->len > 0 ? ls_blame_find_site(analysis->blame, frames) : 0;
    gboolean same =
        self->frames && self->stack == stack && self->site == site && self->frames->len == frames->len;
    g_clear_pointer(&self->frames, g_ptr_array_unref);
    self->frames = g_steal_pointer(&frames);
    self->stack = stack;
    self->site = site;
    ls_analysis_keep(&self->analysis, analysis);
    if (!same) {
        /* A view takes far longer to follow thousands of insertions than to start afresh. */
        gtk_tree_view_set_model(self->view, NULL);
        gtk_tree_store_clear(self->store);
        fill(self);
        gtk_tree_view_set_model(self->view, GTK_TREE_MODEL(self->store));
        ls_stack_pane_select(self, site);
    }
}

typedef struct {
    GtkTreeView *view;
    int frame;
} Wanted;

static gboolean select_if_wanted(GtkTreeModel *model, GtkTreePath *path, GtkTreeIter *row, gpointer data)
{
    const Wanted *wanted = data;
    int frame = NO_FRAME;
    gtk_tree_model_get(model, row, COLUMN_FRAME, &frame, -1);
    if (frame != wanted->frame)
        return FALSE;
    gtk_tree_view_expand_to_path(wanted->view, path);
    gtk_tree_view_set_cursor(wanted->view, path, NULL, FALSE);
    return TRUE;
}

void ls_stack_pane_select(LsStackPane *self, guint index)
{
    gtk_tree_model_foreach(GTK_TREE_MODEL(self->store), select_if_wanted, &(Wanted){self->view, (int)index});
}

static void forget_stack(LsStackPane *self)
{
    g_clear_pointer(&self->frames, g_ptr_array_unref);
    g_clear_pointer(&self->analysis, ls_analysis_unref);
}

void ls_stack_pane_clear(LsStackPane *self)
{
    forget_stack(self);
    gtk_tree_view_set_model(self->view, NULL);
    gtk_tree_store_clear(self->store);
    if (self->source)
        ls_source_pane_clear(self->source);
}

void ls_stack_pane_link(LsStackPane *self, LsSourcePane *source)
{
    g_set_weak_pointer(&self->source, source);
}

static int selected_frame(LsStackPane *self)
{
    GtkTreeIter row;
    int frame = NO_FRAME;
    if (self->frames && gtk_tree_selection_get_selected(gtk_tree_view_get_selection(self->view), NULL, &row))
        gtk_tree_model_get(GTK_TREE_MODEL(self->store), &row, COLUMN_FRAME, &frame, -1);
    return frame;
}

static void on_selection_changed(LsStackPane *self)
{
    int frame = selected_frame(self);
    if (frame == NO_FRAME || !self->source)
        return;
    const char *note = NULL;
    if ((guint)frame > self->site)
        note = _("called from here");
    else if ((guint)frame == self->site && !ls_profile_is_sampled(self->analysis->snapshot->profile))
        note = _("allocated here");
    ls_source_pane_show(self->source, self->analysis, g_ptr_array_index(self->frames, frame), note);
}

static void on_row_activated(LsStackPane *self, GtkTreePath *path)
{
    if (selected_frame(self) == NO_FRAME) {
        if (!gtk_tree_view_collapse_row(self->view, path))
            gtk_tree_view_expand_row(self->view, path, FALSE);
    } else if (self->source) {
        ls_source_pane_open_editor(self->source);
    }
}

/* A view without a size scrolls past the row that it is told to show. */
static void on_view_allocated(LsStackPane *self, const GtkAllocation *allocation)
{
    g_autoptr(GtkTreePath) cursor = NULL;
    gtk_tree_view_get_cursor(self->view, &cursor, NULL);
    if (cursor && allocation->height != self->view_height)
        gtk_tree_view_scroll_to_cell(self->view, cursor, NULL, TRUE, 0.5F, 0);
    self->view_height = allocation->height;
}

static void ls_stack_pane_dispose(GObject *object)
{
    LsStackPane *self = LS_STACK_PANE(object);
    g_clear_weak_pointer(&self->source);
    forget_stack(self);
    G_OBJECT_CLASS(ls_stack_pane_parent_class)->dispose(object);
}

static void ls_stack_pane_class_init(LsStackPaneClass *class)
{
    G_OBJECT_CLASS(class)->dispose = ls_stack_pane_dispose;
    LS_TEMPLATE(class, LsStackPane, "widgets/stack-pane.ui", view, store);
    LS_TEMPLATE_CALLBACKS(class, on_selection_changed, on_row_activated);
}

static void ls_stack_pane_init(LsStackPane *self)
{
    ls_template_init(self);
    g_signal_connect_swapped(self->view, "size-allocate", G_CALLBACK(on_view_allocated), self);
}
