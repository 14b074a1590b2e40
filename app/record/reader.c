#include "record/reader.h"

#include "process/live-image.h"
#include "process/proc-files.h"
#include "scan/resident.h"

#include <glib/gi18n.h>

#define FIRST_MEASUREMENT_SECONDS 0.05
#define LONGEST_WAIT_FOR_EXEC_SECONDS 2.0
#define LEAST_MEASUREMENT_INTERVAL 0.25

/* Measuring holds up the events, so it gets a hundredth of the time, and a tenth for all processes together.
 */
enum { MEASUREMENT_SPACING = 100, ALL_MEASUREMENTS_SPACING = 10 };

typedef struct {
    LsReaderFunc func;
    gpointer data;
    gboolean is_done;
} Call;

struct LsReader {
    LsRecording recording;
    guint32 doorbell;  /* as it stood before the last read */
    LsClaimFork claim; /* until it has been called */
    gpointer claim_data;
    double start;

    GMutex lock;
    GCond calls_done;
    GThread *owner;
    GQueue calls;
    LsProcessStatus counters;
    gboolean has_own_code;
};

/* Threads are usually named after their first allocation. */
static void refresh_thread_names(int pid, GArray *threads)
{
    for (guint i = 0; i < threads->len; i++) {
        LsThread *thread = &g_array_index(threads, LsThread, i);
        g_autofree char *name = thread->tid ? ls_read_proc_file(pid, thread->tid, "comm") : NULL;
        if (name)
            strncpy(thread->name, g_strchomp(name), sizeof thread->name - 1);
    }
}

void ls_recording_list_threads(LsRecording *recording, guint n_live)
{
    recording->threads_live = n_live;
    refresh_thread_names(recording->facts->target.pid, recording->facts->threads);
}

void ls_recording_measure(LsRecording *recording)
{
    double start = ls_run_now(recording->run);
    LsStreamFacts *facts = recording->facts;
    int pid = facts->target.pid;
    g_autoptr(LsImage) image = facts->threads->len ? ls_live_image_open(pid, NULL, NULL) : NULL;
    g_autoptr(LsHints) hints = ls_stream_make_hints(recording->stream);
    g_autoptr(GArray) stale = g_array_new(FALSE, FALSE, sizeof(guint64));
    if (image && ls_measure_resident(image, hints, recording->heap, &recording->resident, stale)) {
        for (guint i = 0; i < stale->len; i++)
            g_hash_table_remove(facts->target.thread_pointers,
                                GSIZE_TO_POINTER(g_array_index(stale, guint64, i)));
        ls_recording_list_threads(recording, ls_count_threads(pid));
    }
    double end = ls_run_now(recording->run);
    int spacing =
        MAX(MEASUREMENT_SPACING, ALL_MEASUREMENTS_SPACING * g_atomic_int_get(&recording->run->n_recording));
    recording->next_measurement = end + MAX(LEAST_MEASUREMENT_INTERVAL, spacing * (end - start));
}

void ls_recording_add_point(LsRecording *recording)
{
    LsTimelinePoint point = ls_heap_take_point(recording->heap);
    point.resident = recording->resident;
    ls_timeline_add(recording->timeline, &point, recording->heap->buckets.buckets);
    recording->next_point = point.time + ls_timeline_interval(recording->timeline);
}

void ls_recording_count(const LsRecording *recording, LsProcessStatus *status)
{
    status->heap = recording->heap->totals;
    status->samples = recording->facts->samples;
    status->resident = recording->resident;
    status->threads_live = MAX(recording->threads_live, 1);
    status->threads_total = MAX(recording->facts->threads_total, status->threads_live);
}

const char *ls_recording_find_problem(const LsRecording *recording)
{
    const char *garbled =
        _("The program overwrote the memory through which it reports to Leakscope, so recording "
          "stopped there. Look for the stray write with Memcheck or AddressSanitizer.");
    if (recording->facts->is_garbled)
        return garbled;
    switch (atomic_load(&ls_stream_get_header(recording->stream)->trouble)) {
    case LS_TROUBLE_NONE:
        return NULL;
    case LS_TROUBLE_APP_SILENT:
        return _("Leakscope was paused for so long that the program went on without it. Run it again.");
    case LS_TROUBLE_NO_MEMORY:
        return _("No address space was left for recording. Raise the limits on it (ulimit -v and -d).");
    case LS_TROUBLE_NO_SLOT:
        return _("The program has more threads at once than Leakscope has room for: 65,536, or one for each "
                 "600 kB that a file may have (ulimit -f).");
    case LS_TROUBLE_NO_LIBUNWIND:
        return _("libunwind could not be loaded into the program. Install the libunwind8 package, or raise "
                 "the program’s limits (ulimit -v and -n).");
    case LS_TROUBLE_NESTED_TOO_DEEP:
        return _("Signal handlers interrupted allocations more than 8 deep, so recording stopped there.");
    case LS_TROUBLE_NO_TIMER:
        return _("A thread could not be given a timer, so sampling stopped there. Raise the limit on pending "
                 "signals (ulimit -i).");
    case LS_TROUBLE_SECCOMP:
        return _(
            "The program’s seccomp filter forbids system calls that Leakscope’s helper needs, so recording "
            "stopped there. Run the program without its sandbox.");
    case LS_TROUBLE_NO_BLOCK_SIZES:
        return _(
            "The program’s allocator has no malloc_usable_size, which an access profile needs. Run it with "
            "glibc’s allocator.");
    default:
        return garbled;
    }
}

