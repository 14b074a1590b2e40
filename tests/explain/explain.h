/* What the tests of this folder share. They build their programs from programs/. */
#pragma once

#include "support/workshop.h"

/* Runs `explain` on a command, which must lose memory and print in each run what it prints alone. */
CliRun *explain(const char *const *command);

/* The largest leak of the first process that has one. */
JsonObject *find_explained_leak(const CliRun *run);
