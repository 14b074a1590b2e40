/* Whether there is room for a frozen copy, on made-up systems. */
#include "process/headroom.h"
#include "support/scratch.h"

#include <glib/gstdio.h>

enum { MEGABYTE = 1 << 20 };

typedef struct {
    const char *name;
    gboolean has_room;    /* for 100 MB */
    const char *files[7]; /* names and contents */
} Case;

static const Case cases[] = {
    {"roomy", TRUE},
    {"little-memory", FALSE, {"proc/meminfo", "MemTotal: 8000000 kB\nMemAvailable:   90000 kB\n"}},
    {"strict-overcommit", FALSE, {"proc/sys/vm/overcommit_memory", "2\n"}},
    {"few-processes", FALSE, {"proc/7/limits", "Max processes             310        400    processes\n"}},
    {"unlimited-group",
     TRUE,
     {"sys/fs/cgroup/a/b/memory.max", "max\n", "sys/fs/cgroup/a/b/memory.current", "900000000\n"}},
    {"full-group",
     FALSE,
     {"sys/fs/cgroup/a/b/memory.max", "950000000\n", "sys/fs/cgroup/a/b/memory.current", "900000000\n"}},
    {"full-parent",
     FALSE,
     {"sys/fs/cgroup/a/memory.high", "950000000\n", "sys/fs/cgroup/a/memory.current", "900000000\n"}},
    {"full-container", FALSE, {"sys/fs/cgroup/memory.max", "50000000\n"}},
    {"group-full-of-cache",
     TRUE,
     {"sys/fs/cgroup/a/memory.max", "950000000\n", "sys/fs/cgroup/a/memory.current", "900000000\n",
      "sys/fs/cgroup/a/memory.stat", "anon 1\ninactive_file 500000000\n"}},
    {"few-tasks", FALSE, {"sys/fs/cgroup/a/pids.max", "20\n", "sys/fs/cgroup/a/pids.current", "10\n"}},
    {"version-1",
     FALSE,
     {"proc/7/cgroup", "5:cpu:/\n4:memory:/c\n", "sys/fs/cgroup/memory/c/memory.limit_in_bytes",
      "50000000\n"}},
    {"hidden-group", FALSE, {"proc/7/cgroup", "0::/../elsewhere\n"}},
};

static void write_files(const char *root, const char *const *files)
{
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL), *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0700);
        g_assert_true(g_file_set_contents_full(path, files[1], -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    }
}

static void test_case(gconstpointer data)
{
    const Case *system = data;
    const char *root = ".";
    write_files(root, (const char *[]){
                          "proc/meminfo", "MemTotal: 8000000 kB\nMemAvailable: 4000000 kB\n", "proc/loadavg",
                          "0.10 0.20 0.30 2/300 4567\n", "proc/sys/vm/overcommit_memory", "0\n",
                          "proc/7/limits", "Max processes             unlimited  unlimited  processes\n",
                          "proc/7/cgroup", "0::/a/b\n", "sys/fs/cgroup/a/b/cgroup.procs", "7\n", NULL});
    write_files(root, system->files);
    g_assert_cmpint(ls_has_room_for_process(root, 7, 100 * MEGABYTE), ==, system->has_room);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/headroom/", cases[i].name, NULL);
        scratch_add_data_test(path, test_case, &cases[i]);
    }
    return g_test_run();
}
