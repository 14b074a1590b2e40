#include "pages/heap/heap-filter.h"

#include "base/text-safe.h"
#include "template.h"

#include <glib/gi18n.h>

struct _LsHeapFilter {
    GtkMenuButton parent_instance;
    GtkComboBox *field, *thread;
    GtkToggleButton *fold;
    gboolean filling;
};

G_DEFINE_FINAL_TYPE(LsHeapFilter, ls_heap_filter, GTK_TYPE_MENU_BUTTON)

static guint changed_signal;

static gboolean folds(LsHeapFilter *self)
{
    return gtk_toggle_button_get_active(self->fold) && gtk_widget_get_sensitive(GTK_WIDGET(self->fold));
}

static void show_whether_narrowed(LsHeapFilter *self)
{
    gboolean narrowed = gtk_combo_box_get_active(self->thread) > 0 || folds(self);
    g_object_set(self, "use-underline", TRUE, "label", narrowed ? _("_Filter (on)") : _("_Filter"), NULL);
}

static void emit_changed(LsHeapFilter *self)
{
    if (self->filling)
        return;
    show_whether_narrowed(self);
    g_signal_emit(self, changed_signal, 0);
}

static char *name_thread(const LsThread *thread)
{
    if (!thread->tid)
        return g_strdup(_("All later threads"));
    g_autofree char *raw = g_strndup(thread->name, sizeof thread->name);
    g_autofree char *name = ls_text_safe(raw);
    return g_strdup_printf("%s (%d)", name, thread->tid);
}

void ls_heap_filter_set_threads(LsHeapFilter *self, const GArray *threads)
{
    GtkTreeModel *model = gtk_combo_box_get_model(self->thread);
    self->filling = TRUE;
    if (!threads) {
        gtk_combo_box_text_remove_all(GTK_COMBO_BOX_TEXT(self->thread));
        gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(self->thread), _("All threads"));
        gtk_combo_box_set_active(self->thread, 0);
        show_whether_narrowed(self);
    }
    /* Threads are only ever added or renamed. */
    for (guint i = 0; threads && i < threads->len; i++) {
        g_autofree char *name = name_thread(&g_array_index(threads, LsThread, i));
        g_autofree char *old = NULL;
        GtkTreeIter iter;
        if (!gtk_tree_model_iter_nth_child(model, &iter, NULL, (int)i + 1)) {
            gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(self->thread), name);
            continue;
        }
        gtk_tree_model_get(model, &iter, 0, &old, -1);
        if (!g_str_equal(old, name))
            gtk_list_store_set(GTK_LIST_STORE(model), &iter, 0, name, -1);
    }
    self->filling = FALSE;
}

void ls_heap_filter_allow_folding(LsHeapFilter *self, gboolean allowed)
{
    if (allowed == gtk_widget_get_sensitive(GTK_WIDGET(self->fold)))
        return;
    gtk_widget_set_sensitive(GTK_WIDGET(self->fold), allowed);
    show_whether_narrowed(self);
}

void ls_heap_filter_read(LsHeapFilter *self, LsCostQuery *query)
{
    int thread = gtk_combo_box_get_active(self->thread);
    query->thread = thread > 0 ? thread - 1 : LS_ALL_THREADS;
    query->filter_field = gtk_combo_box_get_active(self->field);
    query->fold_libraries = folds(self);
}

/* GtkButton resets its label after the instance has been initialised. */
static void constructed(GObject *object)
{
    G_OBJECT_CLASS(ls_heap_filter_parent_class)->constructed(object);
    ls_heap_filter_set_threads(LS_HEAP_FILTER(object), NULL);
}

static void ls_heap_filter_class_init(LsHeapFilterClass *class)
{
    G_OBJECT_CLASS(class)->constructed = constructed;
    changed_signal =
        g_signal_new("changed", LS_TYPE_HEAP_FILTER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    LS_TEMPLATE(class, LsHeapFilter, "pages/heap/heap-filter.ui", field, thread, fold);
    LS_TEMPLATE_CALLBACKS(class, emit_changed);
}

static void ls_heap_filter_init(LsHeapFilter *self)
{
    self->filling = TRUE;
    ls_template_init(self);
}
