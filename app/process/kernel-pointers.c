#include "process/kernel-pointers.h"

#include "process/proc-files.h"

#include <string.h>

#define EPOLL "anon_inode:[eventpoll]"
#define IO_URING "anon_inode:[io_uring]"

static void add_values(GArray *pointers, const char *text, const char *label, guint base)
{
    for (const char *at = text; (at = strstr(at, label));)
        g_array_append_vals(pointers, &(guint64){g_ascii_strtoull(at += strlen(label), NULL, base)}, 1);
}

static guint32 number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? g_ascii_strtoull(at + strlen(label), NULL, 0) : 0;
}

/* Older kernels map the queues as a device's memory. */
static gboolean can_read_queues(const GArray *mappings)
{
    for (guint i = 0; i < mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(mappings, LsMapping, i);
        if (mapping->is_device && g_str_equal(mapping->name, IO_URING))
            return FALSE;
    }
    return TRUE;
}

/* The kernel does not show the pointers of a request in progress. They are only in the submission queue,
 * until that wraps around. A request may complete any number of times, so the two counts give only an
 * estimate. */
static guint count_unseen_requests(const char *text, const GArray *mappings)
{
    guint32 submitted = number_after(text, "\nSqHead:"), completed = number_after(text, "\nCqTail:");
    if (submitted <= number_after(text, "\nSqMask:") + 1 && submitted && can_read_queues(mappings))
        return 0;
    guint polling = 0, room = number_after(text, "\nCqMask:") + 1;
    for (const char *at = text; (at = strstr(at, " op=")); at++)
        polling++;
    return MAX(polling, MIN((guint)MAX((gint32)(submitted - completed), 0), room));
}

static gboolean add_descriptors_data(GArray *pointers, int pid, int tid, const GArray *mappings,
                                     guint *n_unseen)
{
    g_autofree char *folder = ls_proc_path(pid, tid, "fd");
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    for (const char *number; descriptors && (number = g_dir_read_name(descriptors));) {
        g_autofree char *path = g_build_filename(folder, number, NULL), *name = g_file_read_link(path, NULL);
        gboolean is_epoll = g_strcmp0(name, EPOLL) == 0;
        if (!is_epoll && g_strcmp0(name, IO_URING) != 0)
            continue;
        g_autofree char *details = g_strconcat("fdinfo/", number, NULL);
        g_autofree char *text = ls_read_proc_file(pid, tid, details);
        if (!text)
            return FALSE;
        if (is_epoll) {
            add_values(pointers, text, " data:", 16);
        } else {
            add_values(pointers, text, "user_data:", 10); /* in the queues */
            add_values(pointers, text, "user_data=", 10); /* completions that found no room */
            *n_unseen += count_unseen_requests(text, mappings);
        }
    }
    return descriptors != NULL;
}

/* Each timer has a line "signal: NUMBER/VALUE". A kernel may be built without the file. */
static void add_timer_values(GArray *pointers, int pid, int tid)
{
    g_autofree char *text = ls_read_proc_file(pid, tid, "../../timers");
    for (const char *at = text; at && (at = strstr(at, "signal:")) && (at = strchr(at, '/'));)
        g_array_append_vals(pointers, &(guint64){g_ascii_strtoull(++at, NULL, 16)}, 1);
}

GArray *ls_list_kernel_pointers(int pid, int tid, const GArray *mappings, guint *n_unseen)
{
    g_autoptr(GArray) pointers = g_array_new(FALSE, FALSE, sizeof(guint64));
    add_timer_values(pointers, pid, tid);
    return add_descriptors_data(pointers, pid, tid, mappings, n_unseen) ? g_steal_pointer(&pointers) : NULL;
}
