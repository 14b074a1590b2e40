/* The pointer to an object leads past its private data, which has the only pointer to the block. */
#include "common.h"

#include <glib-object.h>

typedef GObject Box;
typedef GObjectClass BoxClass;
typedef struct {
    void *contents[20];
} BoxPrivate;

G_DEFINE_TYPE_WITH_PRIVATE(Box, box, G_TYPE_OBJECT)

static void box_class_init(BoxClass *class)
{
}

static void box_init(Box *box)
{
    ((BoxPrivate *)box_get_instance_private(box))->contents[0] = make_block();
}

int main(int argc, char **argv)
{
    static Box *volatile box;
    box = g_object_new(box_get_type(), NULL);
    if (!is_held(argv))
        g_object_unref(box);
    return 0;
}
