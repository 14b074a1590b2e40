/* What the window shows at one moment: one process of one snapshot. Immutable, so threads may share it. A
 * widget keeps a reference for as long as it points into the snapshot. */
#pragma once

#include "analysis/diagnosis.h"
#include "analysis/functions.h"

typedef struct {
    LsSnapshot *snapshot;
    const LsProcess *process;
    LsFunctions *functions;
    LsBlame *blame;         /* that of `functions` */
    LsDiagnosis *diagnosis; /* of the process */
} LsSubject;

/* Slow. If no process has that id, it takes that of ls_pick_main_process(). */
LsSubject *ls_subject_new(LsSnapshot *snapshot, guint32 process_id);
LsSubject *ls_subject_ref(LsSubject *subject);
void ls_subject_unref(LsSubject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsSubject, ls_subject_unref)

/* Makes `*kept` a reference to `subject`. Either may be NULL. */
void ls_subject_keep(LsSubject **kept, LsSubject *subject);

/* As ls_stack_frames(), for a stack of the subject's process. */
GPtrArray *ls_subject_frames(const LsSubject *subject, LsStackId stack);

/* The frame that a stack is named for. */
const LsFrame *ls_subject_site(const LsSubject *subject, LsStackId stack);

/* A session's answer can come before the snapshot that has its stacks. */
gboolean ls_subject_knows_chain(const LsSubject *subject, const LsChain *chain);
