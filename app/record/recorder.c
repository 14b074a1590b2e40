/* A recorder's state, and what other threads ask of it. */
#include "record/recorder-private.h"

#include "analysis/outcome.h"
#include "analysis/shares.h"
#include "base/error.h"
#include "base/shared.h"
#include "process/live-image.h"
#include "record/accesses.h"
#include "record/reader-export.h"

#include <glib/gi18n.h>

LsRecorder *ls_recorder_new(LsRun *run, const LsProcessStatus *identity, char **command,
                            const char *executable)
{
    LsRecorder *recorder = g_atomic_rc_box_new0(LsRecorder);
    recorder->run = run;
    recorder->command = g_strdupv(command);
    recorder->executable = g_strdup(executable);
    recorder->rules = ls_process_rules_new(identity->bystander);
    recorder->checker = ls_checker_new(run, identity->pid, recorder->rules);
    recorder->forks = ls_forks_new();
    recorder->status = *identity;
    recorder->status.start_time = ls_run_now(run);
    return recorder;
}

static void clear_recorder(gpointer data)
{
    LsRecorder *recorder = data;
    g_strfreev(recorder->command);
    g_free(recorder->executable);
    g_free(recorder->problem);
    ls_checker_free(recorder->checker);
    ls_process_rules_free(recorder->rules);
    ls_forks_free(recorder->forks);
    g_clear_pointer(&recorder->parent, ls_recorder_unref);
    g_clear_pointer(&recorder->final, ls_process_unref);
    g_clear_pointer(&recorder->final_stack_bytes, g_ptr_array_unref);
}

LS_DEFINE_REF_AND_UNREF(LsRecorder, ls_recorder, clear_recorder)

gboolean ls_recorder_begin_task(LsRecorder *recorder, LsPhase last)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    gboolean may_begin = recorder->phase >= LS_PHASE_RECORDING && recorder->phase <= last;
    recorder->n_tasks += may_begin;
    return may_begin;
}

void ls_recorder_end_task(LsRecorder *recorder)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    if (--recorder->n_tasks == 0 && recorder->phase == LS_PHASE_ENDING)
        ls_stream_wake(ls_reader_get_stream(recorder->reader));
}

void ls_recorder_set_problem(LsRecorder *recorder, const char *problem)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    if (!recorder->problem)
        recorder->problem = g_strdup(problem);
}

gboolean ls_recorder_is_in_doubt(const LsRecorder *recorder)
{
    return recorder->run->options->leak_check ? !ls_process_is_fully_checked(recorder->final)
                                              : recorder->final->problem != NULL;
}

LsProcessStatus ls_recorder_get_status(LsRecorder *recorder)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    if (recorder->final)
        return recorder->final->status;
    LsProcessStatus status = recorder->status;
    if (recorder->phase < LS_PHASE_ENDING) {
        status.paused = g_atomic_int_get(&recorder->run->paused);
        status.end_time = ls_run_now(recorder->run);
    }
    if (recorder->reader)
        ls_reader_count(recorder->reader, &status);
    ls_checker_count(recorder->checker, &status);
    return status;
}

const char *const *ls_recorder_get_command(const LsRecorder *recorder)
{
    return (const char *const *)recorder->command;
}

const char *ls_recorder_get_executable(const LsRecorder *recorder)
{
    return recorder->executable;
}

void ls_recorder_expect_silent_exec(LsRecorder *recorder)
{
    g_atomic_int_set(&recorder->expects_silent_exec, TRUE);
}

void ls_recorder_beat(LsRecorder *recorder)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    if (recorder->reader)
        ls_stream_beat(ls_reader_get_stream(recorder->reader));
}

GPtrArray *ls_recorder_fill_process(LsRecorder *recorder, LsReader *reader, gboolean is_final,
                                    LsProcess *process)
{
    process->status = ls_recorder_get_status(recorder);
    process->command = g_strdupv(recorder->command);
    process->executable = g_strdup(recorder->executable);
    g_mutex_lock(&recorder->lock);
    process->problem = g_strdup(recorder->problem);
    g_mutex_unlock(&recorder->lock);
    /* Before the heap, so that no check can name a stack that the copy lacks. */
    LsLostBlocks lost = ls_checker_export(recorder->checker, process);
    G_GNUC_UNUSED g_autoptr(GArray) lost_blocks = lost.blocks;
    if (!reader)
        return NULL;
    GPtrArray *stack_bytes = ls_reader_export(reader, is_final, lost, process);
    if (recorder->run->options->profile == LS_PROFILE_ACCESS)
        ls_accesses_export(reader, !is_final || recorder->end_state == LS_PROCESS_DETACHED, process);
    return stack_bytes;
}

