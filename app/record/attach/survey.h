/* What must be known of a process before a thread of it is borrowed. All of it is read while the process
 * runs. */
#pragma once

#include "process/module-exports.h"
#include "process/unwind-tables.h"

typedef struct {
    int pid;
    LsImage *image;
    GArray *modules;   /* LsMappedModule */
    GPtrArray *copies; /* LsElfFile, in place of the modules' files that are gone */
    LsUnwindTables *tables;
    LsLayout layout; /* with `helper` and `transfer_finisher`, if it has this build's helper from before */
    LsExports libc, loader;
    guint64 spare_code; /* LS_LOAN_CODE_SIZE bytes */
} LsSurvey;

/* Fails for a process that the helper cannot watch. */
LsSurvey *ls_survey_new(int pid, const LsElfFile *helper, GError **error);
void ls_survey_free(LsSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsSurvey, ls_survey_free)

/* FALSE if the process has executed a program since, or unloaded a module that the survey relies on. */
gboolean ls_survey_is_current(const LsSurvey *survey);

static inline guint64 ls_survey_libc(const LsSurvey *survey, const char *name)
{
    return ls_exports_find(&survey->libc, name);
}
