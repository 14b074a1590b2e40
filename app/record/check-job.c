#include "record/check-job.h"

#include "base/error.h"
#include "base/parallel.h"
#include "process/frozen-image.h"
#include "process/live-image.h"
#include "process/proc-files.h"
#include "process/small-image.h"
#include "process/tracer.h"
#include "scan/resident.h"

#include <glib/gi18n.h>

enum { MOST_TRIES = 12, TRIES_FOR_EACH_WAKING = 3, WORKING_BYTES_PER_BLOCK = 64 };

static void set_obstacle(LsCheckJob *job, const char *sentence, gboolean may_retry)
{
    g_set_error_literal(&job->error, LS_ERROR, LS_ERROR_FAILED, sentence);
    job->may_retry = may_retry;
}

static gboolean is_wanted(const LsCheckJob *job)
{
    return (ls_trigger_is_final(job->check->trigger) && job->request) || !job->is_ending;
}

static void note_ending(const LsRecording *recording, LsCheckJob *job)
{
    job->is_ending |=
        recording->facts->exit_request.kind != LS_REQUEST_CHECK || recording->facts->is_detached;
}

/* This and the other functions that take a recording run on the reader's thread. */
static void prepare_to_stop(LsRecording *recording, gpointer data)
{
    LsCheckJob *job = data;
    note_ending(recording, job);
    if (!is_wanted(job))
        return;
    job->layout = recording->facts->target.layout;
    job->is_attached = recording->facts->target.older_blocks != LS_OLDER_NONE;
    ls_stream_hold_resizes(recording->stream, TRUE);
}

/* Whether a thread is in a realloc. Its block is then neither in the table nor in any one place. */
static gboolean is_resizing(const LsStream *stream, const GArray *threads)
{
    g_autoptr(GArray) resizes = ls_stream_list_resizes(stream);
    for (guint i = 0; i < resizes->len; i++) {
        for (guint j = 0; j < threads->len; j++) {
            if (g_array_index(threads, LsStoppedThread, j).thread_pointer ==
                g_array_index(resizes, guint64, i))
                return TRUE;
        }
    }
    return FALSE;
}

static void begin_listing(LsRecording *recording, gpointer data)
{
    LsCheckJob *job = data;
    if (recording->facts->is_detached || ls_recording_find_problem(recording)) {
        set_obstacle(job, _("The recording broke off before this check."), FALSE);
    } else if (!job->request && recording->facts->exit_request.kind == LS_REQUEST_EXEC) {
        set_obstacle(job, _("The program was being replaced by another."), FALSE);
    } else if (is_resizing(recording->stream, job->threads)) {
        set_obstacle(job,
                     _("A thread was interrupted in the middle of realloc, so its block could not be read."),
                     TRUE);
    } else {
        job->check->threads_stopped = job->threads->len;
        if (job->is_attached)
            ls_older_blocks_update(recording, job->older.walk);
        job->listing = ls_block_listing_begin(recording->heap, &job->error);
        job->is_listed = FALSE;
        job->n_blocks = recording->heap->totals.live_blocks;
        job->hints = ls_stream_make_hints(recording->stream);
        job->heap_time = recording->heap->now;
        job->allocations = recording->heap->totals.allocations;
        job->origin = recording->facts->origin;
        job->has_own_code = ls_code_map_has_own_code(recording->facts->code);
    }
}

static void advance_listing(LsRecording *recording, gpointer data)
{
    LsCheckJob *job = data;
    job->is_listed = !ls_block_listing_advance(job->listing, recording->heap);
}

static void allow_resizes(LsRecording *recording, gpointer unused)
{
    ls_stream_hold_resizes(recording->stream, FALSE);
}

static void finish_reading(LsRecording *recording, gpointer data)
{
    LsCheckJob *job = data;
    allow_resizes(recording, NULL);
    note_ending(recording, job);
    if (job->scan && job->scan->graph->n_blocks)
        job->stacks = g_array_copy(recording->heap->stacks.nodes);
}

/* A process that is ending has not changed since the scan. */
static void measure(LsRecording *recording, gpointer data)
{
    const LsCheckJob *job = data;
    if (!job->scan || !ls_trigger_ends_process(job->check->trigger))
        ls_recording_measure(recording);
    else if (ls_measure_areas(job->image, job->scan->areas, job->scan->hints, recording->heap,
                              &recording->resident))
        ls_recording_list_threads(recording, job->is_alone ? 1 : ls_count_threads(job->pid));
}

