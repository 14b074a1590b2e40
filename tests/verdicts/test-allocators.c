/* Every allocation call is counted once, and leaks are found, with glibc's malloc and with others. */
#include "verdicts.h"

typedef struct {
    const char *name, *preload;
    const char *allocate, *resize, *release; /* its own functions */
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
    assert_all_counted(allocator, "c-calls", 11111 + 20 + 128 + 200 + 2000 + 4096 + 3 + 4 + 2 + 7, 14);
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

int main(int argc, char **argv)
{
    static const Allocator allocators[] = {
        {"glibc", "LD_PRELOAD=libc.so.6", "malloc", "realloc", "free"},
        {"jemalloc", "LD_PRELOAD=libjemalloc.so.2", "mallocx", "rallocx", "dallocx"},
        {"tcmalloc", "LD_PRELOAD=libtcmalloc_minimal.so.4", "tc_malloc", "tc_realloc", "tc_free"},
        {"mimalloc", "LD_PRELOAD=libmimalloc.so.2", "mi_malloc", "mi_realloc", "mi_free"},
    };
    g_test_init(&argc, &argv, NULL);
    for (const Allocator *allocator = allocators; allocator < allocators + G_N_ELEMENTS(allocators);
         allocator++) {
        add_case("/allocators/c-calls", allocator->name, allocator, test_c_calls);
        add_case("/allocators/cpp-calls", allocator->name, allocator, test_cpp_calls);
        add_case("/allocators/big-heap", allocator->name, allocator, test_big_heap);
        add_case("/allocators/own-interface", allocator->name, allocator, test_own_interface);
        add_case("/allocators/programs-memory", allocator->name, allocator, test_programs_memory);
    }
    return g_test_run();
}
