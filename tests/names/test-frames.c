/* The right name and line, through the real CLI. */
#include "support/cli-run.h"
#include "support/workshop.h"

#define BUILD "gcc -g \"$PROGRAMS/leaks.c\" "

static JsonObject *assert_lost(const CliRun *run, gint64 bytes, const char *function, const char *source,
                               const char *marker)
{
    return cli_assert_leak(run->process, "lost", bytes, 1, function, source,
                           (int)workshop_line(source, marker));
}

static void test_debug_link(gconstpointer unused)
{
    workshop_run(BUILD
                 "-o p; objcopy --only-keep-debug p p.dbg; strip p; objcopy --add-gnu-debuglink=p.dbg p");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    assert_lost(run, 6, "greet", "leaks.c", "greet");
}

static void test_system_build_id(gconstpointer unused)
{
    workshop_run(BUILD "-o p");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    JsonObject *leak = assert_lost(run, 6, "greet", "leaks.c", "greet");
    g_assert_cmpstr(cli_string(leak, "stack.0.function"), ==, "strdup");
    cli_assert_contains(cli_string(leak, "stack.0.file"), "strdup.c");
}

static void test_relative_source(gconstpointer unused)
{
    workshop_run(
        "mkdir src out; cp \"$PROGRAMS/leaks.c\" \"$PROGRAMS/buffer.h\" src; cd out; gcc -g ../src/leaks.c");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("out/a.out"));
    g_autofree char *expected = realpath("src/leaks.c", NULL);
    g_assert_cmpstr(cli_string(assert_lost(run, 6, "greet", "leaks.c", "greet"), "site.file"), ==, expected);
}

/* main is exported, and lies next to the static functions. */
static void test_stripped(gconstpointer unused)
{
    workshop_run(BUILD "-s -rdynamic -o p");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    g_assert_cmpint(cli_int(run->process, "checks.-1.leaks.0.bytes"), ==, 101);
    g_assert_null(cli_string(run->process, "checks.-1.leaks.0.site.function"));
    g_assert_true(g_str_has_suffix(cli_string(run->process, "checks.-1.leaks.0.site.module"), "/p"));
    g_assert_cmpstr(cli_string(run->process, "checks.-1.leaks.0.stack.1.function"), ==, "main");
    cli_assert_contains(run->err, "p+0x");
}

static void test_debug_dir(gconstpointer placing)
{
    workshop_run(BUILD
                 "-Wl,--build-id=0xabcdef12 -o full; strip -o p full; mkdir debug; cp p debug/stripped");
    workshop_run(BUILD "-DPARSE=other -o debug/p");
    g_autoptr(CliRun) run = cli_run(ARGS("--output", "p.leakscope"), ARGS("./p"));
    cli_assert_status(run, 23);
    workshop_run("rm p");

    const char *const *report = ARGS("report", "--format", "json", "--debug-dir", "debug", "p.leakscope");
    g_autoptr(CliRun) before = cli_call(report);
    g_assert_null(cli_string(before->process, "checks.-1.leaks.0.site.function"));

    workshop_run("%s", (const char *)placing);
    g_autoptr(CliRun) after = cli_call(report);
    JsonObject *leak = assert_lost(after, 101, "make_buffer", "buffer.h", "make_buffer");
    g_assert_cmpstr(cli_string(leak, "stack.1.function"), ==, "parse");
    leak = assert_lost(after, 6, "greet", "leaks.c", "greet");
    g_assert_cmpstr(cli_string(leak, "stack.0.function"), ==, "strdup");
}

static void test_plugins(gconstpointer flags)
{
    workshop_run("for name in first:FIRST other:OTHER; do"
                 " gcc -g -shared -fPIC %s -D${name#*:} \"$PROGRAMS/plugin.c\" -o ${name%%:*}.so; done;"
                 "gcc -g \"$PROGRAMS/plugin-host.c\" -o p",
                 (const char *)flags);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    /* The program fails if the two addresses differ. */
    cli_assert_status(run, 23);
    assert_lost(run, 100, "first_plugin", "plugin.c", "first");
    assert_lost(run, 101, "other_plugin", "plugin.c", "other");
}

