/* Which process of a run to show, where only one can be shown at a time. */
#pragma once

#include "analysis/diagnosis.h"

/* The one with the worst diagnosis. If that is a system program with nothing to report, such as the shell
 * of a wrapper script, the process with the largest heap or the most samples takes its place. */
const LsProcess *ls_pick_main_process(const LsSnapshot *snapshot, const LsBlame *blame);
