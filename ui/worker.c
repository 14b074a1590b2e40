#include "worker.h"

#include "background.h"

typedef struct {
    const LsJob *job;
    LsWorker *worker; /* NULL once the worker is freed */
    gboolean stale;
    LsAnalysis *analysis;
    gpointer input;
    gpointer result;
} Request;

struct LsWorker {
    LsState *state;
    const LsJob *job;
    gpointer owner;
    Request *running;
    Request *waiting;
};

static void free_request(Request *request)
{
    if (request->result && request->job->free_result)
        request->job->free_result(request->result);
    if (request->input && request->job->free_input)
        request->job->free_input(request->input);
    g_clear_pointer(&request->analysis, ls_analysis_unref);
    g_free(request);
}

static void work(gpointer data)
{
    Request *request = data;
    request->result = request->job->work(request->analysis, request->input);
}

static void start_next(LsWorker *worker);

static void on_finished(gpointer data)
{
    Request *request = data;
    LsWorker *worker = request->worker;
    if (worker) {
        worker->running = NULL;
        start_next(worker);
        if (!request->stale)
            request->job->done(worker->owner, request->analysis, g_steal_pointer(&request->result));
    }
    free_request(request);
}

static void start_next(LsWorker *worker)
{
    if (worker->running || !worker->waiting)
        return;
    worker->running = g_steal_pointer(&worker->waiting);
    ls_in_background(work, on_finished, worker->running);
}

LsWorker *ls_worker_new(LsState *state, const LsJob *job, gpointer owner)
{
    LsWorker *worker = g_new(LsWorker, 1);
    *worker = (LsWorker){.state = g_object_ref(state), .job = job, .owner = owner};
    g_signal_connect_swapped(state, "reset", G_CALLBACK(ls_worker_cancel), worker);
    return worker;
}

void ls_worker_free(LsWorker *worker)
{
    ls_worker_cancel(worker);
    if (worker->running)
        worker->running->worker = NULL;
    g_signal_handlers_disconnect_by_data(worker->state, worker);
    g_object_unref(worker->state);
    g_free(worker);
}

void ls_worker_request(LsWorker *worker, gpointer input)
{
    g_clear_pointer(&worker->waiting, free_request);
    worker->waiting = g_new(Request, 1);
    *worker->waiting = (Request){.job = worker->job, .worker = worker, .input = input};
    ls_analysis_keep(&worker->waiting->analysis, ls_state_get_analysis(worker->state));
    start_next(worker);
}

void ls_worker_cancel(LsWorker *worker)
{
    g_clear_pointer(&worker->waiting, free_request);
    if (worker->running)
        worker->running->stale = TRUE;
}

gboolean ls_worker_is_busy(const LsWorker *worker)
{
    return worker->waiting || (worker->running && !worker->running->stale);
}
