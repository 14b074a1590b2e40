/* A program may leave its only pointer to a block with the kernel, which hands it back with an event. */
#pragma once

#include <glib.h>

/* An array of guint64, or NULL if /proc would not tell. `tid` is any live thread of the process. */
GArray *ls_list_kernel_pointers(int pid, int tid);
