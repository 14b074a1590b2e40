/* Preloaded into a GTK program, this times what its main loop does between two polls, from the first frame
 * on. It appends each stall's milliseconds as a line to the file that STALL_LOG names. It wraps the main
 * loop's own poll function, as Xlib also calls poll(), in the middle of a stall. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SHORTEST_STALL 0.001

typedef int (*PollFunc)(struct pollfd *files, unsigned count, int timeout);
void g_main_context_set_poll_func(void *context, PollFunc function);
void gdk_window_end_draw_frame(void *window, void *context);

static int log_file;
static bool has_drawn;
static double busy_since; /* 0 until the first poll after the first frame */

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int timed_poll(struct pollfd *files, unsigned count, int timeout)
{
    double stall = now() - busy_since;
    if (busy_since > 0 && stall >= SHORTEST_STALL)
        dprintf(log_file, "%ld\n", (long)(stall * 1e3));
    int result = poll(files, count, timeout);
    if (has_drawn)
        busy_since = now();
    return result;
}

void gdk_window_end_draw_frame(void *window, void *context)
{
    ((void (*)(void *, void *))dlsym(RTLD_NEXT, __func__))(window, context);
    has_drawn = true;
}

__attribute__((constructor)) static void start(void)
{
    const char *path = getenv("STALL_LOG");
    log_file = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
    if (log_file < 0)
        abort();
    unsetenv("LD_PRELOAD");
    g_main_context_set_poll_func(NULL, timed_poll);
}
