#include "record/early-naming.h"

/* Most locations turn up early in a run, so the waits double. */
enum { FIRST_WAIT_MS = 25, ROUNDS = 12 };

struct LsEarlyNaming {
    LsSymbolizer *symbolizer;
    GAsyncQueue *stop;
    GThread *thread;
};

static gpointer name_from_time_to_time(gpointer data)
{
    const LsEarlyNaming *naming = data;
    for (guint round = 0; round < ROUNDS; round++) {
        if (g_async_queue_timeout_pop(naming->stop, (FIRST_WAIT_MS * G_TIME_SPAN_MILLISECOND) << round))
            break;
        ls_symbols_unref(ls_symbolizer_name_all(naming->symbolizer));
    }
    return NULL;
}

LsEarlyNaming *ls_early_naming_start(LsSymbolizer *symbolizer)
{
    LsEarlyNaming *naming = g_new(LsEarlyNaming, 1);
    naming->symbolizer = symbolizer;
    naming->stop = g_async_queue_new();
    naming->thread = g_thread_new("naming", name_from_time_to_time, naming);
    return naming;
}

void ls_early_naming_stop(LsEarlyNaming *naming)
{
    g_async_queue_push(naming->stop, naming);
    g_thread_join(naming->thread);
    g_async_queue_unref(naming->stop);
    g_free(naming);
}