static gsize read_as_tracer(guint64 address, gpointer buffer, gsize size, gpointer supervisor)
{
    return ls_tracer_read(supervisor, address, buffer, size);
}

/* What another core can do for the scan while the blocks are listed. The image keeps its mappings. */
static gpointer prepare_scan(gpointer data)
{
    const LsCheckJob *job = data;
    G_GNUC_UNUSED g_autoptr(GArray) mappings = job->image ? ls_image_list_mappings(job->image) : NULL;
    ls_block_listing_populate(job->listing);
    return NULL;
}

/* Ends the listing, if there is one, and scans `image` unless that is NULL. */
static void list_and_scan(LsCheckJob *job, const LsImage *image)
{
    g_autoptr(LsHints) hints = g_steal_pointer(&job->hints);
    if (!job->listing)
        return;
    GThread *preparing = ls_parallel_start(job->n_blocks, prepare_scan, job);
    while (!job->is_listed)
        ls_reader_call(job->reader, advance_listing, job);
    ls_parallel_finish(preparing);
    g_autoptr(LsBlockList) blocks = ls_block_listing_end(g_steal_pointer(&job->listing));
    if (job->request)
        hints->asker = (LsAsker){job->request->thread_pointer, job->request->state,
                                 job->check->trigger == LS_TRIGGER_EXIT};
    gint *progress = &job->run->check_progress;
    if (image)
        job->scan = job->is_attached
                        ? ls_scan_attached(image, &job->older, blocks, hints, progress, &job->error)
                        : ls_scan_read(image, blocks, hints, progress, &job->error);
}

/* A process that is ending gains nothing from a copy. In a child whose inherited blocks are unknown, the scan
 * must see which pages are still shared with the parent. A helper that was attached has no copier. */
static LsImage *make_copy(const LsCheckJob *job)
{
    LsRun *run = job->run;
    if (ls_trigger_ends_process(job->check->trigger) || job->has_lost_copy || job->hints->forked ||
        job->is_attached)
        return NULL;
    gboolean adopts_orphans = !g_atomic_int_get(&run->has_subreaper) &&
                              ls_is_descendant(job->pid, ls_supervisor_get_pid(run->supervisor));
    return ls_frozen_image_new(job->image, &(LsFreezing){run->supervisor, &job->layout, adopts_orphans,
                                                         job->n_blocks * WORKING_BYTES_PER_BLOCK});
}

/* Leaves the job a copy, a scan or an error. */
static void read_stopped_process(LsCheckJob *job)
{
    if (job->is_attached && !ls_older_walk_try(&job->older, job->pid, job->threads, &job->layout)) {
        set_obstacle(job, job->older.blind_spot, TRUE);
        return;
    }
    ls_reader_call(job->reader, begin_listing, job);
    job->image = job->listing ? ls_live_image_open(job->pid, job->threads, &job->error) : NULL;
    if (job->image) {
        ls_live_image_set_fallback(job->image, read_as_tracer, job->run->supervisor);
        job->copy = make_copy(job);
    }
    if (!job->copy)
        list_and_scan(job, job->image);
    if (job->image)
        ls_live_image_set_fallback(job->image, NULL, NULL);
}

static void read_copy(LsCheckJob *job)
{
    ls_reader_call(job->reader, allow_resizes, NULL);
    list_and_scan(job, job->copy);
    job->may_retry = job->has_lost_copy = !job->scan && ls_image_is_gone(job->copy);
}

static void close_images(LsCheckJob *job)
{
    g_clear_pointer(&job->copy, ls_image_free);
    g_clear_pointer(&job->image, ls_image_free);
}

