/* The life cycle of one process's recording: it joins a reader and a checker. Any thread may call any
 * function. */
#pragma once

#include "record/checker.h"

/* `identity` gives the id, the pids, and whether it is forked or a bystander. It is not recording yet. */
LsRecorder *ls_recorder_new(LsRun *run, const LsProcessStatus *identity, char **command,
                            const char *executable);
LsRecorder *ls_recorder_new_child(LsRecorder *parent, LsProcessStatus identity); /* of fork */
LsRecorder *ls_recorder_ref(LsRecorder *recorder);
void ls_recorder_unref(LsRecorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsRecorder, ls_recorder_unref)

/* Returns the memory file for the helper, to be closed by the caller; or -1, with the problem noted. */
int ls_recorder_start(LsRecorder *recorder, const LsSettings *settings, const LsLinkedAllocator *linked);

/* The same for a process that already writes into `stream`, which it takes. FALSE if the recorder has ended.
 */
gboolean ls_recorder_start_with(LsRecorder *recorder, LsStream *stream);

/* The first problem is kept. */
void ls_recorder_set_problem(LsRecorder *recorder, const char *problem);

/* The process is gone, or is to be left alone. With LS_PROCESS_EXITED and a status of -1, its exit request
 * says how it ended. LS_RECORDER_FINISHED follows. Only the first call counts. */
void ls_recorder_end(LsRecorder *recorder, LsProcessState state, int status);

/* Blocks until it has finished. */
void ls_recorder_join(LsRecorder *recorder);

/* Shows the process that we are alive, also while its events wait. */
void ls_recorder_beat(LsRecorder *recorder);

LsProcessStatus ls_recorder_get_status(LsRecorder *recorder);
const char *const *ls_recorder_get_command(const LsRecorder *recorder);
const char *ls_recorder_get_executable(const LsRecorder *recorder);

/* Once it has finished: whether it may have lost memory unseen. */
gboolean ls_recorder_is_in_doubt(const LsRecorder *recorder);

/* The process is about to execute a program without the helper, so no greeting will tell of that. */
void ls_recorder_expect_silent_exec(LsRecorder *recorder);

/* Tells the process of the run's present inquiry, or that there is none. */
void ls_recorder_update_inquiry(LsRecorder *recorder);

/* Whether it is traced for that. */
gboolean ls_recorder_is_traced(LsRecorder *recorder);

/* These block, and are as the session's functions of the same names. */
LsProcess *ls_recorder_snapshot(LsRecorder *recorder);
void ls_recorder_reset_counters(LsRecorder *recorder);
GBytes *ls_recorder_read_block(LsRecorder *recorder, guint64 address, gsize length, GError **error);
gboolean ls_recorder_find_holders(LsRecorder *recorder, guint64 address, LsChain *chain, GError **error);

/* Blocks. Returns FALSE if the process has ended or is ending. */
gboolean ls_recorder_check(LsRecorder *recorder, LsTrigger trigger, LsCheckFlags flags);
