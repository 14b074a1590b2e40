#include "process/proc-files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a stat file, counted from 1. */
enum { PARENT_FIELD = 4, ADDRESS_SPACE_FIELD = 23 };

char *ls_proc_path(int pid, int tid, const char *name)
{
    return g_strdup_printf("/proc/%d/task/%d/%s", pid, tid, name);
}

/* For a file of unknown size, g_file_get_contents() takes over twice the system calls. */
static char *read_file(const char *path, gsize *length)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    char part[4096];
    gssize got;
    while ((got = TEMP_FAILURE_RETRY(read(file, part, sizeof part))) > 0)
        g_string_append_len(text, part, got);
    close(file);
    *length = got < 0 ? 0 : text->len;
    return got < 0 ? NULL : g_string_free(g_steal_pointer(&text), FALSE);
}

char *ls_read_proc_file(int pid, int tid, const char *name)
{
    g_autofree char *path = ls_proc_path(pid, tid, name);
    return read_file(path, &(gsize){0});
}

/* 0 if the thread is gone. */
static guint64 stat_field(int pid, int tid, guint number)
{
    g_autofree char *text = ls_read_proc_file(pid, tid, "stat");
    /* The name may hold spaces and brackets. */
    const char *at = text ? strrchr(text, ')') : NULL;
    for (guint field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? g_ascii_strtoull(at, NULL, 10) : 0;
}

int ls_parent_pid(int pid)
{
    return (int)stat_field(pid, pid, PARENT_FIELD);
}

guint64 ls_read_status_number(int tid, const char *name)
{
    g_autofree char *label = g_strdup_printf("\n%s:", name), *text = ls_read_proc_file(tid, tid, "status");
    const char *line = text ? strstr(text, label) : NULL;
    return line ? g_ascii_strtoull(line + strlen(label), NULL, 10) : 0;
}

gboolean ls_is_descendant(int pid, int ancestor)
{
    /* A process that ends as we pass it breaks the chain, which is whole again by the next try. */
    for (int tries = 0; tries < 10; tries++) {
        int above = pid;
        while (above > 1 && above != ancestor)
            above = ls_parent_pid(above);
        if (above)
            return above == ancestor && pid != ancestor;
    }
    return FALSE;
}

guint ls_count_threads(int pid)
{
    /* The folder has two links, and one more for each thread. */
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    struct stat tasks;
    return stat(path, &tasks) == 0 ? tasks.st_nlink - 2 : 0;
}

gboolean ls_thread_is_live(int pid, int tid)
{
    return stat_field(pid, tid, ADDRESS_SPACE_FIELD) != 0;
}

int ls_find_live_thread(int pid)
{
    if (ls_thread_is_live(pid, pid))
        return pid;
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        int tid = (int)g_ascii_strtoll(name, NULL, 10);
        if (ls_thread_is_live(pid, tid))
            return tid;
    }
    return 0;
}

char **ls_read_command(int pid, const char *executable)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
    gsize length = 0;
    g_autofree char *text = read_file(path, &length);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (gsize at = 0; at < length; at += strlen(text + at) + 1)
        g_strv_builder_add(builder, text + at);
    if (length == 0)
        g_strv_builder_add(builder, executable);
    return g_strv_builder_end(builder);
}

char *ls_path_before_deletion(const char *path)
{
    return g_str_has_suffix(path, " (deleted)") ? g_strndup(path, strrchr(path, ' ') - path) : g_strdup(path);
}

char *ls_read_executable(int pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *path = g_file_read_link(link, NULL);
    return path ? ls_path_before_deletion(path) : NULL;
}
