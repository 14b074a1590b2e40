/* The image of a small process that stands still. The kernel's details of each mapping, and a question for
 * each run of pages, would take most of its check, so this asks about all its pages at once. */
#pragma once

#include "process/image.h"

/* Takes `live`, and returns it as it is unless the process is small and has only ordinary mappings. A copy
 * cannot be made from the result, which does not say how the mappings fare in a fork. */
LsImage *ls_small_image_try(LsImage *live);
