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

typedef enum {
    LS_ASK_MARK,       /* checks, and measures growth from now on */
    LS_ASK_CHECK,      /* finds holders, by a new check if the process still runs */
    LS_ASK_LAST_CHECK, /* finds holders without one, and leaves an error for the owner to show */
} LsAskKind;

/* The holders are those of the block at `address`, or of all sites if that is 0. */
void ls_check_request_ask(LsCheckRequest *request, LsAskKind kind, guint64 address);
