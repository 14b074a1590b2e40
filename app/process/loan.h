/* Calls functions in a process that a supervisor holds, on a thread that is borrowed until the hold ends.
 *
 * After the first failure the process has been let go, and all of these do nothing and return 0. */
#pragma once

#include "process/supervisor.h"

typedef struct {
    LsSupervisor *supervisor;
    guint64 transfer_finisher; /* the caller sets it once the process has the helper */
    guint64 scratch, scratch_used;
    int error; /* an errno; EINTR if another try may do */
} LsLoan;

/* `code` and `find_errno` are as for ls_tracee_begin_loan(). */
void ls_loan_begin(LsLoan *loan, const LsStoppedThread *thread, guint64 code, guint64 find_errno);

guint64 ls_loan_make_call(LsLoan *loan, const LsRemoteCall *call);
#define ls_loan_call(loan, function, ...) ls_loan_make_call(loan, &(LsRemoteCall){function, {__VA_ARGS__}})

/* Returns the address of a copy in the process. */
guint64 ls_loan_put_text(LsLoan *loan, const char *text);

/* Writes an array of LsWrittenWord, in its order. `is_in_use` says that threads may be about to run them. */
void ls_loan_write(LsLoan *loan, const GArray *words, gboolean is_in_use);

static inline void ls_words_add(GArray *words, guint64 address, guint64 value)
{
    g_array_append_vals(words, &(LsWrittenWord){address, value}, 1);
}
