/* What the tests of the commands share. */
#pragma once

#include "support/scratch.h"

/* Compiles programs/orders.c, as ./orders. */
void build_orders(void);

/* Runs the CLI, which must refuse with status 125 and those words. */
void assert_refused(const char *const *arguments, const char *words);

/* Asserts that a script succeeds, and prints exactly that. */
void assert_prints(const char *script, const char *expected);
