/* Learns where a library keeps a flag from the function that returns it. */
#pragma once

#include <glib.h>

/* For the code of a function that loads a byte of a struct and returns one bit of it: that bit's number in
 * the struct. Otherwise -1. */
int ls_find_returned_bit(const guint8 *code, gsize size);
