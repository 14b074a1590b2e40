/* Every allocation call is counted once, and leaks are found, with glibc's malloc and with others. */
#include "verdicts.h"

typedef struct {
    const char *name, *preload;
    const char *allocate, *resize, *release; /* its own functions */
    const char *calls;                       /* all of them, as own-calls.c takes them */
} Allocator;

static void assert_all_counted(const Allocator *allocator, const char *name, gint64 bytes, gint64 blocks)
{
    g_autoptr(CliRun) run = run_with(allocator->preload, ARGS(program(name)));
    g_assert_null(strstr(run->err, "cannot be preloaded"));
    cli_assert_total(run->process, "lost", bytes, blocks);
    cli_assert_total(run->process, "indirect", 0, 0);
    cli_assert_total(run->process, "possible", 0, 0);
    g_assert_cmpint(cli_int(run->process, "heap.unknown_frees"), ==, 0);
}

static void test_c_calls(gconstpointer allocator)
{
    assert_all_counted(allocator, "c-calls", 11111 + 20 + 128 + 200 + 2000 + getpagesize() + 3 + 4 + 2 + 7,
                       14);
}

static void test_cpp_calls(gconstpointer allocator)
{
    assert_all_counted(allocator, "cpp-calls", 15 + 64 * 15, 8);
}

static void test_big_heap(gconstpointer allocator)
{
    assert_all_counted(allocator, "big-heap", 2 * 125 * 16 * 255, 2000);
}

static void test_own_interface(gconstpointer data)
{
    const Allocator *allocator = data;
    for (gboolean held = FALSE; held <= TRUE; held++) {
        g_autoptr(CliRun) run =
            run_with(allocator->preload, ARGS(program("own-interface"), held_or_dropped(held),
                                              allocator->allocate, allocator->resize, allocator->release));
        assert_verdict(run, held);
        g_assert_cmpint(cli_int(run->process, "heap.unknown_frees"), ==, 0);
    }
}

static void test_programs_memory(gconstpointer data)
{
    const Allocator *allocator = data;
    const char *const *names = ARGS("in-mmap", "in-sbrk", "in-static-tls");
    for (const char *const *name = names; *name; name++) {
        for (gboolean held = FALSE; held <= TRUE; held++) {
            g_autoptr(CliRun) run = run_with(allocator->preload, ARGS(program(*name), held_or_dropped(held)));
            assert_verdict(run, held);
        }
    }
}