/* Takes `stack_bytes`, which may be NULL. */
static void fill_shares(const LsRecorder *recorder, GPtrArray *stack_bytes, LsProcess *process)
{
    if (!stack_bytes)
        return;
    g_autoptr(LsFunctions) functions = ls_early_naming_catch_up(recorder->run->naming);
    ls_shares_fill(functions, stack_bytes, process);
    g_ptr_array_unref(stack_bytes);
}

gboolean ls_recorder_wait_for_final(LsRecorder *recorder)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    while (recorder->phase == LS_PHASE_CLOSING && !recorder->final)
        g_cond_wait(&recorder->changed, &recorder->lock);
    return recorder->final != NULL;
}

LsProcess *ls_recorder_snapshot(LsRecorder *recorder)
{
    gboolean is_live = ls_recorder_begin_task(recorder, LS_PHASE_ENDING);
    if (!is_live && ls_recorder_wait_for_final(recorder)) {
        if (g_once_init_enter(&recorder->final_has_shares)) {
            fill_shares(recorder, g_steal_pointer(&recorder->final_stack_bytes), recorder->final);
            g_once_init_leave(&recorder->final_has_shares, TRUE);
        }
        return ls_process_ref(recorder->final);
    }
    LsProcess *process = ls_process_new();
    GPtrArray *stack_bytes =
        ls_recorder_fill_process(recorder, is_live ? recorder->reader : NULL, FALSE, process);
    if (is_live)
        ls_recorder_end_task(recorder);
    fill_shares(recorder, stack_bytes, process);
    return process;
}

static void reset_counters(LsRecording *recording, gpointer unused)
{
    ls_heap_reset_counters(recording->heap);
    recording->facts->samples = 0;
    memset(recording->facts->delays, 0, sizeof recording->facts->delays);
    ls_accesses_reset(recording);
}

void ls_recorder_reset_counters(LsRecorder *recorder)
{
    if (!ls_recorder_begin_task(recorder, LS_PHASE_ENDING))
        return;
    ls_reader_call(recorder->reader, reset_counters, NULL);
    ls_recorder_end_task(recorder);
}

/* Leaves a size of G_MAXUINT64 if there is no such block. */
static void find_size(LsRecording *recording, gpointer data)
{
    LsListedBlock *wanted = data;
    const LsBlock *block = ls_heap_find(recording->heap, wanted->address);
    wanted->size = block ? block->size : G_MAXUINT64;
}

GBytes *ls_recorder_read_block(LsRecorder *recorder, guint64 address, gsize length, GError **error)
{
    g_autoptr(LsImage) memory = ls_live_image_open(recorder->status.pid, NULL, NULL);
    if (!memory || !ls_recorder_begin_task(recorder, LS_PHASE_ENDING)) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                            _("The program’s memory can no longer be read."));
        return NULL;
    }
    LsListedBlock block = {address};
    ls_reader_call(recorder->reader, find_size, &block);
    ls_recorder_end_task(recorder);
    if (block.size == G_MAXUINT64) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, _("The block has been freed."));
        return NULL;
    }
    gsize size = MIN(length, block.size);
    guint8 *bytes = g_malloc(size);
    ls_image_read(memory, address, bytes, size);
    return g_bytes_new_take(bytes, size);
}

gboolean ls_recorder_find_holders(LsRecorder *recorder, guint64 address, LsChain *chain, GError **error)
{
    return ls_checker_find_holders(recorder->checker, address, chain, error);
}

void ls_recorder_update_inquiry(LsRecorder *recorder)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    if (recorder->follower)
        ls_follower_update(recorder->follower);
}

gboolean ls_recorder_is_traced(LsRecorder *recorder)
{
    LS_LOCK_UNTIL_RETURN(recorder);
    return recorder->follower && ls_follower_is_tracing(recorder->follower);
}
