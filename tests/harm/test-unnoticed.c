/* Whatever the program does, it sees what it would see without Leakscope. */
#include "harm.h"

#include <sys/resource.h>

static void test_program(gconstpointer name)
{
    g_autofree char *path = g_build_filename(PROGRAMS_DIR, name, NULL);
    cli_run_free(run_unnoticed(NULL, ARGS(path)));
}

static void test_early_constructor(void)
{
    g_autoptr(CliRun) run = run_unnoticed(NULL, ARGS(PROGRAM("early")));
    g_assert_cmpint(sum_sites(run->process, "allocate_early", "bytes"), ==, 4 << 20);
    g_assert_cmpint(cli_int(run->process, "heap.allocations"), ==, 3);
    g_assert_cmpint(cli_int(run->process, "heap.live_bytes"), ==, LOST_BYTES);
}

static void test_thread_data(void)
{
    g_autoptr(CliRun) run = run_unnoticed(NULL, ARGS(PROGRAM("thread-data")));
    g_assert_cmpint(sum_sites(run->process, "destroy", "allocations"), ==, 100);
    g_assert_cmpint(sum_sites(run->process, "destroy", "live_blocks"), ==, 0);
}

static void test_children(void)
{
    g_autoptr(CliRun) run = run_unnoticed(ARGS("--check-every", "0.05"), ARGS(PROGRAM("children")));
    g_assert_cmpint(sum_sites(run->process, "lose", "allocations"), ==, 1);
    g_autoptr(GPtrArray) copies = processes_named(run, "children");
    g_autoptr(GPtrArray) tools = processes_named(run, "true");
    guint n_losers = 0;
    for (guint i = 1; i < copies->len; i++) {
        if (sum_sites(copies->pdata[i], "lose", "allocations")) {
            assert_lost_only(copies->pdata[i], 55);
            n_losers++;
        }
    }
    g_assert_cmpuint(n_losers, ==, 5);
    g_assert_cmpuint(copies->len, ==, 1 + 5 + 4 * 2);
    g_assert_cmpuint(tools->len, ==, 4 * 2);
}

/* The app raises its own limit on descriptors. */
static void test_introspection(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){200, files.rlim_max});
    cli_run_free(run_unnoticed(NULL, ARGS(PROGRAM("introspection"))));
    setrlimit(RLIMIT_NOFILE, &files);
}

static void test_generated_code(gconstpointer unwinder)
{
    g_autoptr(CliRun) run = cli_run(ARGS("--unwind", unwinder), ARGS(PROGRAM("generated")));
    cli_assert_status(run, 23);
    cli_assert_total(run->process, "lost", LOST_BYTES, 1);
    g_assert_true(cli_boolean(run->process, "checks.-1.leaks.0.stack_cut"));
}

static void test_in_handler(void)
{
    g_autoptr(CliRun) run = run_unnoticed(NULL, ARGS(PROGRAM("in-handler")));
    g_assert_cmpint(sum_sites(run->process, "allocate_in_handler", "allocations"), ==, 500);
    g_assert_cmpint(cli_int(run->process, "heap.live_blocks"), ==, 1);
}

static void test_memory_limit(gconstpointer call)
{
    cli_run_free(run_unnoticed(NULL, ARGS(PROGRAM("memory-limit"), call)));
}

static void test_bad_free(gconstpointer how)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("bad-free"), how));
    g_autofree char *alone =
        scratch_spawn(0, ARGS("sh", "-c", "\"$0\" $1; echo $?", PROGRAM("bad-free"), how));
    g_assert_cmpint(run->status, >, 128);
    cli_assert_status(run, (int)g_ascii_strtoll(alone, NULL, 10));
}

static void test_arguments(void)
{
    cli_run_free(run_unnoticed(NULL, ARGS(PROGRAM("echo"), "two words", "", "\xff\xfe", "--help", "$HOME")));
}

static void test_own_preload(gconstpointer library)
{
    g_autofree char *setting = g_strconcat("LD_PRELOAD=", library, NULL);
    g_autoptr(CliRun) run =
        cli_run(NULL, ARGS("env", setting, "sh", "-c", "\"$0\" && cat /proc/self/maps", PROGRAM("handlers")));
    cli_assert_status(run, 23);
    cli_assert_contains(run->out, library);
    assert_lost_only(only_process_named(run, "handlers"), LOST_BYTES);
}

static void test_on_stack_sampled(void)
{
    g_autoptr(CliRun) run = cli_run(ARGS("--profile", "cycles"), ARGS(PROGRAM("on-stack")));
    cli_assert_status(run, 0);
}

static void test_ignored_signals(void)
{
    g_autofree char *out =
        scratch_spawn(0, ARGS(PROGRAM("launch"), "default-signals", cli_path(), "run", "--no-leak-check",
                              "--", "grep", "SigIgn", "/proc/self/status"));
    cli_assert_contains(out, "0000000000000000");
}

/* The old posix_spawn hands a file that is no program to the shell. */
static void test_default_version(void)
{
    g_assert_true(g_file_set_contents_full("text", "true\n", -1, 0, 0755, NULL));
    const char *preload = "LD_PRELOAD=" PROGRAMS_DIR "/libold-dlsym.so";
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("env", preload, PROGRAM("launch"), "spawn", "./text"));
    cli_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, "no program\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    /* Meson lists the folder of every library here, which would find a plugin without its RUNPATH. */
    g_unsetenv("LD_LIBRARY_PATH");
    add_each("/unnoticed/",
             ARGS("descriptors", "every-byte", "failures", "handlers", "library-locks", "loader-error",
                  "loader-lock", "many-threads", "on-stack", "origin", "own-new", "small-stacks",
                  "unwinding"),
             test_program);
    add_each("/unnoticed/generated-code/", ARGS("tables", "frame-pointer"), test_generated_code);
    add_each("/unnoticed/own-preload/",
             ARGS("libm.so.6", "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so",
                  "libtbbmalloc_proxy.so.2"),
             test_own_preload);
    add_each("/unnoticed/memory-limit/",
             ARGS("malloc", "calloc", "realloc", "posix_memalign", "mmap", "sbrk", "brk", "pthread_create",
                  "mlockall"),
             test_memory_limit);
    add_each("/unnoticed/bad-free/", ARGS("twice", "inside", "resizes"), test_bad_free);
    g_test_add_func("/unnoticed/early-constructor", test_early_constructor);
    g_test_add_func("/unnoticed/thread-data", test_thread_data);
    g_test_add_func("/unnoticed/children", test_children);
    g_test_add_func("/unnoticed/introspection", test_introspection);
    g_test_add_func("/unnoticed/in-handler", test_in_handler);
    g_test_add_func("/unnoticed/on-stack-sampled", test_on_stack_sampled);
    g_test_add_func("/unnoticed/ignored-signals", test_ignored_signals);
    scratch_add_test("/unnoticed/default-version", test_default_version);
    g_test_add_func("/unnoticed/arguments", test_arguments);
    return g_test_run();
}
