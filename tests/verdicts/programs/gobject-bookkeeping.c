/* "NAME COUNT" makes that many objects that nothing but GLib's bookkeeping points at, or that are held in a
 * way that resembles it. */
#include "common.h"
#include "preload/leakscope.h"

#include <glib-object.h>

enum { MOST = 10 };

typedef struct {
    int serial;
    GObject *object;
    GWeakRef ref;
} Watcher;

GObject *survivor; /* it lives to the end */
gpointer weak_pointers[MOST], kept[MOST];
GWeakRef weak_refs[MOST][3];

static void ignore(void)
{
}

OWN_FRAME static GObject *make_object(void)
{
    GObject *object = g_object_new(G_TYPE_OBJECT, NULL);
    use(object);
    return object;
}

static void handler(int i)
{
    g_signal_connect(make_object(), "notify", ignore, make_block());
}

static void disconnected(int i)
{
    GObject *object = make_object();
    g_signal_handler_disconnect(object, g_signal_connect(object, "notify", ignore, NULL));
}

static void weak_ref(int i)
{
    g_weak_ref_init(&weak_refs[i][0], make_object());
}

static void several_weak_refs(int i)
{
    GObject *object = make_object();
    Watcher *watcher = kept[i] = g_new0(Watcher, 1);
    g_weak_ref_init(&watcher->ref, object);
    for (int j = 0; j < 3; j++)
        g_weak_ref_init(&weak_refs[i][j], object);
}

static void weak_pointer(int i)
{
    weak_pointers[i] = make_object();
    g_object_add_weak_pointer(weak_pointers[i], &weak_pointers[i]);
}

static void weak_member(int i)
{
    Watcher *watcher = kept[i] = g_new0(Watcher, 1);
    g_set_weak_pointer(&watcher->object, make_object());
}

/* The survivor knows where the watcher's weak references are. */
static void lost_watcher(int i)
{
    Watcher *watcher = g_new0(Watcher, 1);
    g_set_weak_pointer(&watcher->object, survivor);
    g_weak_ref_init(&watcher->ref, survivor);
}

static void watched(int i)
{
    g_signal_connect_object(survivor, "notify", ignore, make_object(), 0);
}

static void watched_instance(int i)
{
    g_signal_connect_object(make_object(), "notify", ignore, survivor, 0);
}

static void bound(int i)
{
    GSignalGroup *source = g_signal_group_new(G_TYPE_OBJECT);
    kept[i] = g_binding_group_new();
    g_object_bind_property(source, "target", kept[i], "source", G_BINDING_DEFAULT);
}

/* From here on, nothing is lost. */
static void handler_data(int i)
{
    g_signal_connect(survivor, "notify", ignore, make_block());
    g_signal_connect(survivor, "notify", ignore, make_object());
    g_signal_connect_data(survivor, "notify", ignore, make_object(), (GClosureNotify)ignore, 0);
}

static void binding(int i)
{
    GObject **pair = kept[i] = g_new(GObject *, 2);
    pair[0] = G_OBJECT(g_binding_group_new());
    pair[1] = G_OBJECT(g_binding_group_new());
    g_object_bind_property(pair[0], "source", pair[1], "source", G_BINDING_DEFAULT);
}

static void weak_notify_data(int i)
{
    GObject **copy = g_new(GObject *, 1);
    *copy = survivor;
    g_object_weak_ref(survivor, (GWeakNotify)(void (*)(void))g_free, copy);
    g_object_weak_ref(survivor, (GWeakNotify)(void (*)(void))g_object_unref, make_object());
}

/* As in a language binding, whose wrapper owns the object. */
static void toggle_ref(int i)
{
    GObject **wrapper = kept[i] = g_new(GObject *, 1);
    *wrapper = make_object();
    g_object_add_toggle_ref(*wrapper, (GToggleNotify)ignore, wrapper);
    g_object_weak_ref(*wrapper, (GWeakNotify)ignore, wrapper);
    g_object_unref(*wrapper);
}

static void owning_closure(int i)
{
    GObject *object = make_object();
    GClosure *closure = g_cclosure_new(ignore, object, (GClosureNotify)ignore);
    g_object_watch_closure(object, closure);
    g_signal_connect_closure(survivor, "notify", closure, FALSE);
}

/* Its class and its qdata lead back to itself, or nowhere. */
static void damaged(int i)
{
    GObject *object = kept[i] = make_object();
    g_signal_connect(object, "notify", ignore, make_block());
    object->g_type_instance.g_class = i % 2 ? (GTypeClass *)object : GINT_TO_POINTER(i);
    object->qdata = i % 3 ? (GData *)object : (GData *)survivor;
}

static gpointer churn(gpointer unused)
{
    for (GObject *objects[100] = {0};;) {
        GObject **place = &objects[g_random_int_range(0, G_N_ELEMENTS(objects))];
        GWeakRef ref;
        g_clear_object(place);
        *place = make_object();
        g_weak_ref_init(&ref, *place);
        g_signal_connect_data(*place, "notify", ignore, make_block(), (GClosureNotify)(void (*)(void))free,
                              0);
        g_signal_connect_object(survivor, "notify", ignore, *place, 0);
        g_weak_ref_clear(&ref);
    }
    return NULL;
}

/* Checks stop the thread in the middle of GLib's changes. */
static void busy(int i)
{
    if (i == 0)
        start_thread(churn, NULL);
    for (int checks = 0; checks < 10; checks++)
        REQUIRE(!leakscope_check_now());
}

int main(int argc, char **argv)
{
#define CASE(function)                                                                                       \
    {                                                                                                        \
#function, function                                                                                  \
    }
    static const struct {
        const char *name;
        void (*make)(int i);
    } cases[] = {CASE(handler),
                 CASE(disconnected),
                 CASE(weak_ref),
                 CASE(several_weak_refs),
                 CASE(weak_pointer),
                 CASE(weak_member),
                 CASE(lost_watcher),
                 CASE(watched),
                 CASE(watched_instance),
                 CASE(bound),
                 CASE(handler_data),
                 CASE(binding),
                 CASE(weak_notify_data),
                 CASE(toggle_ref),
                 CASE(owning_closure),
                 CASE(damaged),
                 CASE(busy)};
    survivor = make_object();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (int n = 0; strcmp(cases[i].name, argv[1]) == 0 && n < atoi(argv[2]); n++)
            cases[i].make(n);
    }
    return 0;
}
