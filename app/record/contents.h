/* The first bytes of leaked blocks, for --show-contents. Nobody writes to a lost block, so a process need not
 * stand still for this. */
#pragma once

#include "process/image.h"
#include "snapshot/check.h"

/* Safe text on one line, for a block of a lost or possibly lost leak; or NULL. */
char *ls_read_contents(const LsImage *image, const LsLeak *leak);

/* For all its leaks. Nobody else may be reading the check yet. */
void ls_check_add_contents(LsCheck *check, const LsImage *image);
