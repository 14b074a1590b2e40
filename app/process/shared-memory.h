/* Reads the pages of a live process's shared mapping that the kernel has taken out of its page tables. */
#pragma once

#include "process/image.h"

/* As ls_image_read_paged_out(). `tid` is a live thread, and `memory` is its open "mem" file. */
void ls_shared_memory_read(int tid, int memory, const LsMapping *mapping, guint64 *budget, LsVisitBytes visit,
                           gpointer data);
