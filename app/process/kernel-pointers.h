/* A program may leave its only pointer to a block with the kernel, which hands it back with an event. */
#pragma once

#include "process/image.h"

/* As ls_image_list_kernel_pointers(). `tid` is any live thread of the process. */
GArray *ls_list_kernel_pointers(int pid, int tid, const GArray *mappings, guint *n_unseen);