LsReader *ls_reader_new(LsRun *run, LsStream *stream, LsClaimFork claim, gpointer data)
{
    LsReader *reader = g_new0(LsReader, 1);
    LsStreamFacts *facts = ls_stream_get_facts(stream);
    reader->recording = (LsRecording){run,
                                      stream,
                                      facts,
                                      facts->target.heap,
                                      ls_timeline_new(),
                                      .next_measurement = ls_run_now(run) + FIRST_MEASUREMENT_SECONDS};
    reader->claim = claim;
    reader->claim_data = data;
    reader->start = ls_run_now(run);
    return reader;
}

void ls_reader_free(LsReader *reader)
{
    ls_stream_free(reader->recording.stream);
    ls_timeline_free(reader->recording.timeline);
    g_clear_pointer(&reader->recording.exit_accesses, g_array_unref);
    g_free(reader);
}

/* Returns FALSE if it is too early to tell what the child is going to do. */
static gboolean claim_fork(LsReader *reader, gboolean has_calls)
{
    LsRecording *recording = &reader->recording;
    LsStreamPreview preview = ls_stream_preview(recording->stream);
    gboolean has_ended = recording->facts->is_detached || recording->facts->is_garbled;
    gboolean is_needed = !preview.fork_number || preview.needs_reader || has_calls ||
                         recording->heap->now > reader->start + LONGEST_WAIT_FOR_EXEC_SECONDS;
    if (!has_ended && !(is_needed && preview.has_events)) {
        recording->next_point = recording->heap->now + LONGEST_WAIT_FOR_EXEC_SECONDS;
        return FALSE;
    }
    LsFork *origin = reader->claim(reader->claim_data, &preview, has_ended);
    reader->claim = NULL;
    if (origin)
        ls_stream_inherit(recording->stream, origin);
    recording->next_point = 0;
    return TRUE;
}

static void read_events(LsReader *reader, gboolean has_calls)
{
    LsRecording *recording = &reader->recording;
    LsHeap *heap = recording->heap;
    float now = heap->now = (float)ls_run_now(recording->run);
    if (reader->claim && !claim_fork(reader, has_calls))
        return;
    heap->now = now;
    heap->paused = g_atomic_int_get(&recording->run->paused);
    ls_stream_drain(recording->stream);
    /* A fork has moved it on. */
    heap->now = now;
    if (recording->facts->forks)
        ls_forks_trim(recording->facts->forks);
}

LsRecording *ls_reader_read(LsReader *reader)
{
    LsRecording *recording = &reader->recording;
    reader->doorbell = ls_stream_get_header(recording->stream)->doorbell;
    g_mutex_lock(&reader->lock);
    reader->owner = g_thread_self();
    GQueue calls = reader->calls;
    g_queue_init(&reader->calls);
    g_mutex_unlock(&reader->lock);

    read_events(reader, calls.length > 0);
    for (const GList *link = calls.head; link; link = link->next)
        ((Call *)link->data)->func(recording, ((Call *)link->data)->data);

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
    ls_recording_count(recording, &reader->counters);
    reader->has_own_code = ls_code_map_has_own_code(recording->facts->code);
    for (Call *call; (call = g_queue_pop_head(&calls));) {
        call->is_done = TRUE;
        g_cond_broadcast(&reader->calls_done);
    }
    return recording;
}

void ls_reader_sleep(LsReader *reader, double seconds)
{
    ls_stream_sleep(reader->recording.stream, reader->doorbell, seconds);
}

void ls_reader_call(LsReader *reader, LsReaderFunc func, gpointer data)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
    if (reader->owner == g_thread_self()) {
        g_clear_pointer(&locker, g_mutex_locker_free);
        func(&reader->recording, data);
        return;
    }
    Call call = {func, data};
    g_queue_push_tail(&reader->calls, &call);
    ls_stream_wake(reader->recording.stream);
    while (!call.is_done)
        g_cond_wait(&reader->calls_done, &reader->lock);
}

void ls_reader_count(LsReader *reader, LsProcessStatus *status)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
    status->bystander &= !reader->has_own_code;
    status->heap = reader->counters.heap;
    status->samples = reader->counters.samples;
    status->resident = reader->counters.resident;
    status->threads_live = reader->counters.threads_live;
    status->threads_total = reader->counters.threads_total;
}

LsStream *ls_reader_get_stream(const LsReader *reader)
{
    return reader->recording.stream;
}
