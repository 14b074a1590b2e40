/* What the window shows at one moment: one process of one snapshot, with its functions and diagnosis.
 * Immutable, so threads may share it. A widget keeps a reference for as long as it points into the snapshot.
 */
#pragma once

#include "analysis/diagnosis.h"
#include "analysis/functions.h"

typedef struct {
    LsSnapshot *snapshot;
    const LsProcess *process;
    LsFunctions *functions;
    LsBlame *blame;         /* that of `functions` */
    LsDiagnosis *diagnosis; /* of the process */
} LsAnalysis;

/* Slow. If no process has that id, it takes the one from ls_pick_main_process(). */
LsAnalysis *ls_analysis_new(LsSnapshot *snapshot, guint32 process_id);
LsAnalysis *ls_analysis_ref(LsAnalysis *analysis);
void ls_analysis_unref(LsAnalysis *analysis);

/* Makes `*kept` a reference to `analysis`. Either may be NULL. */
void ls_analysis_keep(LsAnalysis **kept, LsAnalysis *analysis);

/* As ls_stack_frames(), for a stack of the analysis's process. */
GPtrArray *ls_analysis_frames(const LsAnalysis *analysis, LsStackId stack);

/* The frame that a stack is named for. */
const LsFrame *ls_analysis_site(const LsAnalysis *analysis, LsStackId stack);

/* Whether the snapshot has the chain's stacks. A chain from the session can be newer than the snapshot. */
gboolean ls_analysis_knows_chain(const LsAnalysis *analysis, const LsChain *chain);
