#include "process/headroom.h"

#include <string.h>

/* So that the program's own next threads and children still find room. */
enum { SPARE_TASKS = 64 };

/* The number after `label` in that file; G_MAXUINT64 for a word such as "max", or `otherwise` if there is
 * none. */
static guint64 read_number(const char *folder, const char *name, const char *label, guint64 otherwise)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    if (!at)
        return otherwise;
    char *end;
    guint64 number = g_ascii_strtoull(at + strlen(label), &end, 10);
    return end == at + strlen(label) ? G_MAXUINT64 : number;
}

static gboolean fits(guint64 limit, guint64 used, guint64 more)
{
    return limit == G_MAXUINT64 || (used <= limit && more <= limit - used);
}

static gboolean fits_file(const char *group, const char *limit, guint64 used, guint64 more)
{
    return fits(read_number(group, limit, "", G_MAXUINT64), used, more);
}

/* A group has the files of version 2 or of version 1. Cached files that are not in use make way. */
static gboolean fits_group(const char *group, guint64 bytes)
{
    guint64 used =
        read_number(group, "memory.current", "", 0) + read_number(group, "memory.usage_in_bytes", "", 0);
    used -= MIN(used, read_number(group, "memory.stat", "\ninactive_file ", 0));
    return fits_file(group, "memory.max", used, bytes) && fits_file(group, "memory.high", used, bytes) &&
           fits_file(group, "memory.limit_in_bytes", used, bytes) &&
           fits_file(group, "pids.max", read_number(group, "pids.current", "", 0), SPARE_TASKS);
}

/* `line` is "NUMBER:CONTROLLERS:PATH". In a container, the top folder may be the process's own group. */
static gboolean fits_hierarchy(const char *root, const char *line, guint64 bytes)
{
    g_auto(GStrv) fields = g_strsplit(line, ":", 3);
    if (g_strv_length(fields) < 3)
        return TRUE;
    gboolean is_limiting = strstr(fields[1], "memory") || strstr(fields[1], "pids");
    g_autofree char *top = g_build_filename(root, "sys/fs/cgroup", fields[1], NULL);
    if (strstr(fields[2], "/..") || !g_file_test(top, G_FILE_TEST_IS_DIR))
        return fields[1][0] && !is_limiting;
    for (char *end = strchr(fields[2], '\0'); end; end = strrchr(fields[2], '/')) {
        *end = '\0';
        g_autofree char *group = g_build_filename(top, fields[2], NULL);
        if (!fits_group(group, bytes))
            return FALSE;
    }
    return TRUE;
}

gboolean ls_has_room_for_process(const char *root, int pid, guint64 bytes)
{
    const guint64 strict_overcommit = 2;
    g_autofree char *process = g_strdup_printf("%s/proc/%d", root, pid);
    g_autofree char *path = g_build_filename(process, "cgroup", NULL), *groups = NULL;
    /* The tasks of all users stand in for those of the process's own. */
    guint64 n_tasks = read_number(root, "proc/loadavg", "/", G_MAXUINT64);
    if (read_number(root, "proc/sys/vm/overcommit_memory", "", strict_overcommit) == strict_overcommit ||
        read_number(root, "proc/meminfo", "MemAvailable:", 0) < bytes / 1024 ||
        !fits(read_number(process, "limits", "Max processes", 0), n_tasks, SPARE_TASKS))
        return FALSE;
    g_file_get_contents(path, &groups, NULL, NULL);
    for (char *rest = groups, *line; (line = strsep(&rest, "\n"));) {
        if (!fits_hierarchy(root, line, bytes))
            return FALSE;
    }
    return TRUE;
}
