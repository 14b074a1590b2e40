/* A small core file of a real process, for the fuzzers to damage. */
#pragma once

#include "process/image.h"

/* Compiles and runs programs/small-heap.c, and lays its memory out as the kernel would dump it. */
GBytes *sample_core_make(void);

/* NULL if the reader refuses it. */
LsImage *sample_core_open(gconstpointer bytes, gsize size);
