/* Asks the running session for a check on a page's behalf, off the main thread. The window shows a failed
 * check.
 */
#pragma once

#include "worker.h"

typedef struct LsCheckRequest LsCheckRequest;

/* `chain` is NULL unless a block was asked about; take its steps with g_array_ref(). */
typedef void (*LsAnswerFunc)(gpointer owner, const GError *error, const LsChain *chain);

LsCheckRequest *ls_check_request_new(LsState *state, LsAnswerFunc answer, gpointer owner);
void ls_check_request_free(LsCheckRequest *request);

gboolean ls_check_request_is_busy(const LsCheckRequest *request);
void ls_check_request_cancel(LsCheckRequest *request);

/* Checks, and measures growth from now on. */
void ls_check_request_mark(LsCheckRequest *request);

/* Checks, and looks for the holders of all sites. */
void ls_check_request_find_holders(LsCheckRequest *request);

/* Finds the holders of the block at `address`: by a new check if `check_first` and the process still runs.
 * Without `check_first`, an error is left for the owner to show. */
void ls_check_request_find_block(LsCheckRequest *request, guint64 address, gboolean check_first);
