/* Splits a running process's resident memory into its parts. */
#pragma once

#include "scan/target.h"

/* Returns FALSE if the process is gone or closed to us. */
gboolean ls_measure_resident(const LsTarget *target, LsResident *resident);
