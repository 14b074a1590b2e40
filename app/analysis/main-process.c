#include "analysis/main-process.h"

#include "symbols/symbolizer.h"

static gboolean has_nothing_to_report(const LsSnapshot *snapshot, const LsDiagnosis *diagnosis,
                                      const LsProcess *process)
{
    if (diagnosis->kind == LS_DIAGNOSIS_NOT_CHECKED)
        return !snapshot->leak_check || process->status.state == LS_PROCESS_RUNNING;
    return diagnosis->kind >= LS_DIAGNOSIS_NO_LEAKS;
}

static guint64 size_of(const LsProcess *process)
{
    return process->status.heap.peak_bytes + process->status.samples;
}

const LsProcess *ls_pick_main_process(const LsSnapshot *snapshot, const LsBlame *blame)
{
    g_autoptr(LsDiagnosis) worst = ls_diagnose_snapshot(snapshot, blame);
    const LsProcess *chosen = ls_snapshot_find_process(snapshot, worst->process_id);
    if (!has_nothing_to_report(snapshot, worst, chosen) || !chosen->executable ||
        !ls_path_is_system(chosen->executable))
        return chosen;
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(snapshot->processes, i);
        if (size_of(process) > size_of(chosen))
            chosen = process;
    }
    return chosen;
}
