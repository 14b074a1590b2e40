#include "subject.h"

#include "analysis/main-process.h"

LsSubject *ls_subject_new(LsSnapshot *snapshot, guint32 process_id)
{
    LsSubject *subject = g_atomic_rc_box_new0(LsSubject);
    subject->snapshot = ls_snapshot_ref(snapshot);
    subject->functions = ls_functions_new(snapshot->symbols, (const char *const *)snapshot->skip);
    subject->blame = subject->functions->blame;
    subject->process = ls_snapshot_find_process(snapshot, process_id);
    if (!subject->process)
        subject->process = ls_pick_main_process(snapshot, subject->blame);
    subject->diagnosis = ls_diagnose_process(snapshot, subject->process, subject->blame);
    return subject;
}

LsSubject *ls_subject_ref(LsSubject *subject)
{
    return g_atomic_rc_box_acquire(subject);
}

static void clear_subject(gpointer data)
{
    LsSubject *subject = data;
    ls_diagnosis_free(subject->diagnosis);
    ls_functions_unref(subject->functions);
    ls_snapshot_unref(subject->snapshot);
}

void ls_subject_unref(LsSubject *subject)
{
    g_atomic_rc_box_release_full(subject, clear_subject);
}

void ls_subject_keep(LsSubject **kept, LsSubject *subject)
{
    LsSubject *old = *kept;
    *kept = subject ? ls_subject_ref(subject) : NULL;
    if (old)
        ls_subject_unref(old);
}

GPtrArray *ls_subject_frames(const LsSubject *subject, LsStackId stack)
{
    return ls_stack_frames(subject->snapshot->symbols, subject->process->stacks, stack);
}

const LsFrame *ls_subject_site(const LsSubject *subject, LsStackId stack)
{
    g_autoptr(GPtrArray) frames = ls_subject_frames(subject, stack);
    return g_ptr_array_index(frames, ls_blame_find_site(subject->blame, frames));
}

gboolean ls_subject_knows_chain(const LsSubject *subject, const LsChain *chain)
{
    for (guint i = 0; i < chain->steps->len; i++)
        if (g_array_index(chain->steps, LsHolder, i).stack >= subject->process->stacks->len)
            return FALSE;
    return TRUE;
}
