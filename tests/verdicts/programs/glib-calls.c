/* Loses memory from GLib's wrappers, and a slice, which GLib before 2.76 would cut from a page of its own. */
#include "common.h"

#include <glib.h>

int main(void)
{
    g_slice_free1(48, g_slice_alloc(48));
    use(g_slice_alloc(48));
    use(g_strdup_printf("%d", 1234));
    use(g_new0(int, 100));
    return 0;
}
