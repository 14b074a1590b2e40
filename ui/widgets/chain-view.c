#include "widgets/chain-view.h"

#include "snapshot/wording.h"

#include <glib/gi18n.h>

struct _LsChainView {
    GtkListBox parent_instance;
    GArray *steps; /* Step, one for each row */
};

typedef struct {
    const char *sign;
    char *text;
    LsStackId stack; /* LS_STACK_ROOT if the step is no block */
} Step;

G_DEFINE_FINAL_TYPE(LsChainView, ls_chain_view, GTK_TYPE_LIST_BOX)

static guint stack_activated;

static void clear_step(gpointer data)
{
    g_free(((Step *)data)->text);
}

static GArray *new_steps(void)
{
    GArray *steps = g_array_new(FALSE, TRUE, sizeof(Step));
    g_array_set_clear_func(steps, clear_step);
    return steps;
}

static GArray *describe_chain(const LsAnalysis *analysis, const LsChain *chain)
{
    GArray *steps = new_steps();
    for (guint i = 0; i < chain->steps->len; i++) {
        const LsHolder *holder = &g_array_index(chain->steps, LsHolder, i);
        gboolean block = holder->kind == LS_HOLDER_BLOCK;
        if (i == 0 && block && !chain->cycle) {
            Step lost = {"✕", g_strdup(_("Nothing points at the first of these, so all are lost"))};
            g_array_append_val(steps, lost);
        }
        const LsFrame *site = block ? ls_analysis_site(analysis, holder->stack) : NULL;
        Step step = {i == 0 ? "●" : "↳", ls_format_holder(analysis->snapshot->symbols, holder, site),
                     block ? holder->stack : LS_STACK_ROOT};
        g_array_append_val(steps, step);
    }
    if (chain->cycle) {
        Step ring = {"↺", g_strdup(_("The last points back at the first, and nothing else holds the ring"))};
        g_array_append_val(steps, ring);
    }
    return steps;
}

static gboolean same_steps(const GArray *a, const GArray *b)
{
    for (guint i = 0; i < MIN(a->len, b->len); i++) {
        const Step *x = &g_array_index(a, Step, i), *y = &g_array_index(b, Step, i);
        if (x->stack != y->stack || !g_str_equal(x->text, y->text))
            return FALSE;
    }
    return a->len == b->len;
}

static GtkWidget *make_row(const Step *step)
{
    GtkWidget *box = g_object_new(GTK_TYPE_BOX, "spacing", 6, "margin", 3, "margin-start", 8, NULL);
    GtkWidget *sign = g_object_new(GTK_TYPE_LABEL, "label", step->sign, "width-chars", 2, NULL);
    GtkWidget *text = g_object_new(GTK_TYPE_LABEL, "label", step->text, "xalign", 0.0, "ellipsize",
                                   PANGO_ELLIPSIZE_MIDDLE, NULL);
    gtk_style_context_add_class(gtk_widget_get_style_context(sign), "dim-label");
    gtk_container_add(GTK_CONTAINER(box), sign);
    gtk_container_add(GTK_CONTAINER(box), text);

    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable",
                                  step->stack != LS_STACK_ROOT, "tooltip-text", step->text, NULL);
    atk_object_set_name(gtk_widget_get_accessible(row), step->text);
    gtk_widget_show_all(row);
    return row;
}

void ls_chain_view_clear(LsChainView *self)
{
    gtk_container_foreach(GTK_CONTAINER(self), (GtkCallback)(GCallback)gtk_widget_destroy, NULL);
    g_array_set_size(self->steps, 0);
}

void ls_chain_view_show(LsChainView *self, const LsAnalysis *analysis, const LsChain *chain)
{
    g_autoptr(GArray) steps = describe_chain(analysis, chain);
    if (same_steps(steps, self->steps))
        return;
    ls_chain_view_clear(self);
    g_array_unref(self->steps);
    self->steps = g_steal_pointer(&steps);
    for (guint i = 0; i < self->steps->len; i++)
        gtk_container_add(GTK_CONTAINER(self), make_row(&g_array_index(self->steps, Step, i)));
}

static void row_activated(GtkListBox *box, GtkListBoxRow *row)
{
    LsChainView *self = LS_CHAIN_VIEW(box);
    const Step *step = &g_array_index(self->steps, Step, gtk_list_box_row_get_index(row));
    g_signal_emit(self, stack_activated, 0, step->stack);
}

static void finalize(GObject *object)
{
    g_array_unref(LS_CHAIN_VIEW(object)->steps);
    G_OBJECT_CLASS(ls_chain_view_parent_class)->finalize(object);
}

static void ls_chain_view_class_init(LsChainViewClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    GTK_LIST_BOX_CLASS(class)->row_activated = row_activated;
    stack_activated = g_signal_new("stack-activated", LS_TYPE_CHAIN_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void ls_chain_view_init(LsChainView *self)
{
    self->steps = new_steps();
    gtk_list_box_set_selection_mode(GTK_LIST_BOX(self), GTK_SELECTION_NONE);
    atk_object_set_name(gtk_widget_get_accessible(GTK_WIDGET(self)), _("Chain of holders"));
}
