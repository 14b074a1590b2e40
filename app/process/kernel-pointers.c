#include "process/kernel-pointers.h"

#include "process/proc-files.h"

#include <string.h>

static void add_pointer(GArray *pointers, const char *hexadecimal)
{
    g_array_append_vals(pointers, &(guint64){g_ascii_strtoull(hexadecimal, NULL, 16)}, 1);
}

static gboolean add_epoll_data(GArray *pointers, int pid, int tid)
{
    g_autofree char *folder = ls_proc_path(pid, tid, "fd");
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    for (const char *number; descriptors && (number = g_dir_read_name(descriptors));) {
        g_autofree char *path = g_build_filename(folder, number, NULL), *name = g_file_read_link(path, NULL);
        if (g_strcmp0(name, "anon_inode:[eventpoll]") != 0)
            continue;
        g_autofree char *details = g_strconcat("fdinfo/", number, NULL);
        g_autofree char *text = ls_read_proc_file(pid, tid, details);
        if (!text)
            return FALSE;
        for (const char *at = text; (at = strstr(at, " data:"));)
            add_pointer(pointers, at += strlen(" data:"));
    }
    return descriptors != NULL;
}

/* Each timer has a line "signal: NUMBER/VALUE". A kernel may be built without the file. */
static void add_timer_values(GArray *pointers, int pid, int tid)
{
    g_autofree char *text = ls_read_proc_file(pid, tid, "../../timers");
    for (const char *at = text; at && (at = strstr(at, "signal:")) && (at = strchr(at, '/'));)
        add_pointer(pointers, ++at);
}

GArray *ls_list_kernel_pointers(int pid, int tid)
{
    g_autoptr(GArray) pointers = g_array_new(FALSE, FALSE, sizeof(guint64));
    add_timer_values(pointers, pid, tid);
    return add_epoll_data(pointers, pid, tid) ? g_steal_pointer(&pointers) : NULL;
}
