#include "record/early-naming.h"

/* Most locations turn up early in a run, so the waits double. */
enum { FIRST_WAIT_MS = 25, LONGEST_WAIT_MS = 800 };

/* Sorting frames into functions starts anew in each round, so it gets only a small part of the time. */
enum { SORTING_SPACING = 50 };

struct LsEarlyNaming {
    LsSymbolizer *symbolizer;
    const char *const *skip;
    GAsyncQueue *stop;
    GThread *thread;

    GMutex round_lock; /* taken before `lock` */
    GMutex lock;       /* never held for long */
    LsFunctions *latest;
};

LsFunctions *ls_early_naming_ref_latest(LsEarlyNaming *naming)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&naming->lock);
    return naming->latest ? ls_functions_ref(naming->latest) : NULL;
}

/* Returns how long the sorting took. */
static GTimeSpan run_round(LsEarlyNaming *naming)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&naming->round_lock);
    g_autoptr(LsSymbols) symbols = ls_symbolizer_name_all(naming->symbolizer);
    if (naming->latest && naming->latest->symbols == symbols)
        return 0;
    gint64 start = g_get_monotonic_time();
    LsFunctions *functions = ls_functions_new(symbols, naming->skip);
    G_GNUC_UNUSED g_autoptr(LsFunctions) outdated = naming->latest;
    g_mutex_lock(&naming->lock);
    naming->latest = functions;
    g_mutex_unlock(&naming->lock);
    return g_get_monotonic_time() - start;
}

LsFunctions *ls_early_naming_catch_up(LsEarlyNaming *naming)
{
    run_round(naming);
    return ls_early_naming_ref_latest(naming);
}

static gpointer name_from_time_to_time(gpointer data)
{
    LsEarlyNaming *naming = data;
    GTimeSpan wait = FIRST_WAIT_MS * G_TIME_SPAN_MILLISECOND, sorting = 0;
    while (!g_async_queue_timeout_pop(naming->stop, MAX(wait, SORTING_SPACING * sorting))) {
        sorting = run_round(naming);
        wait = MIN(2 * wait, LONGEST_WAIT_MS * G_TIME_SPAN_MILLISECOND);
    }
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
