/* Tells from an access profile which memory a program uses, and which it hardly does. */
#pragma once

#include "analysis/functions.h"

typedef enum {
    LS_USE_HOT,
    LS_USE_COLD,
    LS_USE_UNTOUCHED,
    LS_USE_UNKNOWN, /* not hot, but the code that uses it may not be instrumented */
} LsUse;

/* The blocks of one stack, over all threads. */
typedef struct {
    LsStackId stack;
    LsAccess access;
    double per_byte; /* accesses */
    double mean_lifetime;
    LsUse use;
} LsStackUse;

/* LsStackUse, most bytes first. Empty outside an access profile. */
GArray *ls_access_list(const LsFunctions *functions, const LsProcess *process);

LsStackUse ls_access_describe(const LsFunctions *functions, const LsProcess *process, LsStackId stack,
                              const LsAccess *access);

/* Hot means at least one access for each eight bytes: as if every word had been used once. */
LsUse ls_access_judge(const LsAccess *access, gboolean instrumented);

/* The untranslated word that files use, and the translated one. */
const char *ls_use_key(LsUse use);
const char *ls_use_name(LsUse use);

/* Translated sentences that say what the process's counts include. */
const char *ls_access_explain(const LsProcess *process);
