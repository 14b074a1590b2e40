/* Finds the lines of code that held the most at each point of a timeline. */
#pragma once

#include "analysis/functions.h"

/* Fills each point's `top`. `stack_bytes` is from ls_timeline_export(). */
void ls_shares_fill(const LsFunctions *functions, const GPtrArray *stack_bytes, LsProcess *process);
