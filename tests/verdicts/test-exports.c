/* Every function of the installed allocators that may make or end a block is hooked, or excused here. */
#include "verdicts.h"

#include "support/scratch.h"

#define SUSPECT                                                                                              \
    "[mczvp]alloc|alloc_|_alloc$|allocx|memalign|free|new|delete|destroy|dup|expand|realpath|msize|_size$|^" \
    "_Z[nd]"

/* In libc all else is built on malloc, so only its allocator's names matter. */
#define SUSPECT_IN_LIBC                                                                                      \
    "^(__libc_)?(m|c|re|p?v|aligned_)alloc(array)?$|memalign$|^(__libc_)?c?free(_.*sized)?$"

static const char *const excuses[] = {
    /* They only ask or set something. */
    "nallocx|good_size|_stats|mallinfo|mallopt|new_mode$",
    "^mi_(option|register)_|^mi_arena_m..(_object)?_size$",
    "^scalable_allocation_(mode|command)$|^__TBB_malloc_proxy$|^tc_version$",
    /* They make or end a record of the allocator's own. The blocks in a deleted heap live on. */
    "^mi_(heap|subproc|pprof_profiler)_new|^mi_(t?heap|subproc|pprof_profiler)_delete$",
    /* The slow path of mi_new, which no header declares. */
    "^mi_heap_try_new$",
    /* It is in no header; only the hooked functions for new call it. */
    "^mi_heap_try_new$",
    /* It always fails on Linux. */
    "^mi_wdupenv_s$",
    /* Only the proxy's free, realloc and malloc_usable_size call them, which are hooked. */
    "^__TBB_malloc_safer_",
    /* A pool hands out memory that the program gave it, and that is checked as a whole. */
    "^_ZN3rml[0-9]+pool_",
    /* tcmalloc's insides. */
    "^_Z[A-Z0-9]",
};

typedef struct {
    const char *name, *file, *suspect;
} Library;

static gboolean is_excused(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(excuses); i++) {
        if (g_regex_match_simple(excuses[i], name, 0, 0))
            return TRUE;
    }
    return FALSE;
}

/* The library that the loader would take, or another that it needs. */
static char *find_library(const char *preload, const char *name)
{
    g_autofree char *maps = scratch_spawn(0, ARGS("env", preload, "cat", "/proc/self/maps"));
    g_autofree char *pattern = g_strdup_printf("/.*/lib%s\\.so.*", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_assert_true(g_regex_match(regex, maps, 0, &match));
    return g_match_info_fetch(match, 0);
}

static void test_library(gconstpointer data)
{
    const Library *library = data;
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", library->file, NULL);
    g_autofree char *path = find_library(preload, library->name);
    g_autofree char *listing =
        scratch_spawn(0, ARGS("nm", "--dynamic", "--defined-only", "--portability", path));
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);

    g_autoptr(GPtrArray) command = g_ptr_array_new();
    g_ptr_array_add(command, (char *)program("hooked-names"));
    for (char **line = lines; *line; line++) {
        gboolean is_function = g_regex_match_simple(" [TWi] ", *line, 0, 0);
        (*line)[strcspn(*line, " @")] = '\0';
        if (is_function && g_regex_match_simple(library->suspect, *line, 0, 0) && !is_excused(*line))
            g_ptr_array_add(command, *line);
    }
    g_assert_cmpuint(command->len, >, 5);
    g_ptr_array_add(command, NULL);
    g_autoptr(CliRun) run = run_with(preload, (const char *const *)command->pdata);
    g_assert_cmpstr(run->out, ==, "");
    assert_no_leak(run);
}

static void test_unhooked_is_seen(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("hooked-names"), "malloc", "strlen"));
    g_assert_cmpstr(run->out, ==, "strlen\n");
}

int main(int argc, char **argv)
{
    static const Library libraries[] = {
        {"c", "libc.so.6", SUSPECT_IN_LIBC},
        {"jemalloc", "libjemalloc.so.2", SUSPECT},
        {"tcmalloc_minimal", "libtcmalloc_minimal.so.4", SUSPECT},
        {"mimalloc", "libmimalloc.so", SUSPECT},
        {"tbbmalloc", "libtbbmalloc.so.2", SUSPECT},
        {"tbbmalloc_proxy", "libtbbmalloc_proxy.so.2", SUSPECT},
    };
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(libraries); i++)
        add_case("/exports", libraries[i].name, &libraries[i], test_library);
    g_test_add_func("/exports/unhooked-is-seen", test_unhooked_is_seen);
    return g_test_run();
}
