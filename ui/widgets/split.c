#include "widgets/split.h"

typedef struct {
    GtkOrientation orientation;
    double share; /* 0 to fit the first child */
    gboolean placed;
} Split;

static gboolean redo_layout(GtkWidget *paned, GdkFrameClock *clock, gpointer unused)
{
    gtk_widget_queue_resize(paned);
    return G_SOURCE_REMOVE;
}

/* From here on GTK keeps the proportion, since both children may resize. */
static void place(GtkPaned *paned, GtkAllocation *allocation, Split *split)
{
    if (split->placed || !split->share || !gtk_widget_get_mapped(gtk_paned_get_child2(paned)))
        return;
    int size = split->orientation == GTK_ORIENTATION_HORIZONTAL ? allocation->width : allocation->height;
    split->placed = TRUE;
    gtk_paned_set_position(paned, (int)(size * split->share));
    gtk_widget_add_tick_callback(GTK_WIDGET(paned), redo_layout, NULL, NULL);
}

void ls_split(GtkPaned *paned, GtkOrientation orientation, double share)
{
    Split *split = g_object_get_data(G_OBJECT(paned), "split");
    if (!split) {
        split = g_new0(Split, 1);
        g_object_set_data_full(G_OBJECT(paned), "split", split, g_free);
        g_signal_connect(paned, "size-allocate", G_CALLBACK(place), split);
    } else if (split->orientation == orientation && split->share == share) {
        return;
    }
    *split = (Split){orientation, share};
    gtk_orientable_set_orientation(GTK_ORIENTABLE(paned), orientation);
    gtk_container_child_set(GTK_CONTAINER(paned), gtk_paned_get_child1(paned), "resize", share > 0, NULL);
    if (!share)
        gtk_paned_set_position(paned, -1);
    gtk_widget_queue_resize(GTK_WIDGET(paned));
}

void ls_split_to_fit(GtkPaned *paned)
{
    ls_split(paned, GTK_ORIENTATION_VERTICAL, 0);
}
