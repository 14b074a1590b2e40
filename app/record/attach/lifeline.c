#include "record/attach/lifeline.h"

#include "preload/protocol.h"

#include <glib.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A thread owns a robust futex in the header. A robust mutex would keep its links where the program can
 * write. */
struct LsLifeline {
    LsHeader *header;
    GThread *thread;
    GAsyncQueue *end;
    struct robust_list_head list;
    struct robust_list entry;
};

static gpointer hold(gpointer data)
{
    LsLifeline *lifeline = data;
    lifeline->entry.next = &lifeline->list.list;
    lifeline->list = (struct robust_list_head){
        {&lifeline->entry}, (char *)&lifeline->header->app_life - (char *)&lifeline->entry};
    syscall(SYS_set_robust_list, &lifeline->list, sizeof lifeline->list);
    lifeline->header->app_life = gettid();
    return g_async_queue_pop(lifeline->end);
}

LsLifeline *ls_lifeline_new(int file)
{
    LsHeader *header = mmap(NULL, LS_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (header == MAP_FAILED)
        return NULL;
    LsLifeline *lifeline = g_new(LsLifeline, 1);
    *lifeline = (LsLifeline){header, .end = g_async_queue_new()};
    lifeline->thread = g_thread_new("lifeline", hold, lifeline);
    return lifeline;
}

void ls_lifeline_free(LsLifeline *lifeline)
{
    g_async_queue_push(lifeline->end, lifeline);
    g_thread_join(lifeline->thread);
    g_async_queue_unref(lifeline->end);
    munmap(lifeline->header, LS_PAGE_SIZE);
    g_free(lifeline);
}
