#include "base/parallel.h"

/* Fewer items take less time than a thread's start. */
enum { LEAST_ITEMS = 50000, MOST_PARTS = 8 };

typedef struct {
    guint32 first, end;
    LsRangeFunc work;
    gpointer data;
    GThread *thread;
} Part;

static gpointer work_on_part(gpointer data)
{
    const Part *part = data;
    part->work(part->first, part->end, part->data);
    return NULL;
}

void ls_parallel_for(guint32 first, guint32 end, LsRangeFunc work, gpointer data)
{
    guint64 count = end - first;
    guint n_parts =
        count < 2UL * LEAST_ITEMS ? 1 : MIN(MIN(count / LEAST_ITEMS, MOST_PARTS), g_get_num_processors());
    Part parts[MOST_PARTS];
    for (guint i = n_parts; i-- > 0;) {
        parts[i] = (Part){first + count * i / n_parts, first + count * (i + 1) / n_parts, work, data};
        parts[i].thread = i ? g_thread_new("part", work_on_part, &parts[i]) : work_on_part(&parts[i]);
    }
    for (guint i = 0; i < n_parts; i++)
        ls_parallel_finish(parts[i].thread);
}

GThread *ls_parallel_start(guint64 n_items, GThreadFunc work, gpointer data)
{
    if (n_items >= LEAST_ITEMS)
        return g_thread_new("part", work, data);
    work(data);
    return NULL;
}

void ls_parallel_finish(GThread *thread)
{
    if (thread)
        g_thread_join(thread);
}
