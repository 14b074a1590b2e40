/* Arrays with an entry for each of very many blocks or stacks. */
#pragma once

#include <glib.h>

/* Zeroed, and to be freed with g_free(). It asks for huge pages, as such arrays are read at random. Never
 * NULL. */
gpointer ls_large_array_new(gsize length, gsize element_size);

/* Has the kernel provide the pages, from the last to the first, while another thread fills the array. */
void ls_large_array_populate(gpointer array, gsize bytes);
