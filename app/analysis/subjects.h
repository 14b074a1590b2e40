/* What `leakscope-cli explain` asks about. */
#pragma once

#include "snapshot/snapshot.h"

enum { LS_MOST_SUBJECTS = 5 };

typedef struct {
    const LsProcess *process;
    LsStackId stack;
    guint64 bytes;
    gboolean is_lost; /* or else growing */
    gboolean is_own;  /* its site is the user's code */
} LsSubject;

/* LsSubject, largest first: the leaks, or else the growth; and of those the user's own, if any are. A stack
 * that several processes share comes once. Bystanders count only when alone. */
GArray *ls_choose_subjects(const LsSnapshot *snapshot, gboolean only_running);
