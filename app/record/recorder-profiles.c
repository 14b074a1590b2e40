/* Brings samples and accesses into a snapshot. The counters of live blocks are read out of the process. */
#include "record/recorder-private.h"

#include "process/live-image.h"

enum { WINDOW_COUNTERS = 2048 };

typedef struct {
    LsImage *memory;
    guint64 counters;
    guint64 window_start; /* the address of what `window` holds, or 0 */
    guint64 window[WINDOW_COUNTERS];
    guint64 sum;
} Reader;

static void add_counters(LsRange range, gpointer data)
{
    Reader *reader = data;
    for (guint64 at = range.start; at < range.end; at += sizeof(guint64)) {
        if (at - reader->window_start >= sizeof reader->window) {
            reader->window_start = at & -(guint64)LS_PAGE_SIZE;
            ls_image_read(reader->memory, reader->window_start, reader->window, sizeof reader->window);
        }
        reader->sum += reader->window[(at - reader->window_start) / sizeof(guint64)];
    }
}

static guint64 count_accesses(guint64 address, guint64 size, gpointer data)
{
    Reader *reader = data;
    guint64 first = reader->counters + address / LS_COUNTED_BYTES * sizeof(guint64);
    LsRange range = {first, first + ls_counters_of_block(size) * sizeof(guint64)};
    reader->sum = 0;
    if (size < LS_LARGE_BLOCK)
        add_counters(range, reader);
    else
        ls_image_foreach_pages(reader->memory, range, LS_PAGES_TOUCHED, add_counters, reader);
    return reader->sum;
}

/* NULL if the counters cannot be read. */
static LsImage *open_counters(const LsRecorder *recorder)
{
    int pid = recorder->status.pid;
    return ls_stream_get_counters(recorder->stream) ? ls_live_image_open(pid, NULL, NULL) : NULL;
}

static GArray *list_accesses(const LsRecorder *recorder, gboolean with_live_blocks)
{
    g_autoptr(LsImage) memory = with_live_blocks ? open_counters(recorder) : NULL;
    Reader reader = {memory, ls_stream_get_counters(recorder->stream)};
    return ls_access_ledger_list(ls_stream_get_facts(recorder->stream)->ledger, g_get_monotonic_time() * 1000,
                                 memory ? count_accesses : NULL, &reader);
}

void ls_recorder_keep_accesses(LsRecorder *recorder)
{
    if (recorder->run->options->profile != LS_PROFILE_ACCESS || !ls_recorder_lock_model(recorder))
        return;
    ls_recorder_catch_up(recorder);
    g_clear_pointer(&recorder->last_accesses, g_array_unref);
    if (ls_stream_get_facts(recorder->stream)->ledger)
        recorder->last_accesses = list_accesses(recorder, TRUE);
    ls_recorder_unlock_model(recorder);
}

void ls_recorder_export_profile(LsRecorder *recorder, gboolean is_final, LsProcess *process)
{
    const LsStreamFacts *facts = ls_stream_get_facts(recorder->stream);
    if (recorder->run->options->profile != LS_PROFILE_ACCESS)
        return;
    process->instrumented = ls_stream_is_instrumented(recorder->stream);
    if (!facts->ledger)
        return;
    gboolean has_said_goodbye = recorder->last_accesses && facts->last_word.kind != LS_REQUEST_CHECK;
    gboolean lives = !is_final || recorder->end_state == LS_PROCESS_DETACHED;
    g_array_unref(process->accesses);
    process->accesses =
        has_said_goodbye ? g_array_copy(recorder->last_accesses) : list_accesses(recorder, lives);
    g_array_set_size(process->accesses, process->sites->len);
}

void ls_recorder_reset_profile(LsRecorder *recorder)
{
    LsStreamFacts *facts = ls_stream_get_facts(recorder->stream);
    facts->samples = 0;
    memset(facts->delays, 0, sizeof facts->delays);
    if (!facts->ledger)
        return;
    g_autoptr(LsImage) memory = open_counters(recorder);
    Reader reader = {memory, ls_stream_get_counters(recorder->stream)};
    ls_access_ledger_reset(facts->ledger, memory ? count_accesses : NULL, &reader);
}
