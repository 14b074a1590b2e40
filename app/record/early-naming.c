#include "record/early-naming.h"

/* Most locations turn up early in a run, so the waits double. */
enum { FIRST_WAIT_MS = 25, LONGEST_WAIT_MS = 800 };

struct LsEarlyNaming {
    LsSymbolizer *symbolizer;
    const char *const *skip;
    GAsyncQueue *stop;
    GThread *thread;

    GMutex lock;
    LsFunctions *latest;
};

LsFunctions *ls_early_naming_catch_up(LsEarlyNaming *naming)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&naming->lock);
    g_autoptr(LsSymbols) symbols = ls_symbolizer_name_all(naming->symbolizer);
    if (!naming->latest || naming->latest->symbols != symbols) {
        g_clear_pointer(&naming->latest, ls_functions_unref);
        naming->latest = ls_functions_new(symbols, naming->skip);
    }
    return ls_functions_ref(naming->latest);
}

static gpointer name_from_time_to_time(gpointer data)
{
    LsEarlyNaming *naming = data;
    for (guint64 ms = FIRST_WAIT_MS; !g_async_queue_timeout_pop(naming->stop, ms * G_TIME_SPAN_MILLISECOND);
         ms = MIN(2 * ms, LONGEST_WAIT_MS))
        ls_symbols_unref(ls_symbolizer_name_all(naming->symbolizer));
    return NULL;
}

LsEarlyNaming *ls_early_naming_start(LsSymbolizer *symbolizer, const char *const *skip)
{
    LsEarlyNaming *naming = g_new0(LsEarlyNaming, 1);
    naming->symbolizer = symbolizer;
    naming->skip = skip;
    naming->stop = g_async_queue_new();
    naming->thread = g_thread_new("naming", name_from_time_to_time, naming);
    return naming;
}

void ls_early_naming_stop(LsEarlyNaming *naming)
{
    g_async_queue_push(naming->stop, naming);
    g_thread_join(naming->thread);
    g_async_queue_unref(naming->stop);
    g_clear_pointer(&naming->latest, ls_functions_unref);
    g_free(naming);
}
