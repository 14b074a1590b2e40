/* Runs one kind of job off the main thread, one at a time.
 *
 * A request waits for the running job and replaces any other that waits. The running job's result is still
 * delivered, so that a job slower than the snapshots shows something. It is dropped only if it is stale:
 * after the state's "reset", ls_worker_cancel() or ls_worker_free(). */
#pragma once

#include "state.h"

typedef struct LsWorker LsWorker;

typedef struct {
    /* In a thread. `analysis` is the state's at the time of the request. It may fill in `input` and return
     * that, which `done` must then not free. */
    gpointer (*work)(LsAnalysis *analysis, gpointer input);
    /* In the main thread. Takes `result`. */
    void (*done)(gpointer owner, LsAnalysis *analysis, gpointer result);
    GDestroyNotify free_input;  /* or NULL */
    GDestroyNotify free_result; /* for a dropped result that is not NULL; or NULL */
} LsJob;

/* `job` must be static. */
LsWorker *ls_worker_new(LsState *state, const LsJob *job, gpointer owner);

/* Does not wait. The owner calls it when it is disposed. */
void ls_worker_free(LsWorker *worker);

/* Takes `input`. */
void ls_worker_request(LsWorker *worker, gpointer input);

void ls_worker_cancel(LsWorker *worker);

/* Whether a result is still to come. */
gboolean ls_worker_is_busy(const LsWorker *worker);
