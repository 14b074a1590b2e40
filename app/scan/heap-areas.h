/* Finds the allocator's memory, which holds no roots. */
#pragma once

#include "scan/areas.h"
#include "scan/block-list.h"

/* For ls_areas_survey(), once the mappings are classified. */
void ls_classify_heaps(LsAreas *areas, const LsImage *image, const LsHints *hints, LsHasBlocksFunc has_blocks,
                       gconstpointer data);

/* Tests what is assumed of glibc's malloc against the blocks, and looks for the heaps of any that lie
 * outside. What remains in doubt stays a root, and is noted in `areas`. */
void ls_verify_heaps(LsAreas *areas, const LsImage *image, const LsHints *hints, const LsBlockList *blocks);

/* A pool's blocks and another allocator's have no header of glibc's. */
gboolean ls_block_is_glibcs(const LsAreas *areas, const LsHints *hints, const LsGraphBlock *block);