static void try_to_read(LsCheckJob *job)
{
    LsRun *run = job->run;
    g_clear_error(&job->error);
    close_images(job);
    job->may_retry = FALSE;
    job->threads =
        ls_tracer_stop(run->supervisor, job->pid, &job->layout,
                       MIN(job->waking + job->n_spoiled / TRIES_FOR_EACH_WAKING, LS_WAKE_ALL), &job->error);
    if (!job->threads)
        return;
    double stopped = ls_run_now(run);
    job->lacks_registers = FALSE;
    for (guint i = 0; i < job->threads->len; i++)
        job->lacks_registers |= g_array_index(job->threads, LsStoppedThread, i).lacks_registers;
    read_stopped_process(job);
    LsHold hold = ls_tracer_resume(run->supervisor);
    job->check->pause_seconds += ls_run_now(run) - stopped;
    job->check->from_copy = job->copy != NULL;
    g_clear_pointer(&job->threads, g_array_unref);
    job->is_ending |= hold == LS_HOLD_KILLED;
    job->n_spoiled += hold == LS_HOLD_SPOILED;
    if (job->copy && hold == LS_HOLD_KEPT)
        read_copy(job);
    if (hold == LS_HOLD_KEPT || !(job->scan || job->copy || hold == LS_HOLD_SPOILED))
        return;
    list_and_scan(job, NULL);
    g_clear_pointer(&job->scan, ls_scan_free);
    g_clear_error(&job->error);
    if (hold == LS_HOLD_KILLED)
        set_obstacle(job, _("The program was killed during the check."), FALSE);
    else if (hold == LS_HOLD_SPOILED)
        set_obstacle(job, _("A thread woke up during the check. Check again."), TRUE);
    else
        set_obstacle(job, _("Leakscope was paused during the check, so the program was let go. Check again."),
                     TRUE);
}

static void confirm_waiting(LsRecording *recording, gpointer data)
{
    *(gboolean *)data = !ls_recording_find_problem(recording);
}

/* The only thread of a process that is ending waits for our answer with all signals blocked, so it needs no
 * tracer. Returns FALSE unless that gave a whole scan: a tracer can read more, or tell why not. */
static gboolean read_lone_thread(LsCheckJob *job)
{
    if (!ls_trigger_ends_process(job->check->trigger) || job->is_attached || ls_run_has_inquiry(job->run))
        return FALSE;
    job->is_alone = job->is_alone || ls_count_threads(job->pid) == 1;
    if (!job->is_alone)
        return FALSE;
    double start = ls_run_now(job->run);
    g_autoptr(GArray) threads = job->threads = g_array_new(FALSE, FALSE, sizeof(LsStoppedThread));
    g_array_append_vals(threads, &(LsStoppedThread){job->pid, .thread_pointer = job->request->thread_pointer},
                        1);
    ls_reader_call(job->reader, begin_listing, job);
    job->image = job->listing ? ls_live_image_open(job->pid, threads, &job->error) : NULL;
    if (job->image)
        job->image = ls_small_image_try(job->image);
    job->threads = NULL;
    list_and_scan(job, job->image);
    job->check->pause_seconds += ls_run_now(job->run) - start;
    gboolean has_waited;
    ls_reader_call(job->reader, confirm_waiting, &has_waited);
    if (!has_waited || (job->scan && job->scan->bytes_unreadable))
        g_clear_pointer(&job->scan, ls_scan_free);
    job->may_retry = FALSE;
    return job->scan != NULL;
}

gboolean ls_job_read_process(LsCheckJob *job)
{
    ls_reader_call(job->reader, prepare_to_stop, job);
    if (!is_wanted(job))
        return FALSE;
    job->check->time = job->check->time ?: ls_run_now(job->run);
    if (!read_lone_thread(job))
        try_to_read(job);
    for (int tries = 1; job->may_retry && tries < MOST_TRIES + job->older.n_failures; tries++) {
        ls_reader_call(job->reader, prepare_to_stop, job);
        g_usleep(job->older.rest ?: 250UL << (tries - job->older.n_failures));
        try_to_read(job);
    }
    ls_reader_call(job->reader, finish_reading, job);
    if (job->scan && job->older.blind_spot)
        g_ptr_array_add(job->check->blind_spots, g_steal_pointer(&job->older.blind_spot));
    ls_older_walk_clear(&job->older);
    if (job->scan && job->scan->clues && !job->is_for_child)
        job->classes = ls_classes_read(job->scan, job->copy ?: job->image);
    g_clear_pointer(&job->copy, ls_image_free);
    ls_reader_call(job->reader, measure, job);
    if (ls_trigger_ends_process(job->check->trigger) && !ls_job_answers_late(job))
        ls_stream_answer(job->request, 0);
    close_images(job);
    job->is_ending |= !job->scan && !ls_find_live_thread(job->pid);
    return job->scan || is_wanted(job);
}
