/* One run of a program and of all that it starts. Recording goes on in the session's own threads.
 *
 * Signals are emitted in the main context that was the thread's default at the start:
 *   "checked"         a check of any trigger has its result
 *   "program-ended"   the launched process is gone, though others may remain
 *   "finished"        nothing is being recorded any more
 *
 * Any thread may call any function. Those marked "blocks" do not belong on a window's main thread. Dropping
 * the last reference lets the processes run on, unrecorded. */
#pragma once

#include "record/run-options.h"

#include <gio/gio.h>

/* In place of a process id: every process that is being recorded. */
#define LS_ALL_PROCESSES 0

#define LS_TYPE_SESSION (ls_session_get_type())
G_DECLARE_FINAL_TYPE(LsSession, ls_session, LS, SESSION, GObject)

/* Returns once the program has been executed. Fails with an LS_ERROR_PROGRAM code if it cannot be watched. */
LsSession *ls_session_start(const LsRunOptions *options, GError **error);

/* Blocks. Records a process that was started elsewhere, from now on, but not its children. The options'
 * command, folder and environment are ignored. */
LsSession *ls_session_attach(const LsRunOptions *options, int pid, GError **error);
gboolean ls_session_is_attached(LsSession *session);

gboolean ls_session_is_finished(LsSession *session);

/* An array of LsProcessStatus, in the order of their ids. A forked child that only went on to exec, and lost
 * nothing, drops out of it. */
GArray *ls_session_get_statuses(LsSession *session);

/* NULL if there is no such process, or no longer. */
char **ls_session_get_command(LsSession *session, guint32 process_id);

/* Blocks. */
LsSnapshot *ls_session_snapshot(LsSession *session);

/* Blocks until the result is in. A check that could not see everything still succeeds, and says so itself;
 * this fails only if the process has ended, or the run has no leak checks. */
gboolean ls_session_check(LsSession *session, guint32 process_id, gboolean find_holders, GError **error);

/* Those of its options. Rules that are added to them count from the next check on. */
LsSuppressions *ls_session_get_suppressions(LsSession *session);

/* The share of a running check that is done, or a negative number. Only reading is measured, which takes it
 * to one half. */
double ls_session_get_check_progress(LsSession *session);

/* Blocks. Checks, sends SIGTERM, and sends SIGKILL to whatever is left some seconds later. A process that was
 * attached to is checked and detached from instead. */
void ls_session_stop(LsSession *session, guint32 process_id);

/* Sends a signal to the launched process, or, once that is gone, to those that are still recorded. */
void ls_session_send_signal(LsSession *session, int signal_number);

/* Blocks. For each signal that the app catches: whether it went to the whole process group, the program
 * included. */
gboolean ls_session_shared_signal(LsSession *session, int signal_number);

/* Lets the process run on unrecorded. What was recorded of it stays. */
void ls_session_detach(LsSession *session, guint32 process_id);

/* While paused, allocations add to no counter but the live ones, which checks rely on. */
void ls_session_set_paused(LsSession *session, gboolean paused);

/* Blocks. Zeroes the counters of what was ever allocated, sampled or accessed, and lowers the peak to what is
 * live. */
void ls_session_reset_counters(LsSession *session);

/* Blocks. Checks, and makes that check the start from which growth is measured. While a mark is set, one
 * later check is enough to list what has grown. */
gboolean ls_session_mark(LsSession *session, guint32 process_id, GError **error);

/* Blocks until the inquiry is settled, the run has finished, or it is cancelled. The inquiry is about a
 * snapshot of this session, whose later snapshots have the explanations. Fails only if it cannot begin.
 * `began`, unless NULL, is called once no later block can be missed. */
gboolean ls_session_explain(LsSession *session, LsInquiry *inquiry, GCancellable *cancellable,
                            void (*began)(gpointer data), gpointer data, GError **error);

/* Blocks. The first bytes of a block, at most `length`. Fails if the process has ended or the block was
 * freed. */
GBytes *ls_session_read_block(LsSession *session, guint32 process_id, guint64 address, gsize length,
                              GError **error);

/* Blocks. Who held the block that covers `address` at the last check; needs `keep_graph`. The caller frees
 * `chain->steps`. */
gboolean ls_session_find_holders(LsSession *session, guint32 process_id, guint64 address, LsChain *chain,
                                 GError **error);
