/* CPython recycles memory without clearing it, and so is full of old pointers. Those are struck out that lie
 * where its own records show that it keeps nothing. */
#pragma once

#include "scan/scan.h"

/* After the reading, while the image still stands still. */
void ls_python_drop_leftovers(LsScan *scan, const LsImage *image);