static void test_recursion(gconstpointer unused)
{
    workshop_run("gcc -O2 -fomit-frame-pointer -shared -fPIC \"$PROGRAMS/relay.c\" -o relay.so;"
                 "gcc -g \"$PROGRAMS/recursion.c\" ./relay.so -o p");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    JsonObject *leak = assert_lost(run, 64, "descend", "recursion.c", "descend");
    for (int i = 0; i <= 302; i++) {
        g_autofree char *path = g_strdup_printf("stack.%d.function", i);
        g_assert_cmpstr(cli_string(leak, path), ==, i == 302 ? "main" : i % 101 == 100 ? "relay" : "descend");
    }
    g_assert_cmpint(cli_int(cli_search(run->process, "functions", "function", "descend"), "total"), ==, 64);
}

static void test_changed_while_running(gconstpointer change)
{
    workshop_run("gcc -g \"$PROGRAMS/waiter.c\" -o p");
    g_autoptr(CliRun) run = cli_start(NULL, ARGS("./p"));
    cli_wait_for(run, "waiting");
    workshop_run("%s", (const char *)change);
    cli_finish(run);
    assert_lost(run, 55, "lose", "waiter.c", "lose");
}

static void test_rust(gconstpointer flags)
{
    workshop_run("rustc -g %s \"$PROGRAMS/leaks.rs\" -o p", (const char *)flags);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    assert_lost(run, 777, "leaks::lose", "leaks.rs", "lose");
}

static void test_skip(gconstpointer unused)
{
    workshop_run(BUILD "-o p");
    g_autoptr(CliRun) run = cli_run(ARGS("--skip-funcs", "/^make_/", "--skip-funcs", "parse"), ARGS("./p"));
    assert_lost(run, 101, "main", "leaks.c", "main");
}

static void test_own_wrappers(gconstpointer compiler)
{
    workshop_run("%s -g \"$PROGRAMS/wrappers.cpp\" -o p", (const char *)compiler);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    cli_assert_contains(run->err, "11 bytes in 1 block, allocated in main (");
    cli_assert_contains(run->err, "5 bytes, allocated in main (");
    cli_assert_contains(run->err, "allocated in node_alloc (");
    cli_assert_contains(run->err, "allocated in test_malloc (");
    cli_assert_contains(run->err, "{lambda} (wrappers.cpp:");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_data_test("/frames/debug-link", test_debug_link, NULL);
    scratch_add_data_test("/frames/system-build-id", test_system_build_id, NULL);
    scratch_add_data_test("/frames/relative-source", test_relative_source, NULL);
    scratch_add_data_test("/frames/stripped", test_stripped, NULL);
    scratch_add_data_test(
        "/frames/debug-dir/build-id", test_debug_dir,
        "mkdir -p debug/.build-id/ab; objcopy --only-keep-debug full debug/.build-id/ab/cdef12.debug");
    scratch_add_data_test("/frames/debug-dir/unstripped-copy", test_debug_dir,
                          "mkdir -p debug/1.4/bin; mv full debug/1.4/bin");
    scratch_add_data_test("/frames/plugins/with-build-id", test_plugins, "-Wl,--build-id");
    scratch_add_data_test("/frames/plugins/without-build-id", test_plugins, "-Wl,--build-id=none");
    scratch_add_data_test("/frames/recursion", test_recursion, NULL);
    scratch_add_data_test("/frames/deleted-while-running", test_changed_while_running, "rm p");
    scratch_add_data_test("/frames/rebuilt-while-running", test_changed_while_running,
                          "gcc -g -DLOSE=other \"$PROGRAMS/waiter.c\" -o p");
    scratch_add_data_test("/frames/rust/debug", test_rust, "");
    scratch_add_data_test("/frames/rust/optimized-v0", test_rust, "-O -C symbol-mangling-version=v0");
    scratch_add_data_test("/frames/skip", test_skip, NULL);
    scratch_add_data_test("/frames/own-wrappers/gcc", test_own_wrappers, "g++ -O2");
    scratch_add_data_test("/frames/own-wrappers/clang", test_own_wrappers, "clang++ -O0");
    return g_test_run();
}
