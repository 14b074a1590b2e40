/* Uses what the default suppressions cover, and loses an object and, in a callback of GObject's, 33 bytes. */
#include <glib-object.h>

typedef GObject Widget;
typedef GObjectClass WidgetClass;

typedef struct {
    char state[200];
} WidgetPrivate;

G_DEFINE_TYPE_WITH_PRIVATE(Widget, widget, G_TYPE_OBJECT)

static void *volatile kept;

static void widget_class_init(WidgetClass *class)
{
    kept = g_malloc(33);
}

static void widget_init(Widget *widget)
{
}

static void lose_widget(void)
{
    kept = g_object_new(widget_get_type(), NULL);
}

int main(void)
{
    lose_widget();
    kept = g_object_new(widget_get_type(), NULL);
    g_signal_connect(kept, "notify", lose_widget, NULL);
    for (int i = 0; i < 10000; i++) {
        g_autofree char *name = g_strdup_printf("name-%d", i);
        if (i < 5000)
            g_quark_from_string(name);
        else
            g_intern_string(name);
    }
    return 0;
}
