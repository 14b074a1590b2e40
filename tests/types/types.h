/* Asserts on the types in the last check of a run. Leaks and chains are known by their site's function,
 * without its parameters. */
#pragma once

#include "support/workshop.h"

/* `type` may be NULL. Returns the leak. */
JsonObject *assert_lost(const CliRun *run, const char *function, const char *type);

gint64 count_of_type(JsonObject *process, const char *type);

/* Some chain from that function matches `pattern` as "root.field > type.field > type", in which a block has
 * its role or "?" if it has no type. */
void assert_held(const CliRun *run, const char *function, const char *pattern);
