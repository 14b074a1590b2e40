#include "common.h"

#include <gio/gio.h>
#include <unistd.h>

G_DECLARE_FINAL_TYPE(NoteDoc, note_doc, NOTE, DOC, GObject)

struct _NoteDoc {
    GObject parent;
    GObject *view;
};

typedef struct {
    long secrets[5];
} NoteDocPrivate;

G_DEFINE_TYPE_WITH_PRIVATE(NoteDoc, note_doc, G_TYPE_OBJECT)

static void note_doc_class_init(NoteDocClass *class)
{
}

static void note_doc_init(NoteDoc *doc)
{
}

static GSimpleAction *action;

OWN_FRAME static void lose_doc(void)
{
    use(g_object_ref(g_object_new(note_doc_get_type(), NULL)));
}

OWN_FRAME static void lose_plain(void)
{
    use(g_object_new(G_TYPE_OBJECT, NULL));
}

OWN_FRAME static void lose_spec(void)
{
    use(g_param_spec_int("size", NULL, NULL, 0, 1, 0, G_PARAM_READABLE));
}

OWN_FRAME static void lose_cycle(void)
{
    NoteDoc *doc = g_object_new(note_doc_get_type(), NULL);
    NoteDoc *other = g_object_new(note_doc_get_type(), NULL);
    doc->view = G_OBJECT(other);
    other->view = G_OBJECT(doc);
}

static void on_change(GObject *object, GParamSpec *spec, gpointer data)
{
}

/* Its handler points back at it, which is not why it leaks. */
OWN_FRAME static void lose_listener(void)
{
    GObject *doc = g_object_new(note_doc_get_type(), NULL);
    g_signal_connect(doc, "notify", G_CALLBACK(on_change), doc);
}

/* The pointer to its class leads nowhere, to itself, to a copy of the class, or to a class of another size.
 */
OWN_FRAME static void lose_damaged(void)
{
    static int round;
    static gpointer copy;
    GTypeInstance *doc = g_object_new(note_doc_get_type(), NULL);
    char *class = (char *)doc->g_class;
    copy = copy ? copy : g_memdup2(class, sizeof(NoteDocClass));
    void *wrong[REPEATS] = {NULL,
                            (void *)8,
                            (void *)-16L,
                            doc,
                            class + 8,
                            class - 16,
                            copy,
                            action,
                            (void *)note_doc_get_type(),
                            G_OBJECT_GET_CLASS(action)};
    doc->g_class = wrong[round++];
}

static gboolean autosave(gpointer doc)
{
    return G_SOURCE_CONTINUE;
}

OWN_FRAME static gpointer make_saved(void)
{
    gpointer doc = g_object_new(note_doc_get_type(), NULL);
    use(doc);
    return doc;
}

OWN_FRAME static gpointer make_follower(void)
{
    gpointer doc = g_object_new_with_properties(note_doc_get_type(), 0, NULL, NULL);
    use(doc);
    return doc;
}

OWN_FRAME static void keep_docs(void)
{
    g_timeout_add_seconds(30, autosave, make_saved());
    g_signal_connect(action, "notify::enabled", G_CALLBACK(on_change), make_follower());
}

/* With an argument, it overwrites the class's own record of its type at the end. */
int main(int argc, char **argv)
{
    action = g_simple_action_new("save", NULL);
    void (*const functions[])(void) = {lose_doc,      lose_plain,   lose_spec, lose_cycle,
                                       lose_listener, lose_damaged, keep_docs};
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        repeat(functions[i]);
    if (argc > 1)
        G_TYPE_FROM_CLASS(g_type_class_peek(note_doc_get_type())) =
            argv[1][0] == 'o' ? G_TYPE_SIMPLE_ACTION : (GType)argv;
    return 0;
}
