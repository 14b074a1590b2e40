/* The explanations of a snapshot. Their locations are those of the snapshot's symbols. */
#pragma once

#include "snapshot/explanation.h"
#include "snapshot/snapshot.h"
#include "symbols/renamer.h"

/* NULL if nobody asked about that stack. */
const LsExplanation *ls_snapshot_find_explanation(const LsSnapshot *snapshot, guint32 process_id,
                                                  LsStackId subject);

/* Likewise; also NULL unless the leak is lost, since blocks of its stack may have other verdicts too. */
const LsExplanation *ls_snapshot_find_leak_explanation(const LsSnapshot *snapshot, const LsProcess *process,
                                                       const LsLeak *leak);

/* A copy with a copy of `explanation`, in the place of any of the same subject. The locations of
 * `explanation` are those of `symbols`, which may be of another run. */
LsSnapshot *ls_snapshot_with_explanation(const LsSnapshot *snapshot, const LsSymbols *symbols,
                                         const LsExplanation *explanation);

/* A copy with other names for the same locations, as from ls_renamer_apply(). */
LsSnapshot *ls_snapshot_with_names(const LsSnapshot *snapshot, LsSymbols *symbols);

/* Takes `snapshot`, and returns it with the better names that `renamer` has, which may be NULL. */
LsSnapshot *ls_snapshot_rename(LsSnapshot *snapshot, LsRenamer *renamer);

/* The frame at that position of one of the explanation's stacks; NULL if the stack is empty. */
const LsFrame *ls_explanation_frame(const LsSymbols *symbols, const LsExplanation *explanation,
                                    LsStackId stack, guint32 site);
