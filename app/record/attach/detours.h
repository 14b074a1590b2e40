/* Lays and lifts the detours that the helper has listed; see preload/attach/interface.h. Each step leaves the
 * process whole, since a gate leads back to its function until the helper opens it. */
#pragma once

#include "process/loan.h"
#include "record/attach/survey.h"

/* `table` is the address of the helper's. `places` are as in LsMoment; the error is LS_ERROR_BUSY if a thread
 * is in the way. If the loan has failed, there is no error. */
gboolean ls_detours_lay(LsLoan *loan, const LsSurvey *survey, guint64 table, const GArray *places,
                        GError **error);

void ls_detours_lift(LsLoan *loan, const LsImage *image, guint64 table);