static void assert_own_calls(const char *preload, const char *allocate, const char *release,
                             const char *calls)
{
    g_autofree char *line = g_strjoin(" ", allocate, release, calls, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_strv_builder_add(builder, program("own-calls"));
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autoptr(CliRun) run = run_with(preload, (const char *const *)command);
    gint64 n_lost = g_ascii_strtoll(run->out, NULL, 10);
    assert_only_leak(run, 48 * n_lost, n_lost, "call");
    g_assert_cmpint(cli_int(run->process, "heap.unknown_frees"), ==, 0);
}

static void test_own_calls(gconstpointer data)
{
    const Allocator *allocator = data;
    assert_own_calls(allocator->preload, "malloc", "free", allocator->calls);
    assert_own_calls(allocator->preload, "malloc", "free",
                     "strdup:t strndup:ts free_sized:ps- free_aligned_sized:pes-");
}

static void test_free_memory(gconstpointer data)
{
    const Allocator *allocator = data;
    g_autoptr(CliRun) run = run_with(allocator->preload, ARGS(program("in-free-memory"), "thread"));
    assert_verdict(run, FALSE);
}

#define LIBC_CALLS                                                                                           \
    "__libc_malloc:s __libc_calloc:ne __libc_realloc:ps __libc_memalign:es __libc_valloc:s __libc_free:p- "

#define JEMALLOC_CALLS "mallocx:s rallocx:ps dallocx:p- sdallocx:ps-"

#define TCMALLOC_CALLS                                                                                       \
    LIBC_CALLS                                                                                               \
    "tc_malloc:s tc_calloc:ne tc_memalign:es tc_valloc:s tc_posix_memalign:oes tc_realloc:ps "               \
    "tc_new:s tc_new_nothrow:s tc_new_aligned:se tc_newarray:s tc_newarray_aligned_nothrow:se "              \
    "tc_free:p- tc_cfree:p- cfree:p- tc_delete:p- tc_deletearray_sized:ps- tc_free_aligned_sized:pes-"

#define MIMALLOC_CALLS                                                                                       \
    LIBC_CALLS                                                                                               \
    "mi_malloc_aligned_at:se mi_mallocn:ne mi_zalloc:s mi_calloc_aligned:nee mi_strndup:ts "                 \
    "mi_reallocf:ps mi_reallocn:pne mi_recalloc_aligned_at:pnee mi_heap_malloc:hs mi_heap_mallocn:hne "      \
    "mi_heap_calloc:hne mi_heap_strdup:ht mi_heap_realloc:hps mi_heap_recalloc:hpne mi_theap_malloc:Hs "     \
    "mi_theap_calloc:Hne mi_theap_realloc:Hps mi_theap_alloc_new_n:Hne mi_umalloc:si mi_ucalloc:nei "        \
    "mi_urealloc:psii mi_memalign:es mi_aligned_alloc:es mi_posix_memalign:oes "                             \
    "mi_dupenv_s:oiv mi_mbsdup:t mi_new:s mi_new_n:ne mi_new_aligned:se mi_heap_alloc_new_n:hne "            \
    "mi_reallocarray:pne mi_aligned_recalloc:pnee mi_expand:ps reallocf:ps mi_reallocarr:qne "               \
    "reallocarr:qne "                                                                                        \
    "mi_new_realloc:ps mi_new_reallocn:pne mi_cfree:p- mi_ufree:pi- mi_free_small:p- mi_free_size:ps- "      \
    "vfree:p-"

#define TBB_CALLS                                                                                            \
    "scalable_malloc:s scalable_calloc:ne scalable_aligned_malloc:se scalable_posix_memalign:oes "           \
    "scalable_realloc:ps scalable_aligned_realloc:pse scalable_free:p- scalable_aligned_free:p-"

static void test_tbb_beside_malloc(void)
{
    assert_own_calls("LD_PRELOAD=libtbbmalloc.so.2", "scalable_malloc", "scalable_free", TBB_CALLS);
}

static void test_tbb_pool(gconstpointer preload)
{
    for (gboolean held = FALSE; held <= TRUE; held++) {
        g_autoptr(CliRun) run = run_with(preload, ARGS(program("in-tbb-pool"), held_or_dropped(held)));
        assert_verdict(run, held);
    }
}

static void test_destroyed_heap(gconstpointer preload)
{
    g_autoptr(CliRun) run = run_with(preload, ARGS(program("destroyed-heap")));
    assert_verdict(run, FALSE);
}

static void test_allocators_tls(gconstpointer preload)
{
    g_autoptr(CliRun) run = run_with(preload, ARGS(program("in-allocator-tls")));
    assert_verdict(run, FALSE);
}

static void add_cases_of(const Allocator *allocator)
{
    add_case("/allocators/c-calls", allocator->name, allocator, test_c_calls);
    add_case("/allocators/cpp-calls", allocator->name, allocator, test_cpp_calls);
    add_case("/allocators/big-heap", allocator->name, allocator, test_big_heap);
    add_case("/allocators/own-interface", allocator->name, allocator, test_own_interface);
    add_case("/allocators/programs-memory", allocator->name, allocator, test_programs_memory);
    add_case("/allocators/own-calls", allocator->name, allocator, test_own_calls);
    add_case("/allocators/free-memory", allocator->name, allocator, test_free_memory);
}

int main(int argc, char **argv)
{
    enum { JEMALLOC = 1, MIMALLOC = 3 };
    static Allocator allocators[] = {
        {"glibc", "LD_PRELOAD=libc.so.6", "malloc", "realloc", "free", LIBC_CALLS "__libc_reallocarray:pne"},
        [JEMALLOC] = {"jemalloc", "LD_PRELOAD=libjemalloc.so.2", "mallocx", "rallocx", "dallocx",
                      JEMALLOC_CALLS},
        {"tcmalloc", "LD_PRELOAD=libtcmalloc_minimal.so.4", "tc_malloc", "tc_realloc", "tc_free",
         TCMALLOC_CALLS},
        [MIMALLOC] = {"mimalloc", "LD_PRELOAD=libmimalloc.so", "mi_malloc", "mi_realloc", "mi_free",
                      MIMALLOC_CALLS},
        {"tbb", "LD_PRELOAD=libtbbmalloc_proxy.so.2", "scalable_malloc", "scalable_realloc", "scalable_free",
         LIBC_CALLS TBB_CALLS},
    };
    g_test_init(&argc, &argv, NULL);
    const char *archive = g_getenv("LINKED_ALLOCATOR") ?: "";
    for (Allocator *allocator = allocators; allocator < allocators + G_N_ELEMENTS(allocators); allocator++) {
        if (g_str_has_prefix(archive, allocator->name))
            allocator->preload = "LD_PRELOAD=";
        else if (archive[0])
            continue;
        add_cases_of(allocator);
    }
    if (!archive[0] || g_str_has_prefix(archive, "mimalloc"))
        g_test_add_data_func("/allocators/destroyed-heap", allocators[MIMALLOC].preload, test_destroyed_heap);
    if (!archive[0] || g_str_has_prefix(archive, "jemalloc"))
        g_test_add_data_func("/allocators/own-tls", allocators[JEMALLOC].preload, test_allocators_tls);
    if (archive[0])
        return g_test_run();
    g_test_add_func("/allocators/tbb-beside-malloc", test_tbb_beside_malloc);
    g_test_add_data_func("/allocators/tbb-pool/beside-malloc", "LD_PRELOAD=libtbbmalloc.so.2", test_tbb_pool);
    g_test_add_data_func("/allocators/tbb-pool/as-malloc", "LD_PRELOAD=libtbbmalloc_proxy.so.2",
                         test_tbb_pool);
    return g_test_run();
}
