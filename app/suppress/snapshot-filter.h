/* Applies rules to a run that is over. */
#pragma once

#include "snapshot/snapshot.h"
#include "suppress/suppressions.h"

/* A copy in which the lost and possibly lost blocks that match are suppressed, with all that they hold. */
LsSnapshot *ls_snapshot_with_suppressions(const LsSnapshot *snapshot, LsSuppressions *suppressions);
