/* The one plain sentence that every report and the window open with: where the memory went.
 */
#pragma once

#include "snapshot/snapshot.h"
#include "symbols/blame.h"

/* The most severe comes first. A run gets the most severe diagnosis of its processes. */
typedef enum {
    LS_DIAGNOSIS_LOST,
    LS_DIAGNOSIS_INCOMPLETE,   /* the last check could not see everything */
    LS_DIAGNOSIS_GROWING,      /* still held, and rising from check to check */
    LS_DIAGNOSIS_OUTSIDE_HEAP, /* in the program's own mappings, or in thread stacks */
    LS_DIAGNOSIS_ALLOCATOR,    /* freed, but kept by the allocator */
    LS_DIAGNOSIS_NOT_RECORDED,
    LS_DIAGNOSIS_NOT_CHECKED, /* still running, killed, detached, or checks are off */
    LS_DIAGNOSIS_POSSIBLE,    /* only possible leaks */
    LS_DIAGNOSIS_NO_LEAKS,
    LS_DIAGNOSIS_SAMPLES,  /* a time or cycles profile */
    LS_DIAGNOSIS_ACCESSES, /* an access profile in which nothing worse was found */
    LS_N_DIAGNOSIS_KINDS,
} LsDiagnosisKind;

typedef struct {
    LsDiagnosisKind kind;
    char *sentence; /* translated plain text in valid UTF-8, on one line, with its full stop */

    guint32 process_id;  /* of the process that it speaks of */
    LsStackId stack;     /* the stack most to blame, in that process; LS_STACK_ROOT if there is none */
    const LsFrame *site; /* of that stack, in the snapshot's symbols; or NULL */
    guint64 bytes;       /* the amount that the sentence gives, or 0 */
} LsDiagnosis;

/* `blame` is made from the snapshot's symbols. */
LsDiagnosis *ls_diagnose_process(const LsSnapshot *snapshot, const LsProcess *process, const LsBlame *blame);

/* For the whole run. Bystanders count only if there is nothing else, and the leaks of system tools never. */
LsDiagnosis *ls_diagnose_snapshot(const LsSnapshot *snapshot, const LsBlame *blame);

void ls_diagnosis_free(LsDiagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsDiagnosis, ls_diagnosis_free)

/* The untranslated word that files use: "lost", "growing", "outside-heap" and so on. */
const char *ls_diagnosis_key(LsDiagnosisKind kind);
