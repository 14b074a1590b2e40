#include "process/module-files.h"

#include "process/proc-files.h"

#include <string.h>
#include <unistd.h>

/* Only root can open a mapping. */
static char *find_way_to_file(int pid, int tid, LsRange first_mapping, const char *path)
{
    g_autofree char *mapped =
        g_strdup_printf("/proc/%d/map_files/%lx-%lx", tid, first_mapping.start, first_mapping.end);
    g_autofree char *executable = ls_proc_path(pid, tid, "exe"), *target = g_file_read_link(executable, NULL);
    if (g_strcmp0(target, path) == 0)
        return g_steal_pointer(&executable);
    if (access(mapped, R_OK) == 0)
        return g_steal_pointer(&mapped);
    g_autofree char *root = ls_proc_path(pid, tid, "root"), *rooted = g_strconcat(root, path, NULL);
    return access(rooted, R_OK) == 0 ? g_steal_pointer(&rooted) : NULL;
}

void ls_modules_find_files(GArray *modules, const GArray *mappings, int pid)
{
    int tid = ls_find_live_thread(pid);
    for (guint i = 0; i < modules->len; i++) {
        LsMappedModule *module = &g_array_index(modules, LsMappedModule, i);
        const LsMapping *first = ls_ranges_find(mappings, module->range.start);
        g_autofree char *way = find_way_to_file(pid, tid, first->range, module->path);
        ls_mapped_module_set_file(module, way);
    }
}

char *ls_find_module_file(int pid, guint64 start)
{
    int tid = ls_find_live_thread(pid);
    g_autofree char *maps = ls_read_proc_file(pid, tid, "maps"), *label = g_strdup_printf("\n%08lx-", start);
    const char *found = maps ? strstr(maps, label) : NULL;
    g_autofree char *rest =
        found ? g_strndup(found + strlen(label), strcspn(found + strlen(label), "\n")) : NULL;
    const char *path = rest ? strchr(rest, '/') : NULL;
    return path ? find_way_to_file(pid, tid, (LsRange){start, g_ascii_strtoull(rest, NULL, 16)}, path) : NULL;
}
