/* Has a borrowed thread load the helper. Files reach the process as memory files of its own making, since it
 * may see another file system, or lack the right to read ours. */
#pragma once

#include "process/loan.h"
#include "record/attach/survey.h"

/* Has the process make a memory file, which it closes as the loan ends. Returns our descriptor of it, or -1.
 */
int ls_loan_share_file(LsLoan *loan, const LsSurvey *survey, int tid, const char *name, int *its_descriptor,
                       GError **error);

/* Finds the helper's exports, after loading it if need be. `path` is that of the `helper`. If the loan has
 * failed, there is no error. */
gboolean ls_load_helper(LsLoan *loan, const LsSurvey *survey, int tid, const LsElfFile *helper,
                        const char *path, LsExports *exports, GError **error);
