#include "analysis.h"

#include "analysis/main-process.h"
#include "base/shared.h"

LsAnalysis *ls_analysis_new(LsSnapshot *snapshot, guint32 process_id)
{
    LsAnalysis *analysis = g_atomic_rc_box_new0(LsAnalysis);
    analysis->snapshot = ls_snapshot_ref(snapshot);
    analysis->functions = ls_functions_new(snapshot->symbols, (const char *const *)snapshot->skip);
    analysis->blame = analysis->functions->blame;
    analysis->process = ls_snapshot_find_process(snapshot, process_id);
    if (!analysis->process)
        analysis->process = ls_pick_main_process(snapshot, analysis->blame);
    analysis->diagnosis = ls_diagnose_process(snapshot, analysis->process, analysis->blame);
    return analysis;
}

static void clear_analysis(gpointer data)
{
    LsAnalysis *analysis = data;
    ls_diagnosis_free(analysis->diagnosis);
    ls_functions_unref(analysis->functions);
    ls_snapshot_unref(analysis->snapshot);
}

LS_DEFINE_REF_AND_UNREF(LsAnalysis, ls_analysis, clear_analysis)

void ls_analysis_keep(LsAnalysis **kept, LsAnalysis *analysis)
{
    LsAnalysis *old = *kept;
    *kept = analysis ? ls_analysis_ref(analysis) : NULL;
    if (old)
        ls_analysis_unref(old);
}

GPtrArray *ls_analysis_frames(const LsAnalysis *analysis, LsStackId stack)
{
    return ls_stack_frames(analysis->snapshot->symbols, analysis->process->stacks, stack);
}

const LsFrame *ls_analysis_site(const LsAnalysis *analysis, LsStackId stack)
{
    return ls_functions_site(analysis->functions, analysis->process->stacks, stack);
}

gboolean ls_analysis_knows_chain(const LsAnalysis *analysis, const LsChain *chain)
{
    for (guint i = 0; i < chain->steps->len; i++)
        if (g_array_index(chain->steps, LsHolder, i).stack >= analysis->process->stacks->len)
            return FALSE;
    return TRUE;
}
