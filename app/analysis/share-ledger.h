/* Finds the shares of a timeline's points: what each line of code that is blamed holds, through however many
 * stacks. It never waits for names; a point that came before them is amended later. One thread at a time may
 * use it. */
#pragma once

#include "analysis/functions.h"

typedef struct LsShareLedger LsShareLedger;

/* Keeps a reference to a heap's growing arrays of LsStackNode and LsSite. */
LsShareLedger *ls_share_ledger_new(GArray *stacks, GArray *sites);
void ls_share_ledger_free(LsShareLedger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsShareLedger, ls_share_ledger_free)

/* Amends those of the LsTimelinePoint in `points` that were waiting for these names. Each `functions` names
 * at least the locations that the one before did. */
void ls_share_ledger_amend(LsShareLedger *ledger, const LsFunctions *functions, GArray *points);

/* Does the same, unless `functions` is NULL, and fills the last point's `top` from the sites as they are now.
 * Sites that it has no name or no time for are left out, so a share is never too large. */
void ls_share_ledger_fill(LsShareLedger *ledger, const LsFunctions *functions, GArray *points);

/* The seconds to leave between two points, if they are to take less than a hundredth of the time. */
double ls_share_ledger_interval(const LsShareLedger *ledger);

gboolean ls_share_ledger_awaits_names(const LsShareLedger *ledger);
